/*
 * Reads a perf.data file or pipe, written by pmt, perf or simpleperf, and gives its records in time
 * order. No count or size in the file is trusted. One thread.
 */
#pragma once

#include "data/recording.h"

struct data_reader;

/* "-" is stdin. Fails if it is not a recording or exceeds a limit; later damage gets a note. */
struct data_reader *data_reader_open(const char *path, struct error *err);
void data_reader_free(struct data_reader *reader);
DEFINE_OWNED(data_reader);

/* It has at least one event. A pipe may add events and more while records are pulled. */
const struct recording *data_reader_recording(const struct data_reader *reader);
/* The kernel's records in time order. Damage ends them with a note, and a limit with an error. */
struct record_source *data_reader_source(struct data_reader *reader);
/* Whether it is in the pipe form, wherever it is read from. */
bool data_reader_is_pipe(const struct data_reader *reader);
/* How many bytes of the input have been read. */
uint64_t data_reader_offset(const struct data_reader *reader);
/* What was truncated, unfinished, damaged or skipped. Complete once the source has ended. */
const struct notes *data_reader_notes(const struct data_reader *reader);
