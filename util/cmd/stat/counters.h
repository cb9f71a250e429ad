/*
 * The stat pipeline: a list of events, open as counters on a target. A meter owns its counters,
 * borrows the events, the target and the machine, and is for the main thread.
 */
#pragma once

#include "cmd/stat/per_task.h"
#include "pmu/metric/plan.h"

struct meter;

struct meter_request {
	const struct event_list *events;
	enum scope_kind cpu_division; /* of a system-wide target, or SCOPE_TOTAL */
	struct task_division task_division; /* of any other target; borrowed */
	bool counts_parts; /* of the run or of its tasks, which rusage cannot tell apart */
	const struct metric_plan *metrics; /* if set, it is an error that none can be measured */
	bool strict; /* an event that cannot be counted is an error, not a row with a reason */
};

/* Call before target_start(). */
struct meter *meter_new(const struct meter_request *request, struct target *target,
			struct machine *machine, struct error *err);
void meter_free(struct meter *meter);
DEFINE_OWNED(meter);

/* Starts what the exec of a workload will not. Call just before target_start(). */
bool meter_start(struct meter *meter, struct error *err);
/* Call each in turn. If the target starts paused, so does the meter. */
void meter_pause(struct meter *meter);
bool meter_resume(struct meter *meter, struct error *err);
/* Is readable when meter_drain() is due; or -1 if that never is. */
int meter_fd(const struct meter *meter);
void meter_drain(struct meter *meter);
/* Replaces `counts`, which starts as { 0 }, with all that has been counted since the start. */
bool meter_read(struct meter *meter, struct counts *counts, struct error *err);
/* Adds the scopes of a task division, if any, to what meter_read() has just given. */
void meter_divide(const struct meter *meter, struct counts *counts);
