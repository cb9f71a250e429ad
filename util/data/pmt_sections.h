/*
 * pmt's own data in a perf.data file: notes, symbols, source lines and JIT maps. It is stored in
 * blocks of tagged sections, where other readers do not look. The preamble, between the attrs and
 * the records, holds what is known at the start, so it survives a killed recorder. Interim blocks
 * among the records hold the lines of JIT maps. The trailer, after the last feature section, holds
 * the rest. The recording owns what is read.
 */
#pragma once

#include "data/packer.h"
#include "data/read_status.h"
#include "data/recording.h"

enum block_result { BLOCK_ABSENT, BLOCK_CUT, BLOCK_READ };

void pmt_preamble_write(const struct recording *recording, struct packer p);
/* Reads a block of any kind, and records any damage in `status`. */
enum block_result pmt_block_read(struct recording *recording, struct cursor bytes,
				 struct read_status *status);
void pmt_trailer_write(const struct recording *recording, struct packer p);
/* A block among the records, for lines of JIT maps, which must survive a killed recorder. */
void pmt_interim_block_write(const struct embedded_jits *jit, struct packer p);
