/*
 * Samples, added up. A location is (dso, file offset), a stack is (parent, location), and a
 * hist_entry is the cost of one sample key in one stack, so memory grows with the distinct stacks
 * and not with the samples. Symbols are looked up later, once for each location that a query needs.
 * Every view reads this type. It owns all that it points to. One thread, since a look-up changes
 * its dsos.
 */
#pragma once

#include <stdio.h>

#include "arch/arch.h"
#include "base/hashmap.h"
#include "base/notes.h"
#include "code/task/tasks.h"
#include "data/evlist.h"

#define NO_STACK UINT32_MAX
/* Views print shares with this many decimals, and highlight rows from this share on. */
#define PERCENT_DECIMALS 2
#define HOT_PERCENT 5.0

struct json;

struct profile_event {
	const char *name;
	const char *meaning; /* the name of a raw code in its CPU's table, or NULL */
	const char *requested; /* the event that this one stands in for, or NULL */
	enum sample_origin origin;
	bool counts_time; /* its periods are nanoseconds, and not occurrences */
	bool counts_waits; /* that time is wall time, and not CPU time */
	bool may_skid; /* a sample may be of an instruction after the one that caused it */
	bool user_only; /* the kernel was not sampled */
	bool tracking; /* a dummy, opened only to learn of processes and mappings */
	bool has_stacks; /* recorded with call chains */
	bool is_hardware; /* it needs a counter of a PMU */
	bool samples_every_event; /* its period is 1, and it does not skid */
	bool is_read_by_leader; /* its periods were read in the samples of its group's leader */
	uint64_t tick_ns; /* with `counts_waits`, the period of the samples that are not waits */
	uint64_t samples, period, lost;
};

/* What a profile tells apart besides events. Each one that is left out saves time and memory. */
enum profile_detail {
	DETAIL_COMM = 1 << 0,
	DETAIL_THREAD = 1 << 1,
	DETAIL_CPU = 1 << 2,
	DETAIL_CODE = 1 << 3, /* without it, every sample is at offset 0 of the unknown dso */
	DETAIL_STACKS = 1 << 4, /* without it, a stack is its innermost location alone */
	DETAIL_INPUT = 1 << 5,
	DETAIL_RANGE = 1 << 6, /* what each of several inputs added, for query_find_ranges() */
	/* What will be looked up for every location, so that other threads can preload it. */
	DETAIL_SOON_FUNCTIONS = 1 << 7,
	DETAIL_SOON_INLINED = 1 << 8, /* if the recording has stacks */
	DETAIL_SOON_LINES = 1 << 9,
	DETAIL_PARTS = 1 << 10, /* on a hybrid CPU, an event for each PMU and not their sum */
};

/* The last comms of a thread and of its process, as of `seen_ns`. */
struct task_comms {
	const char *thread, *process;
	uint64_t seen_ns;
};

/*
 * All that tells samples apart, except their stacks. What was not recorded, or is not among the
 * profile's details, is NO_ID or NULL.
 */
struct sample_key {
	uint32_t event;
	uint32_t pid, tid, cpu;
	const char *comm, *input;
	const char *cputype; /* the PMU of its kind of core, on a hybrid CPU */
	struct task_comms last; /* not compared */
};

/* A caller's location is that of its call: the return address, less one. */
struct stack {
	uint32_t parent; /* the caller, which has a lower index, or NO_STACK */
	uint32_t location;
};

struct hist_entry {
	uint32_t key, stack;
	uint64_t samples, period;
};

/* One of the recordings of a merged profile, and where its own entries are in `parts`. */
struct profile_input {
	const char *path;
	off_t offset;
	size_t entry_count;
	struct input_event {
		uint32_t event; /* of the merged profile */
		uint64_t samples, period;
	} * events; /* those that it recorded */
	size_t event_count;
};

struct profile {
	VECTOR(struct profile_event) events;
	VECTOR(struct sample_key) keys;
	VECTOR(struct location) locations;
	VECTOR(struct stack) stacks;
	VECTOR(struct hist_entry) entries;
	VECTOR(struct profile_input) inputs; /* empty unless it was merged */
	FILE *parts;
	struct cpu_identity cpu; /* that it was recorded on; zero if unknown, or if inputs differ */
	struct dsos *dsos;
	struct notes notes; /* every view repeats them */
	struct arena arena;
};

struct profile *profile_new(void);
void profile_free(struct profile *profile);
DEFINE_OWNED(profile);

/* Whether any event that views show has call chains. */
bool profile_has_stacks(const struct profile *profile);

/* Whether two profiles' events count the same thing, and so may be added or compared. */
bool profile_events_match(const struct profile_event *a, const struct profile_event *b);
void profile_event_add(struct profile_event *sum, const struct profile_event *event);

/* Appends the event's name and meaning, what it replaces, and whether it is simulated. */
void profile_event_label(const struct profile_event *event, struct strbuf *label);
/* Writes the same facts as JSON fields, but for the name. */
void profile_event_write_json(const struct profile_event *event, struct json *json);

static inline bool profile_event_is_simulated(const struct profile_event *event)
{
	return event->origin != ORIGIN_SAMPLED;
}

/* Whether a view should show the event. */
static inline bool profile_event_is_shown(const struct profile_event *event)
{
	return !event->tracking || event->samples;
}

static inline bool profile_is_simulated(const struct profile *profile)
{
	return profile->events.len && profile_event_is_simulated(profile->events.at);
}

/* Where the samples of an entry were taken, as an index into the locations. */
static inline uint32_t profile_leaf(const struct profile *profile, const struct hist_entry *entry)
{
	return profile->stacks.at[entry->stack].location;
}

/* The name of a location that stands for a wait or for what is unsampled, and otherwise NULL. */
static inline const char *profile_location_mark(const struct profile *profile, uint32_t location)
{
	const struct location *place = &profile->locations.at[location];

	return place->dso ? NULL : mark_name(place->file_offset);
}

static inline double percent_of(uint64_t part, uint64_t whole)
{
	return whole ? 100.0 * (double)part / (double)whole : 0;
}

/* The share that every view shows. Filters have left the event's period as its base. */
static inline double profile_share(const struct profile_event *event, uint64_t period)
{
	return percent_of(period, event->period);
}

/* Periods come from files, and a total that wrapped around would give shares above 100%. */
static inline uint64_t add_saturating(uint64_t a, uint64_t b)
{
	return a + b < a ? UINT64_MAX : a + b;
}
