/*
 * What a run counted: for each event and each scope, the raw value, both times and a status.
 * Missing is never zero. Counts borrow their events, own the rest, and hold no descriptors, so a
 * view cannot tell who produced them. One thread.
 */
#pragma once

#include "pmu/counter/counter_value.h"
#include "pmu/event/event.h"

#define ALL_CORE_KINDS UINT32_MAX
#define ID_MISSING_CPU_TIME "missing CPU time"
#define KERNEL_ONLY_REASON "it happens only in the kernel, which is excluded"

/* What holds for an event in every scope. */
struct count_facts {
	const char *reason; /* why it has no value, or NULL */
	const char *reason_id; /* of the note that gives the reason, if there is one yet */
	const char *source; /* what stood in for the counter, such as "rusage", or NULL */
	const char *covers; /* such as "whole node", if that is not the target; else NULL */
	/* On a hybrid CPU, a bit for its kind of core, unless it did not open there; else 0. */
	uint32_t kinds;
	bool system_wide; /* its times are those of CPUs, not of tasks */
	bool user_only; /* the kernel's share is missing, and the user did not ask for that */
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

/* Of a number over several runs, in the number's own unit. */
struct spread {
	double mean, deviation;
};

/* The part of the target that some readings cover. Its memory is in the counts' arena. */
struct aggr_row {
	enum aggr_mode kind;
	const char *label; /* "NAME-TID", "NAME-PID", or as perf names CPUs: "3", "S0-D0-C1" */
	const char *remark; /* such as the programs that a process was before, or NULL */
	uint32_t cpu_count;
	struct counter_value *readings; /* one for each event */
	struct spread *spreads; /* after several runs, one for each name; else NULL */
};

/* A system-wide event on one CPU. */
struct cpu_reading {
	size_t event, scope; /* the scope is 0 unless the counts are divided by CPUs */
	struct counter_value reading;
};

struct counts {
	const struct event_list *events;
	struct count_facts *facts; /* one for each event */
	/* The total comes first; the rest are shown in their order. */
	VECTOR(struct aggr_row) scopes;
	VECTOR(struct cpu_reading) cpu_readings; /* of one meter, in the same order at each read */
	struct target_outcome outcome;
	uint64_t interval_end_ns; /* since the start, if these are the deltas of one interval */
	bool is_summary; /* of a run whose intervals were shown */
	/* What they were simulated on, or NULL if they were measured. A model tells no time. */
	const char *simulation;
	const char *partial; /* says that some of the work is missing, and why; or NULL */
	uint32_t runs; /* above 1, the readings and the outcome are means */
	struct spread elapsed_ns, user_ns, system_ns; /* after several runs */
	struct notes notes;
	struct arena arena;
};

/* One row of results: the signed sum of a name's events in one scope. */
struct stat_value {
	const struct event_name *name;
	enum count_status status; /* counted only if every term was */
	struct count_facts facts;
	int64_t count; /* each term scaled up to its time enabled */
	/* Of the term that ran for the least part of its time. */
	uint64_t running_ns;
	double running_percent;
	bool scaled;
	/* Of the first term: its time enabled, and with the time on other kinds of core added. */
	uint64_t enabled_ns, whole_ns;
	bool is_idle; /* not counted, because the tasks ran only on other kinds of core */
	const struct spread *spread; /* after several runs, whose exact mean it has; else NULL */
};

/* The exclude bits as one number. Two counts can be compared only if theirs are equal. */
unsigned attr_exclusions(const struct perf_event_attr *attr);

/* Starts with the total as the only scope, and nothing counted. */
void counts_init(struct counts *counts, const struct event_list *events);
/* Appends a scope with nothing counted, and returns it until the next is added. */
struct aggr_row *counts_add_scope(struct counts *counts, enum aggr_mode kind, const char *label);
void counts_release(struct counts *counts);
/* The tally borrows from the counts. */
struct stat_value counts_value(const struct counts *counts, const struct aggr_row *scope,
			       const struct event_name *name);
/* The same from the parts on these kinds of core alone. Other events are left whole. */
struct stat_value counts_value_on(const struct counts *counts, const struct aggr_row *scope,
				  const struct event_name *name, uint32_t kinds);

static inline bool scope_is_of_cpus(enum aggr_mode kind)
{
	return kind >= AGGR_CPU;
}

static inline struct aggr_row *counts_total(const struct counts *counts)
{
	return &counts->scopes.at[0];
}

static inline struct stat_value counts_total_value(const struct counts *counts,
						   const struct event_name *name)
{
	return counts_value(counts, counts_total(counts), name);
}
