/* stat -r: repeats a run, and takes the mean of its counts. For the main thread. */
#pragma once

#include "cmd/stat/run.h"

/*
 * As run_count(), `times` times, or until a signal if that is 0. A run that fails or is interrupted
 * ends the series and gives its status; it is left out unless it is the only one. The rows must be
 * the same in every run, which rules out threads, processes and intervals.
 */
bool run_repeatedly(const struct run_request *request, uint32_t times, struct host *host,
		    struct run_result *result, struct error *err);

/* Adds the notes of one more run, but not those that only repeat a note with another percentage. */
void notes_merge_run(struct notes *notes, const struct notes *run);
/* Appends "exited with status 3" or "was killed by signal 11 (Segmentation fault)". */
void outcome_describe_failure(const struct target_outcome *outcome, struct strbuf *out);
