/*
 * The result of a run: for each event and each row, the raw value, both times and a status. A
 * missing count is never zero. Counts borrow their events, own the rest and hold no fds, so
 * measured and simulated counts print alike. One thread.
 */
#pragma once

#include "pmu/counter/counter_value.h"
#include "pmu/event/event.h"

#define ALL_CORE_PMUS UINT32_MAX
#define ID_MISSING_CPU_TIME "missing CPU time"
#define COVERS_SYSTEM "whole system"
#define COVERS_NODE "whole node"
#define KERNEL_ONLY_REASON "it happens only in the kernel, which is excluded"

/* What holds for an event in every row. */
struct count_facts {
	const char *reason; /* why it has no value, or NULL */
	const char *reason_id; /* the id of the note that gives the reason, if there is one yet */
	const char *source; /* what stood in for the counter, such as "rusage", or NULL */
	const char *covers; /* such as "whole node", if that is not the target; else NULL */
	/* On a hybrid CPU, the hybrid_pmu_bit() of the event's PMU if it opened there; else 0. */
	uint32_t pmu_mask;
	bool is_unplanned; /* --drill had no need of it, so it is not shown */
	bool system_wide; /* its times are those of CPUs, not of tasks */
	bool user_only; /* the kernel is excluded, and the user did not ask for that */
	unsigned exclusions; /* attr_exclusions() of what was really counted */
};

enum aggr_mode {
	AGGR_GLOBAL,
	AGGR_THREAD,
	AGGR_PROCESS,
	AGGR_UNATTRIBUTED, /* what the rows of threads or processes leave of the total */
	AGGR_CPU,
	AGGR_CORE,
	AGGR_SOCKET,
	AGGR_NODE,
};

/* The mean and standard deviation of a value over several runs, in the value's unit. */
struct spread {
	double mean, deviation;
};

/* The counts of one thread, process or group of CPUs, or the total. It is in the counts' arena. */
struct aggr_row {
	enum aggr_mode mode;
	const char *label; /* "NAME-TID", "NAME-PID", or as perf names CPUs: "3", "S0-D0-C1" */
	const char *remark; /* such as the programs that a process was before, or NULL */
	uint32_t cpu_count;
	struct counter_value *raw; /* one for each event */
	struct spread *spreads; /* after several runs, one for each name; else NULL */
};

/* A system-wide event on one CPU. */
struct cpu_value {
	size_t event, row; /* the row is 0 unless counts are aggregated by CPU */
	struct counter_value raw;
};

struct counts {
	const struct event_list *events;
	struct count_facts *facts; /* one for each event */
	/* The total comes first; the rest are shown in their order. */
	VECTOR(struct aggr_row) rows;
	VECTOR(struct cpu_value) cpu_values; /* in the same order at each read */
	struct target_outcome outcome;
	uint64_t interval_end_ns; /* since the start, if these are the deltas of one interval */
	bool is_summary; /* this is the total of a run with -I */
	/* Describes the simulated caches; NULL if measured. A simulation has no times. */
	const char *simulation;
	const char *partial; /* says that some of the work is missing, and why; or NULL */
	uint32_t runs; /* above 1, the raw values and the outcome are means */
	struct spread elapsed_ns, user_ns, system_ns; /* after several runs */
	struct notes notes;
	struct arena arena;
};

/* The value of one event name in one row: the signed sum of its events, each scaled. */
struct stat_value {
	const struct event_name *name;
	enum count_status status; /* counted only if every term was */
	struct count_facts facts;
	int64_t count; /* each term scaled up to its time enabled */
	/* The times of the term with the lowest running ratio. */
	uint64_t running_ns;
	double running_percent;
	bool scaled;
	/* The first term's time enabled, without and with the time on other core PMUs. */
	uint64_t enabled_ns, whole_ns;
	bool is_idle; /* not counted, because the tasks ran only on other core PMUs */
	const struct spread *spread; /* after several runs, with the exact mean; else NULL */
};

/* The exclude bits as one number. Two counts can be compared only if theirs are equal. */
unsigned attr_exclusions(const struct perf_event_attr *attr);

/* Starts with the total as the only row, and nothing counted. */
void counts_init(struct counts *counts, const struct event_list *events);
/* Appends a row with nothing counted. The pointer is valid until the next row is added. */
struct aggr_row *counts_add_row(struct counts *counts, enum aggr_mode mode, const char *label);
void counts_release(struct counts *counts);
/* The value borrows from the counts. */
struct stat_value counts_value(const struct counts *counts, const struct aggr_row *row,
			       const struct event_name *name);
/* As counts_value(), but of the events on core PMUs only those in `pmu_mask` are summed. */
struct stat_value counts_value_on(const struct counts *counts, const struct aggr_row *row,
				  const struct event_name *name, uint32_t pmu_mask);

static inline bool aggr_is_by_cpu(enum aggr_mode mode)
{
	return mode >= AGGR_CPU;
}

static inline struct aggr_row *counts_total(const struct counts *counts)
{
	return &counts->rows.at[0];
}

static inline struct stat_value counts_total_value(const struct counts *counts,
						   const struct event_name *name)
{
	return counts_value(counts, counts_total(counts), name);
}
