/* Detects counters that the kernel detached at the exec of a privileged program. */
#include "cmd/stat/detached.h"

#include "pmu/target/executable.h"

const char never_enabled_reason[] = "the kernel never enabled the counter";

static const char detached_reason[] = "the kernel detaches counters from " PRIVILEGED_PROGRAM;

static void withdraw_counts(struct counts *counts)
{
	for (size_t i = 0; i < counts->events->events.len; i++) {
		struct counter_value *raw = &counts_total(counts)->raw[i];

		if (!raw->enabled_ns || counts->facts[i].source)
			continue;
		*raw = (struct counter_value){ .status = COUNT_NOT_COUNTED };
		counts->facts[i].reason = detached_reason;
	}
}

static uint64_t time_seen_ns(const struct counts *counts)
{
	uint64_t seen_ns = 0;

	for (size_t i = 0; i < counts->events->events.len; i++)
		seen_ns = MAX(seen_ns, counts_total(counts)->raw[i].enabled_ns);
	return seen_ns;
}

void counts_check_detached(struct counts *counts, const char *program, pid_t pid)
{
	uint64_t used_ns = counts->outcome.user_ns + counts->outcome.system_ns;
	struct timespec used;
	clockid_t clock;

	if (!executable_is_privileged(program))
		return;
	if (!counts->outcome.elapsed_ns && clock_getcpuclockid(pid, &clock) == 0 &&
	    clock_gettime(clock, &used) == 0)
		used_ns = timespec_ns(used);
	if (events_were_detached(time_seen_ns(counts), used_ns))
		withdraw_counts(counts);
}

void counts_check_coverage(struct counts *counts, const char *program)
{
	uint64_t used_ns = counts->outcome.user_ns + counts->outcome.system_ns;
	uint64_t seen_ns = time_seen_ns(counts);

	if (!events_were_detached(seen_ns, used_ns))
		return;
	if (executable_is_privileged(program))
		withdraw_counts(counts);
	else if (events_were_surely_detached(seen_ns, used_ns))
		note_hint(
			notes_add(&counts->notes, NOTE_WRONG, ID_MISSING_CPU_TIME,
				  "the counts cover only %.1f%% of the command's CPU time",
				  100 * (double)seen_ns / (double)used_ns),
			"the kernel detaches counters from a child that runs " PRIVILEGED_PROGRAM);
}

static void reset_event(struct counts *counts, size_t index, const char *reason)
{
	counts->facts[index].reason = reason;
	vector_for_each(struct aggr_row, row, &counts->rows)
		if (row->raw[index].status != COUNT_UNSUPPORTED)
			row->raw[index] = (struct counter_value){ reason ? COUNT_NOT_COUNTED :
									   COUNT_COUNTED };
}

void counts_mark_idle(struct counts *counts, const char *program)
{
	for (size_t i = 0; i < counts->events->events.len; i++) {
		bool is_idle = counts->facts[i].reason == never_enabled_reason;
		bool is_counted = counts_total(counts)->raw[i].status == COUNT_COUNTED;

		if (!counts->outcome.elapsed_ns && (is_idle || is_counted))
			reset_event(counts, i, "counting was never enabled");
		else if (is_idle)
			reset_event(counts, i,
				    executable_is_privileged(program) ? detached_reason : NULL);
	}
}
