/*
 * The steps that workloads are made of. Each acts in the calling thread, and leaves the process
 * as it found it. One thread.
 */
#pragma once

#include "pmu/host/cache.h"

/* What a step knows that it caused. A count from `least` to `most` is right. */
struct expected_range {
	int64_t expected, least, most;
};

struct workload_region {
	char *at; /* NULL until it is needed */
	size_t size; /* a power of two */
};

/* What steps keep between runs. It starts with only `caches` set, and owns its mappings. */
struct workload_buffers {
	struct caches caches;
	struct workload_region data, code;
	uint64_t far_line; /* where the last walk over all the data stopped */
	/* Of the last run. */
	struct expected_range answer;
	const char *open_error; /* why this machine did not let it provoke its event, or NULL */
};

typedef void workload_step(struct workload_buffers *bench);

/* These run uncounted, before the steps that need them. They set `open_error` if they fail. */
workload_step workload_prepare_data, workload_prepare_code;
void workload_buffers_release(struct workload_buffers *bench);
/* Twice the last cache, and many pages, as far as that stays quick. */
size_t workload_data_bytes(const struct workload_buffers *bench);
/* Several times the first cache of that type. */
size_t workload_near_bytes(const struct workload_buffers *bench, enum cache_type type);

/* These need the data. */
workload_step step_chase_near, step_chase_far, step_store_near, step_store_far, step_stream;
workload_step step_visit_pages;
/* These need the code. */
workload_step step_call_lines, step_call_pages;
workload_step step_stay_quiet, step_branch_at_random, step_calculate;

/* These set `answer`, or else `open_error`. */
workload_step step_count_instructions, step_count_branches, step_spend_time;
workload_step step_touch_fresh_pages, step_touch_uncached_file, step_sleep, step_change_cpu;
