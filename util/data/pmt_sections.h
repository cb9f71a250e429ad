/*
 * pmt's own block between the attrs and the records: what is known when a recording starts, kept
 * where it survives a recorder that is killed. What is known only at the end goes into a block of
 * the same form after the last feature section. Other readers never look in either place. What is
 * read belongs to the recording.
 */
#pragma once

#include "data/header.h"
#include "data/packer.h"

enum block_result { BLOCK_ABSENT, BLOCK_CUT, BLOCK_READ };

void preamble_write(const struct recording *recording, struct packer p);
/* Reads either block. The outline learns what was wrong within it. */
enum block_result preamble_read(struct recording *recording, struct cursor bytes,
				struct outline *outline);
void trailer_write(const struct recording *recording, struct packer p);
/* A third kind of block, for what must not wait for the end. */
void interim_block_write(const struct embedded_jits *jit, struct packer p);
