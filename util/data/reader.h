/* Reads perf.data, whoever wrote it. No count or size in the file is trusted. One thread. */
#pragma once

#include "data/recording.h"

struct data_reader;

/* "-" is stdin. Refuses what is no recording or past a limit, but not one damaged further on. */
struct data_reader *data_reader_open(const char *path, struct error *err);
void data_reader_free(struct data_reader *reader);
DEFINE_OWNED(data_reader);

/* It has an event. A pipe may add to this, events included, for as long as records are pulled. */
const struct recording *data_reader_recording(const struct data_reader *reader);
/* The kernel's records in time order. Damage ends it early, with a note; a limit fails it. */
struct record_source *data_reader_source(struct data_reader *reader);
/* Whether it is in the pipe form, wherever it is read from. */
bool data_reader_is_pipe(const struct data_reader *reader);
/* How many bytes into its input the reader has come. */
uint64_t data_reader_offset(const struct data_reader *reader);
/* What was truncated, unfinished, damaged or skipped. Complete once the source has ended. */
const struct notes *data_reader_notes(const struct data_reader *reader);
