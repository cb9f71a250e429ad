/*
 * The steps that workloads are made of. Each acts in the calling thread, and leaves the process
 * as it found it. One thread.
 */
#pragma once

#include "pmu/host/cache.h"

/* The count that a step is known to cause. A count from `least` to `most` is right. */
struct expected_range {
	int64_t expected, least, most;
};

struct workload_region {
	char *at; /* NULL until it is needed */
	size_t size; /* a power of two */
};

/* What steps keep between runs. It starts with only `caches` set, and owns its mappings. */
struct step_state {
	struct caches caches;
	struct workload_region data, code;
	uint64_t far_line; /* where the last walk over all the data stopped */
	/* Set by the last run. */
	struct expected_range range;
	const char *error; /* why the workload could not run here, or NULL */
};

typedef void workload_step(struct step_state *state);

/* These run uncounted, before the steps that need them. They set `error` if they fail. */
workload_step workload_prepare_data, workload_prepare_code;
void step_state_release(struct step_state *state);
/* The size of the data: twice the last-level cache and many pages, up to a limit. */
size_t workload_data_bytes(const struct step_state *state);
/* Several times the size of the L1 cache of that type. */
size_t workload_near_bytes(const struct step_state *state, enum cache_type type);

/* These need the data. */
workload_step step_chase_near, step_chase_far, step_store_near, step_store_far, step_stream;
workload_step step_visit_pages;
/* These need the code. */
workload_step step_call_lines, step_call_pages;
workload_step step_stay_quiet, step_branch_at_random, step_calculate;

/* These set `range`, or else `error`. */
workload_step step_count_instructions, step_count_branches, step_spend_time;
workload_step step_touch_fresh_pages, step_touch_uncached_file, step_sleep, step_change_cpu;
