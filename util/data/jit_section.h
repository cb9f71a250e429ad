/* Reads and writes TAG_JIT, the section of pmt's blocks that holds one process's JIT map. */
#pragma once

#include "data/packer.h"
#include "data/recording.h"

void jit_section_write(const struct embedded_jit *embedded, struct packer p);
/* Appends to the recording's list. Returns false if the section is malformed. */
bool jit_section_read(struct recording *recording, struct cursor c);
