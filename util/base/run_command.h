/* Runs another program, found in PATH, with no shell and no input. Any thread. */
#pragma once

#include "base/error.h"
#include "base/strbuf.h"

/* Starts as { 0 }. */
struct command_result {
	struct strbuf output, errors; /* its stdout and stderr */
	int status; /* as a shell gives it: 128 plus the number of a fatal signal */
};

/* Waits for it to end. Fails only if it cannot be run; the cause is ENOENT if there is none. */
bool run_command(const char *const *argv, struct command_result *result, struct error *err);
void command_result_release(struct command_result *result);
