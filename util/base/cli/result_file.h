/*
 * Writes the file that -o names, so that a failure leaves what was there before. The path is looked
 * up when there is something to write, since a workload may have removed or replaced the file.
 * An error's cause is 0 if something that another user planted was refused. For the main thread.
 */
#pragma once

#include "base/error.h"
#include "base/strbuf.h"

enum result_mode {
	RESULT_REPLACE = 0,
	RESULT_APPEND = 1 << 0,
	/* For tail -f: the file exists from the start, and is written in place. */
	RESULT_LIVE = 1 << 1,
};

struct result_file {
	const char *path; /* borrowed; NULL if it is not open */
	enum result_mode mode;
	int fd; /* once there has been a write, or if it was created early; otherwise -1 */
	bool is_placeholder; /* created early, and still empty */
};

/*
 * Makes sure that `path` can be written, and leaves its content alone. A device, a FIFO or one of
 * pmt's own descriptors has nothing to keep: it is opened as `*stream_fd`, which is otherwise -1.
 */
bool result_file_open(struct result_file *file, const char *path, enum result_mode mode,
		      int *stream_fd, struct error *err);
/* Writes all of `text` or none. Each call after the first appends. */
bool result_file_write(struct result_file *file, const struct strbuf *text, struct error *err);
/* Removes a placeholder. */
void result_file_release(struct result_file *file);
