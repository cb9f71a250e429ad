/*
 * The kernel reports only what changes. These append records, with time 0, for what was there
 * before sampling began. `event` is the codec's event that carries task records.
 */
#pragma once

#include "stream/codec.h"

#define KERNEL_MAP_NAME "[kernel.kallsyms]"

/* The mappings of the running kernel and of its modules. */
void existing_kernel(const struct codec *codec, uint32_t event, struct strbuf *out);
/* The name of a launched command, for the samples that fall early in its exec. */
void existing_command(const struct codec *codec, uint32_t event, uint32_t pid, const char *program,
		      struct strbuf *out);
