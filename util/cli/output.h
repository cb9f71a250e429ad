/* Where results go: a standard stream, a pager or a file. For the main thread. */
#pragma once

#include <sys/types.h>

#include "base/output_place.h"
#include "table/text.h"

/* Colour and a width, if `file` is a terminal. Honours NO_COLOR and COLUMNS. */
struct text_output terminal_output(FILE *file);

/* Whether $TERM names a terminal that can do more than print lines. */
bool terminal_is_capable(void);
/* Writes them to stderr. */
void terminal_write_notes(const struct notes *notes);
/* The error for binary data that would go to a terminal. Returns false. */
bool terminal_refuse_binary(struct error *err);

struct output {
	struct text_output text;
	const char *path; /* borrowed; NULL for a standard stream */
	struct output_place place; /* of a file */
	bool created; /* the file did not exist */
	bool stale; /* the file still holds what it held before */
	pid_t pager;
};

/* Opens `path`, where "-" is stdout and NULL is `standard`. Nothing is overwritten yet. */
bool output_open(struct output *output, const char *path, FILE *standard, bool append,
		 struct error *err);
/* Returns stdout as a descriptor for binary data, or -1. Anything printed goes to stderr then. */
int output_take_stdout(struct error *err);
/* Opens stdout, through $PMT_PAGER, $PAGER or less if it is a terminal. */
void output_open_paged(struct output *output);
/* Writes notes ahead of paged text: to stderr, unless the pager would push them off the screen. */
void output_write_notes(const struct output *output, const struct notes *notes);
/* Drops the file's earlier content. Call it before the first write, once results are certain. */
bool output_begin(struct output *output, struct error *err);
/* Reports any write that has failed. */
bool output_flush(struct output *output, struct error *err);
bool output_close(struct output *output, struct error *err);
/* Closes silently, and removes a file that was created but never begun. For SCOPED(output). */
void output_release(struct output *output);
