/* Keeps a binary's files while its process lives, so that replacing or removing them is harmless.
 */
#pragma once

#include "code/symbol/binary.h"

/* Implements dso_pin(). */
void binary_pin(struct dso *dso, uint32_t pid, uint64_t start, uint64_t size);
