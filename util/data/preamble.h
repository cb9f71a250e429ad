/*
 * pmt's own block between the attrs and the records: what is known when a recording starts, kept
 * where it survives a recorder that is killed. What is known only at the end goes into a block of
 * the same form after the last feature section. Other readers never look in either place. What is
 * read belongs to the recording.
 */
#pragma once

#include "data/recording.h"
#include "stream/packer.h"

void preamble_write(const struct recording *recording, struct packer p);
/* Returns false for bytes that are no such block. What cannot be read becomes a note. */
bool preamble_read(struct recording *recording, struct cursor bytes, struct notes *notes);
/* Appends nothing if there are no closing notes or names. preamble_read() reads this block too. */
void trailer_write(const struct recording *recording, struct packer p);
