/*
 * The steps that workloads are made of. Each acts in the calling thread, and leaves the process
 * as it found it. One thread.
 */
#pragma once

#include "pmu/host/cache.h"

/* What a step knows that it caused. A count from `least` to `most` is right. */
struct answer {
	int64_t expected, least, most;
};

struct bench_region {
	char *at; /* NULL until it is needed */
	size_t size; /* a power of two */
};

/* What steps keep between runs. It starts with only `caches` set, and owns its mappings. */
struct bench {
	struct caches caches;
	struct bench_region data, code;
	uint64_t far_line; /* where the last walk over all the data stopped */
	/* Of the last run. */
	struct answer answer;
	const char *obstacle; /* why this machine did not let it provoke its event, or NULL */
};

typedef void bench_step(struct bench *bench);

/* These run uncounted, before the steps that need them. They set `obstacle` if they fail. */
bench_step bench_prepare_data, bench_prepare_code;
void bench_release(struct bench *bench);
/* Twice the last cache, and many pages, as far as that stays quick. */
size_t bench_data_bytes(const struct bench *bench);
/* Several times the first cache of that type. */
size_t bench_near_bytes(const struct bench *bench, enum cache_type type);

/* These need the data. */
bench_step step_chase_near, step_chase_far, step_store_near, step_store_far, step_stream;
bench_step step_visit_pages;
/* These need the code. */
bench_step step_call_lines, step_call_pages;
bench_step step_stay_quiet, step_branch_at_random, step_calculate;

/* These set `answer`, or else `obstacle`. */
bench_step step_count_instructions, step_count_branches, step_spend_time;
bench_step step_touch_fresh_pages, step_touch_uncached_file, step_sleep, step_change_cpu;
