/*
 * Reads and writes perf.data's feature sections (HEADER_*), whose bodies are the same in a file and
 * in a pipe. The recording owns what is read.
 */
#pragma once

#include "data/format.h"
#include "data/packer.h"
#include "data/recording.h"

/* Whether perf or simpleperf defines the number, even if pmt ignores that feature. */
bool feature_is_assigned(uint64_t number);
/* Adds what the section says to the recording. Returns false if it is malformed. */
bool feature_read(struct recording *recording, uint64_t number, struct cursor body);
/* Appends nothing if the recording has no data for this feature. */
void feature_write(const struct recording *recording, unsigned number, struct packer p);

/* perf's string: a u32 length and that many bytes. NULL is stored as an empty string. */
const char *string_read(struct cursor *c, struct arena *arena);
void string_write(struct packer p, const char *text);
