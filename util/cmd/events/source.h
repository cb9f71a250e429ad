/* Brings the files of a source to where an importer can read them. For the main thread. */
#pragma once

#include <signal.h>

#include "cmd/events/import.h"

/*
 * A temporary folder, which the release removes with all in it. A signal to end pmt, which also
 * ends tar or curl, waits until then. It starts as { 0 }.
 */
struct scratch_folder {
	char *path;
	sigset_t earlier_mask;
};

bool scratch_folder_make(struct scratch_folder *folder, struct error *err);
void scratch_folder_release(struct scratch_folder *folder);

/* Lists the files of a folder, of one file, or of an archive, which it unpacks into `scratch`. */
bool source_open(struct import *import, const char *path, struct scratch_folder *scratch,
		 struct error *err);
/* Runs the importers over the listed files. */
bool source_compile(struct import *import, struct error *err);
/* Runs a program, and fails with the first line of its errors unless it succeeds. */
bool run_tool(const char *const *argv, struct strbuf *output, struct error *err);
