/* Runs another program, found in PATH, with no shell and no input. Any thread. */
#pragma once

#include "base/error.h"
#include "base/strbuf.h"

/* Starts as { 0 }. */
struct program_result {
	struct strbuf output, errors; /* its stdout and stderr */
	int status; /* as a shell gives it: 128 plus the number of a fatal signal */
};

/* Waits for it to end. Fails only if it cannot be run; the cause is ENOENT if there is none. */
bool program_run(const char *const *argv, struct program_result *result, struct error *err);
void program_result_release(struct program_result *result);
