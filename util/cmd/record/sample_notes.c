/*
 * A stage that only adds notes: what was lost, throttled or multiplexed, and why an event has no
 * samples.
 */
#include <inttypes.h>

#include "base/str.h"
#include "cmd/record/attr.h"
#include "cmd/record/stage.h"
#include "pmu/host/sysctl.h"
#include "pmu/target/executable.h"

/* The times of several CPUs are not read at one instant, so they never add up exactly. */
#define MULTIPLEXED_BELOW_PERCENT 95.0
/* With fewer samples due than this, their absence may be chance. */
#define CONCLUSIVE_SAMPLES 50
#define TIMER_HINT "some PMUs, above all virtual ones, sample badly; -e cpu-clock uses a timer"

/* The tracker may follow more threads than are sampled. */
static bool samples_thread(const struct counter *counter, pid_t tid)
{
	vector_for_each(const struct counter_fd, counter_fd, &counter->fds)
		if (counter_fd->tid == tid)
			return true;
	return false;
}

/*
 * On a hybrid CPU, a task's event is enabled on every kind of core, but runs on only one. This
 * moves the time on the others from `enabled_ns` to `elsewhere_ns`. It reads that time from the
 * tracker, which needs no hardware counter and so runs whenever its task does.
 */
static struct counter_value totals_on_own_cores(const struct sampler *sampler,
						const struct counter *counter,
						struct counter_value totals)
{
	const struct counter *tracker = vector_last(&sampler->counters);
	const struct pmu *pmu = counter->event->pmu;
	uint64_t own_ns = 0, elsewhere_ns = 0;

	if (!pmu_is_tied_to_cpus(pmu) || counter_is_system_wide(counter))
		return totals;
	vector_for_each(const struct counter_fd, counter_fd, &tracker->fds) {
		struct counter_value value;
		struct error ignored;

		if (!samples_thread(counter, counter_fd->tid))
			continue;
		if (!counter_read_one(tracker, counter_fd, &value, &ignored))
			return totals;
		if (cpuset_has(&pmu->cpus, counter_fd->cpu))
			own_ns += value.running_ns;
		else
			elsewhere_ns += value.running_ns;
	}
	if (elsewhere_ns)
		totals.enabled_ns = MAX(MIN(own_ns, totals.enabled_ns), totals.running_ns);
	totals.elsewhere_ns = elsewhere_ns;
	return totals;
}

static const char *slower_rate(const struct counter *counter)
{
	return sample_rate_is_frequency(counter->event, &counter->attr) ? "a lower -F" :
									  "a higher -c";
}

static uint64_t samples_taken(const struct event_stats *stats)
{
	return stats->samples + stats->left_out;
}

static void hint_at_room(const struct counter *counter, const struct rings *rings,
			 struct note *note)
{
	if (!rings_status(rings)->are_at_limit)
		note_hint(note, "record with larger rings, such as -m %" PRIu64 "M, or with %s",
			  MAX(4 * rings_status(rings)->bytes >> 20, 1), slower_rate(counter));
	else
		note_hint(note, "record with %s%s, or raise 'ulimit -l' for larger rings",
			  slower_rate(counter),
			  counter->attr.sample_stack_user ?
				  " or a smaller --call-graph dwarf,SIZE" :
				  "");
}

/* Up to Linux 7.2 only a full ring counts as a loss. Some kernels add a late timer's ticks. */
static const char *kernel_loss_cause(const struct counter *counter, bool ring_was_full)
{
	if (ring_was_full)
		return " to a full ring";
	return event_is_clock(counter->event) ? " when the kernel's timer fell behind" :
						" in the kernel, though no ring was full";
}

