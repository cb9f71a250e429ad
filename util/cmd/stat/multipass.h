/* stat --no-multiplex: one run for each set of events that fits. For the main thread. */
#pragma once

#include "cmd/stat/run.h"

/* As run_count(). The times are those of the first run. A run that fails is the last. */
bool multipass_count(const struct run_request *request, struct host *host,
		     struct run_result *result, struct error *err);

/* The same in steps, for a caller that chooses the next events by the counts so far. */
struct multipass {
	const struct run_request *request;
	struct host *host;
	struct run_result *result;
	size_t done, planned; /* runs */
};

bool multipass_begin(struct multipass *multipass, struct error *err);
/* Counts the groups of the wanted names, unless a run has failed. It has a flag for each name. */
bool multipass_add(struct multipass *multipass, const bool *is_wanted, struct error *err);
void multipass_end(const struct multipass *multipass);
