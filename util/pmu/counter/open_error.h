/*
 * Explains a failed perf_event_open. open_probe.h gathers the facts, and the diagnosis depends on
 * those alone, so it names no cause that was not checked. An open_error owns its texts. Any thread.
 */
#pragma once

#include "pmu/counter/counter.h"
#include "pmu/host/privilege.h"

#define PARANOID_UNKNOWN INT64_MIN

/* What decides whether this process may count. */
struct permissions {
	int64_t paranoid;
	struct privileges privileges;
};

/* The facts about a failed open. Those that `cause` makes irrelevant are zero. */
struct open_failure {
	int cause; /* the errno of the last attempt */
	struct perf_event_attr attr; /* of the last attempt */
	bool is_hardware, is_system_wide;
	bool cannot_exclude; /* the PMU rejects the exclude_* bits that the user chose */
	bool counts_both_threads; /* Intel's any-thread bit is set */
	bool cpu_is_offline;
	int cpu;
	bool opens_imprecisely;
	bool needs_all_levels; /* the PMU rejects the fallback to user mode only */
	bool opens_alone; /* outside its group */
	bool opens_for_counting;
	bool needs_slots; /* it is one of Intel's topdown-* events */
	bool is_intercepted; /* the call never reaches the kernel's own code */
	bool lacks_pmu;
	const char *hypervisor; /* or NULL */
	struct permissions permissions;
	int64_t max_sample_rate;
	uint64_t shortest_period; /* the shortest that opens, if the period was too short */
	uint64_t fd_limit, fds_needed;
};

struct open_error {
	enum counter_state state;
	char *reason, *hint; /* for free(); the hint may be NULL */
	const char *id; /* such as ID_NO_PMU */
};

struct permissions permissions_read(void);
struct open_error diagnose_open_failure(const struct open_failure *failure);
/* Why PERF_EVENT_IOC_SET_FILTER failed with errno `cause`. */
struct open_error diagnose_filter(const struct event *event, int cause);
/* Whether perf_event_paranoid keeps this process from measuring the whole system. */
bool diagnose_system_wide(const struct permissions *permissions, struct open_error *out);
/* Why a group that opens never runs. */
struct open_error diagnose_starvation(void);
/* Why counting is confined to user mode. */
struct open_error diagnose_user_only(const struct permissions *permissions);

/* Closes the counter, which takes ownership of the error's texts. Returns false. */
bool counter_set_error(struct counter *counter, struct open_error open_error);

static inline void open_error_release(struct open_error *open_error)
{
	free(take(&open_error->reason));
	free(take(&open_error->hint));
}