static void note_losses(const struct event_stats *stats, const struct counter *counter,
			const struct rings *rings, struct notes *notes)
{
	const char *name = counter->event->name;
	double percent_each = 100.0 / (double)(samples_taken(stats) + stats->lost + stats->dropped);
	uint64_t lost = stats->lost - stats->lost_in_queue;

	if (stats->lost_in_queue)
		note_hint(
			notes_add(notes, NOTE_WRONG, "lost samples",
				  "lost %" PRIu64
				  " sample%s of %s (%.1f%%){ that came faster than pmt could write "
				  "them}",
				  stats->lost_in_queue, plural(stats->lost_in_queue), name,
				  percent_each * (double)stats->lost_in_queue),
			"record with %s, or to a faster disk", slower_rate(counter));
	if (lost) {
		bool full = rings_status(rings)->were_full;
		struct note *note = notes_add(notes, NOTE_WRONG, "lost samples",
					      "lost %" PRIu64 " sample%s of %s (%.1f%%){%s}", lost,
					      plural(lost), name, percent_each * (double)lost,
					      kernel_loss_cause(counter, full));

		if (full)
			hint_at_room(counter, rings, note);
		else
			note_hint(note, "record with %s", slower_rate(counter));
	}
	if (stats->dropped)
		notes_add(notes, NOTE_WRONG, "lost samples",
			  "the PMU lost %" PRIu64 " sample%s of %s (%.1f%%)", stats->dropped,
			  plural(stats->dropped), name, percent_each * (double)stats->dropped);
}

/* Switches have no rate to lower, and those that are kept count as samples of the clock. */
static void note_lost_switches(const struct event_stats *stats, struct notes *notes)
{
	if (stats->lost)
		notes_add(notes, NOTE_WRONG, "lost waits",
			  "lost %" PRIu64
			  " record%s of context switches, so off-CPU time is too low",
			  stats->lost, plural(stats->lost));
}

/* Whether the tasks spent next to no time on the event's kind of core. */
static bool is_on_minor_kind(const struct counter_value *totals)
{
	return totals->enabled_ns < totals->elsewhere_ns / 100;
}

static void note_multiplexing(const struct counter_value *totals, const struct event *event,
			      struct notes *notes)
{
	if (totals->was_evicted)
		note_hint(notes_add(notes, NOTE_WRONG, "lost counter",
				    "%s is pinned and lost its counter, so its samples{, and its "
				    "group's,} stop early",
				    event->name),
			  "leave out :D, so that it takes turns");
	if (!event_is_hardware(event) || !totals->running_ns || !totals->enabled_ns ||
	    is_on_minor_kind(totals))
		return;

	double percent = 100.0 * (double)totals->running_ns / (double)totals->enabled_ns;

	if (percent < MULTIPLEXED_BELOW_PERCENT)
		notes_add(notes, NOTE_PARTIAL, "multiplexing",
			  "%s {had a counter, and was sampled,|was sampled} for only %.0f%% of "
			  "the time%s%s",
			  event->name, percent, totals->elsewhere_ns ? " on " : "",
			  totals->elsewhere_ns ? event->pmu->name : "");
}

static void note_throttling(const struct event_stats *stats, const struct counter *counter,
			    struct notes *notes)
{
	const struct event *event = counter->event;

	if (stats->throttles)
		note_hint(notes_add(notes, NOTE_WRONG, "throttling",
				    "the kernel throttled %s %" PRIu64
				    " time%s{, so its busiest moments have too few samples}",
				    event->name, stats->throttles, plural(stats->throttles)),
			  "record with %s, to stay under %s", slower_rate(counter),
			  sysctl_name(SYSCTL_MAX_SAMPLE_RATE));
}

static double samples_due(const struct counter_value *totals, const struct perf_event_attr *attr)
{
	if (attr_is_member(attr))
		return 0;
	if (!attr->freq)
		return (double)totals->value / (double)attr->sample_period;
	if (!totals->value)
		return 0;
	return (double)totals->running_ns / NS_PER_SECOND * (double)attr->sample_freq;
}

/* The kernel cannot report an overflow that raised no interrupt, but the count shows it. */
static void note_shortfall(const struct event_stats *stats, const struct counter *counter,
			   struct notes *notes)
{
	/* At a frequency, a rare event rightly gives fewer samples than were asked for. */
	if (!event_is_hardware(counter->event) || counter->attr.freq || stats->throttles)
		return;

	double due = samples_due(&stats->totals, &counter->attr);

	if (due >= CONCLUSIVE_SAMPLES && (double)samples_taken(stats) < due / 2)
		note_hint(
			notes_add(notes, NOTE_WRONG, "too few samples",
				  "%s gave only %" PRIu64
				  " of the %.0f samples that its count calls for{, so the profile "
				  "may be skewed}",
				  counter->event->name, samples_taken(stats), due),
			"tasks shorter than -c give none, and " TIMER_HINT);
}

