/*
 * An event that is open on some threads or CPUs, like an open evsel in perf, or the reason why it
 * could not be opened. A counter owns its descriptors and borrows its event. For the main thread.
 */
#pragma once

#include "pmu/event/event.h"
#include "pmu/target/target.h"

enum counter_state {
	COUNTER_OPEN,
	COUNTER_UNSUPPORTED, /* this host cannot count it */
	COUNTER_DENIED, /* this user may not */
	COUNTER_STARVED, /* it opens, but its group would never get its counters */
	COUNTER_FAILED, /* any other failure, such as a limit: the command should stop */
};

/* Message ids for a counter that does not open; see also ID_NO_PMU. */
#define ID_NO_SUCH_EVENT "unsupported events"
#define ID_UNAVAILABLE "unavailable events"

struct counter_fd {
	int fd;
	pid_t tid; /* or -1 for any */
	int cpu; /* or -1 for any */
	bool is_echo; /* the event is of a whole node, which another CPU's fd counts already */
};

struct counter {
	const struct event *event;
	struct perf_event_attr attr; /* as the kernel accepted it */
	enum counter_state state;
	VECTOR(struct counter_fd) fds; /* in the order of the targets, without exited tasks */
	bool is_attached; /* to tasks that pmt did not start */
	bool fell_back_to_user; /* exclude_kernel was set by a fallback, not by the user */
	bool lowered_freq; /* the kernel's limit fell below the frequency asked for */
	bool dropped_lost_count; /* a fallback cleared PERF_FORMAT_LOST */
	bool has_no_cpu; /* none of the measured CPUs has its PMU */
	bool opens_alone; /* the open failed only because of the group */
	/* Why the open failed. The texts do not name the event, so events can share a note. */
	char *reason; /* such as "this virtual machine exposes no PMU" */
	char *hint; /* or NULL */
	const char *reason_id; /* one of the ids above */
};

/* Several events to open on one target, in the groups that their `leader` fields give. */
struct groups_request {
	const struct event *events; /* each `leader` is an index into these */
	const struct perf_event_attr *attrs; /* each event's, plus how to count or sample */
	size_t count;
	size_t counters_to_follow; /* only to say how many descriptors are needed */
	bool per_cpu; /* as a ring needs */
	struct target *target;
	struct host *host;
};

struct counter_request {
	const struct event *event;
	struct perf_event_attr attr; /* the event's, plus how to count or sample */
	const struct open_targets *targets;
	const struct counter *leader; /* open on the same targets, or NULL */
	size_t counters_to_follow; /* only to say how many descriptors are needed */
};

/* Enables a group by its leader, unless enable_on_exec will. */
bool counter_start(const struct counter *counter, struct error *err);
void counter_stop(const struct counter *counter);
/* Enables a group by its leader, even with enable_on_exec. Does nothing for a member. */
bool counter_resume(const struct counter *counter, struct error *err);
/* Closes the descriptors. The state and the reason remain. */
void counter_close(struct counter *counter);
void counter_release(struct counter *counter);

static inline bool counter_is_system_wide(const struct counter *counter)
{
	return counter->fds.len && counter->fds.at[0].tid == -1;
}

/* On a hybrid CPU: whether the event of `counters[index]` is open on another core PMU. */
bool counter_has_open_sibling(const struct counter *counters, size_t count, size_t index);
/* Notes that one core PMU lacks the event, unless none of that PMU's CPUs is measured. */
void counter_note_unsupported_pmu(const struct counter *counter, struct notes *notes);
/* Sets `err` from the reason and hint of a counter that failed to open. Returns false. */
bool counter_error(const struct counter *counter, struct error *err);
/*
 * Adds one note for each distinct open error or fallback, naming the events that it affects, and
 * one for each event that only some core PMUs have.
 */
void counters_add_notes(const struct counter *counters, size_t count, struct notes *notes);
