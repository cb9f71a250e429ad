/* Where results go: a standard stream, a pager or a file. For the main thread. */
#pragma once

#include <sys/types.h>

#include "base/cli/result_file.h"
#include "base/table/text.h"

/* Colour and a width, if `file` is a terminal. Honours NO_COLOR, COLUMNS and PMT_NOTES. */
struct text_output terminal_output(FILE *file);
/* For -v: from now on, terminal_output() sets no limit on notes. */
void terminal_show_all_notes(void);
bool terminal_parse_verbose(void *options, const char *value, struct error *err);
/* The row of a command whose -v does nothing else. */
#define OPT_VERBOSE                                                       \
	{                                                                 \
		'v', "verbose", NULL, "show every note and hint in full", \
			OPT_CALLBACK(terminal_parse_verbose)              \
	}

/* Whether $TERM names a terminal that can do more than print lines. */
bool terminal_is_capable(void);
/*
 * For notes that come before the result, and share its limit of lines. Writes the worst one to
 * stderr if it is serious, and holds the rest until the result's notes are written.
 */
void terminal_write_early_notes(const struct notes *notes);
/* Writes a result's notes to stderr. */
void terminal_write_notes(const struct notes *notes);
/* The error for binary data that would go to a terminal. Returns false. */
bool terminal_refuse_binary(struct error *err);

struct output {
	struct text_output text;
	const char *path; /* borrowed; NULL for a standard stream */
	struct result_file file; /* not open for a stream, such as a FIFO */
	struct strbuf unwritten; /* what has been printed for that file */
	bool can_be_remade; /* otherwise, results that the file cannot take go to stderr */
	pid_t pager;
};

/*
 * Opens `path`, where "-" is stdout and NULL is `standard`. A file keeps its content until
 * output_close(), or until the first output_flush() if it is RESULT_LIVE.
 */
bool output_open(struct output *output, const char *path, FILE *standard, enum result_mode mode,
		 struct error *err);
/* Returns stdout as a descriptor for binary data, or -1. Anything printed goes to stderr then. */
int output_take_stdout(struct error *err);
/* Opens stdout, through $PMT_PAGER, $PAGER or less if it is a terminal. */
void output_open_paged(struct output *output);
/* Writes notes ahead of paged text: to stderr, unless the pager would push them off the screen. */
void output_write_notes(const struct output *output, const struct notes *notes);
/* Reports any write that has failed. */
bool output_flush(struct output *output, struct error *err);
bool output_close(struct output *output, struct error *err);
/* Closes silently, and drops what was printed for a file. For SCOPED(output). */
void output_release(struct output *output);