/* A PMU that cannot sample may also miscount a sampled event, so its count proves nothing. */
static void note_silent_pmu(const struct counter_value *totals, const struct counter *counter,
			    struct notes *notes)
{
	const char *name = counter->event->name;
	double running_ms = (double)totals->running_ns / NS_PER_MS;
	struct note *note;

	if (samples_due(totals, &counter->attr) >= CONCLUSIVE_SAMPLES) {
		note = notes_add(notes, NOTE_WRONG, "no samples",
				 "no samples of %s: the PMU delivered none in %.1f ms", name,
				 running_ms);
		note_hint(note, TIMER_HINT);
		return;
	}
	note = notes_add(notes, NOTE_WRONG, "no samples",
			 "no samples of %s: the PMU counted %" PRIu64 " in %.1f ms", name,
			 totals->value, running_ms);
	note_hint(note, "%s'pmt test -e %s' shows whether it ticks here",
		  totals->value ? "record more work, or sample more often; " : "", name);
}

static void note_silence(const struct counter_value *totals, const struct counter *counter,
			 struct notes *notes)
{
	const char *name = counter->event->name;
	struct note *note;

	if (!totals->running_ns && is_on_minor_kind(totals)) {
		notes_add(notes, NOTE_WRONG, "no samples", "no samples of %s: nothing ran on %s",
			  name, counter->event->pmu->name);
	} else if (totals->enabled_ns && !totals->running_ns) {
		note = notes_add(notes, NOTE_WRONG, "no samples",
				 "no samples of %s: it never got a counter", name);
		note_hint(note, "record fewer events at once");
	} else if (event_is_clock(counter->event)) {
		note = notes_add(notes, NOTE_WRONG, "no samples",
				 "no samples of %s: it saw only %.1f ms of CPU time", name,
				 (double)totals->value / NS_PER_MS);
		note_hint(note, "record more work, or use %s",
			  sample_rate_is_frequency(counter->event, &counter->attr) ? "a higher -F" :
										     "a lower -c");
	} else if (event_is_hardware(counter->event)) {
		note_silent_pmu(totals, counter, notes);
	} else if (!totals->value) {
		notes_add(notes, NOTE_WRONG, "no samples", "no samples of %s: it never occurred%s",
			  name, counter->attr.exclude_kernel ? " in user mode" : "");
	} else {
		note = notes_add(notes, NOTE_WRONG, "no samples",
				 "no samples of %s: it occurred only %" PRIu64 " time%s", name,
				 totals->value, plural(totals->value));
		note_hint(note, "-c 1 samples every occurrence");
	}
}

/* Whether an event lacks samples only because the work was done on another kind of core. */
static bool was_sampled_elsewhere(const struct evlist_stats *all_stats,
				  const struct sampler *sampler, const struct counter *counter,
				  const struct counter_value *totals)
{
	bool is_brief = is_on_minor_kind(totals) ||
			(totals->running_ns &&
			 samples_due(totals, &counter->attr) < CONCLUSIVE_SAMPLES);

	for (size_t i = 0; is_brief && i < sampler_sampled_count(sampler); i++) {
		const struct event *event = counter->event, *other = sampler->counters.at[i].event;
		const struct event_stats *stats = &all_stats->at[i];

		if (!event->pmu || !other->pmu || other->pmu == event->pmu ||
		    !event_is_hardware(event) || !event_is_hardware(other))
			continue;
		/* Of the events of one name, only the one that ran longest gets a note. */
		if (other->name == event->name &&
		    (stats->samples || stats->totals.running_ns > totals->running_ns))
			return true;
		if (stats->samples && is_on_minor_kind(totals) && strchr(event->name, '/'))
			return true;
	}
	return false;
}

/* A LOST record is written only ahead of a later record, and at the end none may come. */
static void note_hidden_losses(const struct evlist_stats *all_stats, const struct sampler *sampler,
			       struct notes *notes)
{
	vector_for_each(const struct event_stats, stats, all_stats)
		if (stats->totals_failure)
			notes_add(notes, NOTE_PARTIAL, "unreported losses",
				  "losses may go unreported{: cannot read the totals: %s}",
				  strerror(stats->totals_failure));
	if (rings_status(sampler->rings)->were_full &&
	    !(sampler->counters.at[0].attr.read_format & PERF_FORMAT_LOST))
		notes_add(notes, NOTE_PARTIAL, "unreported losses",
			  "a ring filled up, and {a kernel before Linux 6.0|this kernel} may not "
			  "report every lost sample");
}

