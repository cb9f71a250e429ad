/*
 * Writes perf.data so that it is a valid file after every flush, whatever happens next.
 * After a failed write it keeps the whole records that fitted, and every later call fails alike.
 * One thread at a time.
 */
#pragma once

#include "data/recording.h"

struct data_writer;

/* Makes sure that `path` can be written, and leaves any earlier recording where it is. */
struct data_writer *data_writer_new(const char *path, struct error *err);
/* Writes the pipe layout to `fd`, which it takes over. */
struct data_writer *data_writer_new_stream(int fd);
/*
 * Sends a stream's header ahead, so that a reader knows at once that a recording is coming. A
 * failure shows in data_writer_begin().
 */
void data_writer_announce(struct data_writer *writer);
/* Call before data_writer_begin(), with a zstd level. */
void data_writer_compress(struct data_writer *writer, int level);
/* Leaves no file behind if the writer never began. */
void data_writer_free(struct data_writer *writer);
DEFINE_OWNED(data_writer);

/* Call once the workload runs. Moves an earlier recording to PATH.old, and writes the events. */
bool data_writer_begin(struct data_writer *writer, const struct recording *recording,
		       struct error *err);
/* Buffers whole records. */
bool data_writer_add(struct data_writer *writer, const void *records, size_t size,
		     struct error *err);
/* Buffers lines of JIT maps, among the records. */
bool data_writer_add_jit(struct data_writer *writer, const struct recording *recording,
			 const struct embedded_jits *jit, struct error *err);
/* Writes FINISHED_ROUND: every ring has been read once more, so a reader can sort as it goes. */
bool data_writer_end_round(struct data_writer *writer, struct error *err);
/* Writes the buffer out, and then the new size into the header. */
bool data_writer_flush(struct data_writer *writer, struct error *err);
/* Flushes, writes the feature sections, and saves the file again if it has been removed. */
bool data_writer_finish(struct data_writer *writer, const struct recording *recording,
			struct error *err);
/* Where the finished recording is, or NULL if it is at the path that was asked for. */
const char *data_writer_moved_path(const struct data_writer *writer);
/* What happened to the file. The user must be told, even one who asked for quiet. */
const struct notes *data_writer_notes(const struct data_writer *writer);
uint64_t data_writer_size(const struct data_writer *writer);
