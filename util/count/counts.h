/*
 * What a run counted: for each event and each scope, the raw value, both times and a status.
 * Missing is never zero. Counts borrow their events, own the rest, and hold no descriptors, so a
 * view cannot tell who produced them.
 */
#pragma once

#include "event/event.h"
#include "target/reading.h"

/* What holds for an event in every scope. */
struct count_facts {
	const char *reason; /* why it has no value, or NULL */
	const char *source; /* what stood in for the counter, such as "rusage", or NULL */
	const char *covers; /* such as "whole node", if that is not the target; else NULL */
	bool system_wide; /* its times are those of CPUs, not of tasks */
	bool user_only; /* the kernel's share is missing, and the user did not ask for that */
	unsigned exclusions; /* attr_exclusions() of what was really counted */
};

enum scope_kind { SCOPE_TOTAL };

/* The part of the target that some readings cover. */
struct scope {
	enum scope_kind kind;
	struct reading *readings; /* one for each event */
};

struct counts {
	const struct event_list *events;
	struct count_facts *facts; /* one for each event */
	VECTOR(struct scope) scopes; /* the total comes first */
	struct target_outcome outcome;
	struct notes notes;
	struct arena arena;
};

/* One row of results: the signed sum of a name's events in one scope. */
struct tally {
	const struct event_name *name;
	enum reading_status status; /* counted only if every term was */
	struct count_facts facts;
	int64_t count; /* each term scaled up to its time enabled */
	/* Of the term that ran for the least part of its time. */
	uint64_t running_ns;
	double running_percent;
	bool scaled;
};

/* The exclude bits as one number. Two counts can be compared only if theirs are equal. */
unsigned attr_exclusions(const struct perf_event_attr *attr);

/* Starts with the total as the only scope, and nothing counted. */
void counts_init(struct counts *counts, const struct event_list *events);
void counts_release(struct counts *counts);
/* The tally borrows from the counts. */
struct tally counts_tally(const struct counts *counts, const struct scope *scope,
			  const struct event_name *name);

static inline struct scope *counts_total(const struct counts *counts)
{
	return &counts->scopes.at[0];
}