static void note_coverage(const struct evlist_stats *all_stats, const struct target *target,
			  struct notes *notes)
{
	const struct target_outcome *outcome = target_outcome(target);
	uint64_t used_ns = outcome->user_ns + outcome->system_ns;
	uint64_t seen_ns = vector_last(all_stats)->totals.enabled_ns;

	if (target_inherits(target) && events_were_surely_detached(seen_ns, used_ns) &&
	    !executable_is_privileged(target_program(target)))
		note_hint(notes_add(notes, NOTE_WRONG, "missing CPU time",
				    "the samples cover only %.1f%% of the command's CPU time",
				    100 * (double)seen_ns / (double)used_ns),
			  "the kernel stops sampling a child that runs " PRIVILEGED_PROGRAM);
}

static void note_everything(const struct evlist_stats *all_stats, const struct sampler *sampler,
			    struct notes *notes)
{
	uint64_t lost_task_records = vector_last(all_stats)->lost;

	/* open.c has already noted that a privileged program gives no samples. */
	if (!all_stats->at[0].samples && executable_is_privileged(target_program(sampler->target)))
		return;
	for (size_t i = 0; i < sampler_sampled_count(sampler); i++) {
		const struct event_stats *stats = &all_stats->at[i];
		const struct counter *counter = &sampler->counters.at[i];
		struct counter_value totals = totals_on_own_cores(sampler, counter, stats->totals);

		if (!stats->samples && !stats->lost && !stats->dropped && !totals.was_evicted &&
		    was_sampled_elsewhere(all_stats, sampler, counter, &totals))
			continue;
		/* What befell a group's samples is told of its leader. */
		if (attr_is_member(&counter->attr) && (stats->samples || totals.value))
			continue;
		if (counter->attr.context_switch)
			note_lost_switches(stats, notes);
		else if (stats->lost || stats->dropped)
			note_losses(stats, counter, sampler->rings, notes);
		else if (!stats->samples && stats->left_out)
			notes_add(notes, NOTE_WRONG, "no samples",
				  "no samples of %s: none fell in a program that matches",
				  counter->event->name);
		else if (!stats->samples && !stats->totals.was_evicted && !stats->totals_failure)
			note_silence(&totals, counter, notes);
		else
			note_shortfall(stats, counter, notes);
		note_throttling(stats, counter, notes);
		note_multiplexing(&totals, counter->event, notes);
	}
	note_hidden_losses(all_stats, sampler, notes);
	note_coverage(all_stats, sampler->target, notes);
	if (lost_task_records)
		notes_add(notes, NOTE_WRONG, "lost mappings",
			  "lost %" PRIu64 " record%s of tasks and mappings, so names may be wrong",
			  lost_task_records, plural(lost_task_records));
}

static void note_for_file(const struct evlist_stats *all_stats, const struct sampler *sampler,
			  struct notes *notes)
{
	for (size_t i = 0; i < sampler_sampled_count(sampler); i++) {
		const struct counter *counter = &sampler->counters.at[i];
		struct counter_value totals = totals_on_own_cores(sampler, counter,
								  all_stats->at[i].totals);

		note_multiplexing(&totals, counter->event, notes);
	}
	note_hidden_losses(all_stats, sampler, notes);
	note_coverage(all_stats, sampler->target, notes);
}

static void add_notes(const void *state, enum note_scope scope, struct notes *notes)
{
	const struct stage_context *context = state;
	const struct sampler *sampler = context->sampler;

	if (scope == NOTES_SO_FAR) {
		for (size_t i = 0; i < sampler_sampled_count(sampler); i++)
			note_throttling(&context->stats.at[i], &sampler->counters.at[i], notes);
	} else if (scope == NOTES_FOR_FILE) {
		note_for_file(&context->stats, sampler, notes);
	} else if (follow_exec_has_matched(context->follow_exec)) {
		note_everything(&context->stats, sampler, notes);
	}
}

const struct stage_ops sample_notes_stage = { .add_notes = add_notes };
