/*
 * What a run counted: for each event and each scope, the raw value, both times and a status.
 * Missing is never zero. Counts borrow their events, own the rest, and hold no descriptors, so a
 * view cannot tell who produced them.
 */
#pragma once

#include "event/event.h"
#include "target/counter.h"

enum reading_status {
	READING_NOT_COUNTED, /* it opened and never ran */
	READING_COUNTED,
	READING_UNSUPPORTED,
	READING_DENIED,
};

struct reading {
	enum reading_status status;
	uint64_t value;
	uint64_t enabled_ns, running_ns;
};

/* What holds for an event in every scope. */
struct count_facts {
	const char *reason; /* why it has no value, or NULL */
	bool user_only; /* the kernel's share is missing, and the user did not ask for that */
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

/* Reads and adds up all the descriptors of a counter, whose read_format has both times. */
bool reading_take(const struct counter *counter, struct reading *reading, struct error *err);
/* The value, scaled up to the time enabled. */
uint64_t reading_estimate(const struct reading *reading);

void counts_init(struct counts *counts, const struct event_list *events);
void counts_release(struct counts *counts);
