/*
 * Parsed events, with no file descriptors and no counts. One name may resolve to several events,
 * whose counts add up to the name's. An event_list starts as { 0 }, owns every string, and borrows
 * from the host that it was resolved on. One thread.
 */
#pragma once

#include <linux/perf_event.h>

#include "base/notes.h"
#include "pmu/host/host.h"

#define ID_UNDEFINED_BITS "undefined bits" /* of a note on a code that may count something else */

struct event {
	const char *name; /* as typed, with its modifiers */
	const struct pmu *pmu; /* NULL where attr.type alone picks the PMU */
	/* What the name says: type, configs, modifiers, a period of its own. The rest is zero. */
	struct perf_event_attr attr;
	size_t leader; /* the index of its group's leader, which is its own outside a group */
	int sign; /* 1, or -1 if it is subtracted in its name's sum */
	const char *filter; /* a tracepoint's, or NULL */
	bool levels_given; /* :u, :k or :h was typed, so no fallback may change the levels */
	bool precise_max; /* :P, the highest precise_ip that opens */
	bool weak_group; /* :W, its group may be broken up if it does not open */
	bool reads_group; /* :S, only its group's leader is sampled, and reads the others */
	uint16_t flags; /* ENTRY_*, from its table */
	uint32_t counters; /* GENERAL() and FIXED() bits; 0 for any general counter */
	const struct table_event *entry; /* the vendor's event that it is, unchanged; or NULL */
	/* It is the previous event on another core PMU of a hybrid CPU; their raw counts add. */
	bool continues_term;
};

/* What the user asked for, and one row of results: events `first` to `first + count - 1`. */
struct event_name {
	const char *spec; /* as typed */
	const char *text; /* the same, or from name=, or what a glob matched */
	const char *meaning; /* the table's name for a raw code, what a misnomer counts, or NULL */
	size_t first, count;
	const char *unit; /* "msec", "Joules", or "" for a plain count */
	double scale; /* from the raw count to `unit` */
};

/* Loops `index` over the positions of a name's events in the list. */
#define name_events_for_each(index, name) \
	for (size_t index = (name)->first; index < (name)->first + (name)->count; index++)

struct event_list {
	VECTOR(struct event) events;
	VECTOR(struct event_name) names;
	struct notes notes; /* what resolving the names has to tell the user */
	bool sampling; /* set it before parsing: OProfile's single number is then a period */
	const struct pmu *core_pmu; /* likewise: the only kind of core to open on, or NULL */
	bool splits_boxes; /* likewise: each PMU of an event gets a name of its own */
	bool is_quiet; /* likewise: an unknown name gets no hints, which take time to find */
	bool simulated; /* likewise: every PAPI name is then one event, whatever the CPU */
	struct arena arena;
};

/* Appends an event outside any group, with a name of its own. */
void event_list_add(struct event_list *list, struct event event);
/* Puts an event in a group. Its :D, :e, :S and :W pass to the leader, and hold for the group. */
void event_list_set_leader(struct event_list *list, size_t index, size_t leader);
void event_list_release(struct event_list *list);

/* A software event that pmt opens for its own use. It borrows `name`. */
struct event event_software(const char *name, uint64_t config, bool user, bool kernel);
/* Makes a generic or raw event open on `pmu`. */
void event_set_pmu(struct event *event, const struct pmu *pmu, struct host *host);
/* Whether the event needs a core PMU, unlike a software event, tracepoint or breakpoint. */
bool event_is_hardware(const struct event *event);
/* Whether it is this generic event, as in event_is(event, PERF_TYPE_HARDWARE, ...CPU_CYCLES). */
bool event_is(const struct event *event, uint32_t type, uint64_t config);
/* Whether it is cpu-clock or task-clock, whose counts ignore :u and :k; their samples do not. */
bool event_is_clock(const struct event *event);
/* Whether it happens only in the kernel, so that a count in user mode is a false 0. */
bool event_is_kernel_only(const struct event *event);
/* Appends a name for an attr that came without one: "cycles:u", "r1a8", or its type and config. */
void event_attr_name(const struct perf_event_attr *attr, struct strbuf *out);
