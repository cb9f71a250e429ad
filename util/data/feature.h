/*
 * The bodies of feature sections, which are the same in a file and in a pipe. What is read belongs
 * to the recording.
 */
#pragma once

#include "data/format.h"
#include "data/packer.h"
#include "data/recording.h"

/* Whether perf or simpleperf has given the number a meaning, of use here or not. */
bool feature_is_assigned(uint64_t number);
/* Adds what the section says to the recording. Returns false if it is malformed. */
bool feature_read(struct recording *recording, uint64_t number, struct cursor body);
/* Appends nothing if the recording has nothing to say under this number. */
void feature_write(const struct recording *recording, unsigned number, struct packer p);

/* The format's string: a length, and that many bytes. An empty one gives NULL, and NULL one. */
const char *string_read(struct cursor *c, struct arena *arena);
void string_write(struct packer p, const char *text);
