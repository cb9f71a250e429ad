/*
 * Which samples to look at. An empty list admits everything, and a name may be a glob. A filter
 * starts as { 0 } and owns its lists.
 *
 * As in perf, times and CPUs choose the samples that the totals are of. The rest only hide
 * samples, so shares stay those of the whole unless `relative` is set.
 */
#pragma once

#include "host/cpuset.h"
#include "profile/profile.h"

/* Both ends are included. While `in_percent`, they are millionths of the recording's duration. */
struct time_range {
	uint64_t start, end;
};

struct filter {
	VECTOR(struct time_range) times;
	bool in_percent;
	struct cpuset cpus;

	struct strings comms, dsos, symbols;
	struct ids pids, tids;
	bool relative;
	bool ignores_inlined; /* `symbols` then name only the functions that hold code */
	struct arena arena;
};

/* Takes perf's forms: "START,END" in seconds, "10%-20%" and "10%/2", or several of one form. */
bool filter_parse_times(struct filter *filter, const char *text, struct error *err);
/* Turns percentages into times, given those of the first and the last sample. */
void filter_settle_times(struct filter *filter, uint64_t first_ns, uint64_t last_ns);
void filter_release(struct filter *filter);

/* By time and CPU. */
bool filter_admits_record(const struct filter *filter, const struct record *record);
/* By command, process and thread. */
bool filter_admits_context(const struct filter *filter, const struct context *context);
/* By module and function. */
bool filter_admits_code(const struct filter *filter, struct module *module, uint64_t file_offset);
/* The same for a function that has been named, or NULL. */
bool filter_admits_function(const struct filter *filter, const struct module *module,
			    const char *function);

/* The set of enum profile_detail that filter_apply() needs. */
unsigned filter_details(const struct filter *filter);
/*
 * Drops the weights that are not admitted, and notes how much is left and what matched nothing.
 * Unless shares are relative, one admitted caller keeps a stack, so that its total stays whole.
 */
void filter_apply(const struct filter *filter, struct profile *profile);
