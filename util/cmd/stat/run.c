/* The loop of one counting run: delay, intervals, --control, timeout and the final read. */
#include "cmd/stat/run.h"

#include <poll.h>
#include <signal.h>

#include "cmd/stat/detached.h"
#include "cmd/stat/interval.h"
#include "cmd/stat/warnings.h"

struct run {
	const struct run_request *request;
	const struct run_timing *timing;
	struct target *target;
	struct stat_counters *counters;
	uint64_t start_ns;
	/* Deadlines, or NO_DEADLINE. */
	uint64_t enable_ns, interval_end_ns, timeout_ns;
	uint64_t enabled_since_ns; /* 0 while counting is disabled */
	uint64_t enabled_before_ns; /* the sum of the earlier enabled periods */
	bool was_disabled, timed_out;
	uint32_t intervals_shown;
	struct counts last; /* as of the end of the last interval */
	struct notes notes;
};

static void run_release(struct run *run)
{
	counts_release(&run->last);
	notes_release(&run->notes);
	stat_counters_free(run->counters);
	target_free(run->target);
}

static uint64_t time_enabled_ns(const struct run *run, uint64_t now_ns)
{
	return run->enabled_before_ns +
	       (run->enabled_since_ns ? now_ns - run->enabled_since_ns : 0);
}

static bool is_past_last_interval(const struct run *run)
{
	return run->timing->interval_limit && run->intervals_shown == run->timing->interval_limit;
}

/* The timed period encloses the enabled one, so that CPUs utilized is never too high. */
static bool set_enabled(struct run *run, bool enabled, struct error *err)
{
	run->enable_ns = NO_DEADLINE;
	if (enabled == !!run->enabled_since_ns || is_past_last_interval(run))
		return true;
	if (enabled) {
		run->enabled_since_ns = clock_now_ns();
		return stat_counters_resume(run->counters, err);
	}
	stat_counters_pause(run->counters);
	run->enabled_before_ns = time_enabled_ns(run, clock_now_ns());
	run->enabled_since_ns = 0;
	run->was_disabled = true;
	return true;
}

/* Reads all that has been counted, over the time for which counting was enabled. */
static bool read_enabled_part(struct run *run, uint64_t now_ns, struct counts *counts,
			      struct error *err)
{
	const char *program = target_program(run->target);

	if (!stat_counters_read(run->counters, counts, err))
		return false;
	if (!run->was_disabled && !run->request->target.no_inherit)
		counts_check_detached(counts, program, target_pid(run->target));
	counts->outcome.elapsed_ns = time_enabled_ns(run, now_ns);
	counts->outcome.lacks_usage = true;
	if (run->was_disabled)
		counts_mark_idle(counts, program);
	return true;
}

static bool show_interval(struct run *run, struct error *err)
{
	const struct run_timing *timing = run->timing;
	SCOPED(counts) before = run->last;
	SCOPED(counts) delta = { 0 };
	uint64_t now_ns = clock_now_ns();

	run->last = (struct counts){ 0 };
	if (!read_enabled_part(run, now_ns, &run->last, err))
		return false;
	stat_counters_aggregate_tasks(run->counters, &run->last);
	counts_subtract(&delta, &run->last, &before);
	delta.interval_end_ns = now_ns - run->start_ns;
	if (!run->intervals_shown++)
		notes_append(&delta.notes, &run->last.notes);
	return timing->show_interval(timing->context, &delta, err);
}

static bool end_interval(struct run *run, struct error *err)
{
	uint64_t length_ns = run->timing->interval_ns;
	bool is_last = run->intervals_shown + 1 == run->timing->interval_limit;

	if ((is_last && !set_enabled(run, false, err)) || !show_interval(run, err))
		return false;
	if (is_last) {
		run->interval_end_ns = NO_DEADLINE;
		if (!target_pid(run->target))
			target_stop(run->target);
		return true;
	}
	/* Ends that were missed are skipped, so that lateness never shifts the schedule. */
	run->interval_end_ns += ((clock_now_ns() - run->interval_end_ns) / length_ns + 1) *
				length_ns;
	return true;
}

static bool do_what_is_due(struct run *run, struct error *err)
{
	uint64_t now_ns = clock_now_ns();

	if (now_ns >= run->enable_ns && !set_enabled(run, true, err))
		return false;
	if (now_ns >= run->timeout_ns) {
		run->timeout_ns = NO_DEADLINE;
		run->timed_out = true;
		target_stop(run->target);
		/* An interval that ends now is merged with the last, which would be tiny. */
		if (now_ns >= run->interval_end_ns)
			run->interval_end_ns = now_ns + run->timing->interval_ns;
	}
	return now_ns < run->interval_end_ns || end_interval(run, err);
}

static bool obey_control(struct run *run, struct error *err)
{
	struct control *control = run->timing->control;
	enum control_command command;

	if (!control_receive(control, err))
		return false;
	while (control_next(control, &command, &run->notes)) {
		if (command != CONTROL_PING && !set_enabled(run, command == CONTROL_ENABLE, err))
			return false;
		control_acknowledge(control, &run->notes);
	}
	return true;
}

static bool wait_for_end(struct run *run, struct error *err)
{
	const struct control *control = run->timing->control;

	for (;;) {
		uint64_t repeat_ns = stat_counters_deadline(run->counters);
		uint64_t due_ns = MIN(MIN(run->enable_ns, run->timeout_ns), repeat_ns);
		struct pollfd fds[] = { { control ? control_fd(control) : -1, POLLIN, 0 },
					{ stat_counters_fd(run->counters), POLLIN, 0 } };
		enum target_wake wake = target_wait(run->target, fds, ARRAY_SIZE(fds),
						    MIN(due_ns, run->interval_end_ns), err);

		if (wake == TARGET_ENDED || wake == TARGET_FAILED)
			return wake == TARGET_ENDED;
		if (fds[0].revents && !obey_control(run, err))
			return false;
		if (fds[1].revents)
			stat_counters_drain(run->counters);
		stat_counters_repeat_switch(run->counters);
		if (!do_what_is_due(run, err))
			return false;
	}
}

/* As in perf, intervals and the timeout begin when the delay is over. */
static void schedule(struct run *run)
{
	const struct run_timing *timing = run->timing;
	uint64_t delay_ns = timing->delay_ns == NO_DEADLINE ? 0 : timing->delay_ns;
	uint64_t origin_ns = (run->start_ns = clock_now_ns()) + delay_ns;

	run->was_disabled = timing->delay_ns;
	run->enabled_since_ns = timing->delay_ns ? 0 : run->start_ns;
	run->enable_ns = delay_ns ? origin_ns : NO_DEADLINE;
	run->interval_end_ns = timing->interval_ns ? origin_ns + timing->interval_ns : NO_DEADLINE;
	run->timeout_ns = timing->timeout_ns ? origin_ns + timing->timeout_ns : NO_DEADLINE;
}

static bool open_run(struct run *run, struct host *host, struct error *err)
{
	const struct run_timing *timing = run->timing;
	struct target_request target = run->request->target;
	struct stat_counters_request counters = run->request->counters;

	target.starts_paused = timing->delay_ns;
	counters.counts_parts = timing->delay_ns || timing->interval_ns || timing->control ||
				target.no_inherit;
	run->target = target_new(&target, host, err);
	run->counters = run->target ? stat_counters_new(&counters, run->target, host, err) : NULL;
	if (run->counters)
		target_track_descendants(run->target, -1);
	return run->counters;
}

static void note_timeout(const struct run *run, struct counts *counts)
{
	if (!run->timed_out || !target_pid(run->target))
		return;
	notes_add(&counts->notes, NOTE_WRONG, "timeout",
		  "the command ran into the timeout, and was sent SIGTERM");
	/* The exit status still shows the signal, but it needs no second note. */
	if (counts->outcome.signal == SIGTERM)
		counts->outcome.signal = 0;
}

static bool read_total(struct run *run, struct counts *counts, struct error *err)
{
	const struct run_timing *timing = run->timing;
	const char *program = target_program(run->target);
	bool ended_with_intervals = !target_pid(run->target) && !timing->delay_ns &&
				    !timing->control;

	if (run->was_disabled ? !read_enabled_part(run, clock_now_ns(), counts, err) :
				!stat_counters_read(run->counters, counts, err))
		return false;
	if (run->was_disabled && counts->outcome.elapsed_ns && !ended_with_intervals)
		notes_add(&counts->notes, NOTE_INFO, "partly enabled",
			  "counting was enabled for only part of the run{: the counts and the "
			  "elapsed time are those of that part}");
	if (run->request->target.no_inherit && program) {
		counts->outcome.lacks_usage = true;
		notes_add(&counts->notes, NOTE_PARTIAL, "first thread only",
			  "only the command's first thread was counted");
	}
	if (!counts->outcome.lacks_usage)
		counts_check_coverage(counts, program);
	stat_counters_aggregate_tasks(run->counters, counts);
	counts->is_summary = run->intervals_shown;
	notes_append(&counts->notes, &run->notes);
	target_add_notes(run->target, &counts->notes);
	note_timeout(run, counts);
	counts_add_warnings(counts);
	return true;
}

/* Attached tasks run on, and must add nothing between the last interval and the total. */
static bool show_last_interval(struct run *run, struct error *err)
{
	if (!run->timing->interval_ns || is_past_last_interval(run))
		return true;
	if (run->enabled_since_ns)
		stat_counters_pause(run->counters);
	return show_interval(run, err);
}

/*
 * Tasks that outlive the command count up to its end, and not through the wait for them. Those
 * that exit during that wait count in full.
 */
static bool read_results(struct run *run, struct counts *counts, struct error *err)
{
	bool is_counting = run->enabled_since_ns;
	bool has_intervals = run->timing->interval_ns;

	/* The last interval cannot be shown twice, so it includes the wait. */
	if (is_counting && has_intervals)
		target_await_survivors(run->target);
	if (!show_last_interval(run, err) || !read_total(run, counts, err))
		return false;
	if (is_counting && !has_intervals && target_await_survivors(run->target))
		return read_total(run, counts, err);

	const struct note *note = target_note_survivors(run->target, &counts->notes);

	if (note)
		counts->partial = arena_strdup(&counts->arena, note->text);
	return true;
}

static bool count_once(const struct run_request *request, struct host *host,
		       struct run_result *result, struct error *err)
{
	SCOPED(run) run = { .request = request, .timing = &request->timing };

	if (request->producer.count)
		return request->producer.count(request, host, result, err);
	run_result_release(result);
	if (!open_run(&run, host, err))
		return false;
	target_describe(run.target, &result->subject);
	schedule(&run);
	if (!stat_counters_start(run.counters, err))
		return false;
	if (!target_start(run.target, err)) {
		result->launch_status = target_outcome(run.target)->exit_status;
		result->stop_signal = target_stop_signal(run.target);
		return false;
	}
	if (!wait_for_end(&run, err) || !read_results(&run, &result->counts, err))
		return false;
	result->stop_signal = target_stop_signal(run.target);
	return true;
}

void run_result_release(struct run_result *result)
{
	counts_release(&result->counts);
	strbuf_release(&result->subject);
	*result = (struct run_result){ 0 };
}

/* Whether standard input is a pipe that is empty and has no writer. */
static bool is_input_drained(void)
{
	struct pollfd input = { STDIN_FILENO, POLLIN };

	return poll(&input, 1, 0) == 1 && input.revents == POLLHUP;
}

bool run_count(const struct run_request *request, struct host *host, struct run_result *result,
	       struct error *err)
{
	if (!request->keeps_input)
		return count_once(request, host, result, err);

	off_t start = lseek(STDIN_FILENO, 0, SEEK_CUR);
	bool was_drained = is_input_drained();
	bool counted = count_once(request, host, result, err);

	if (start >= 0)
		lseek(STDIN_FILENO, start, SEEK_SET);
	else if (counted && !was_drained && is_input_drained())
		notes_add(&result->counts.notes, NOTE_WRONG, "piped input",
			  "one run used up the pipe on standard input, and the next get nothing: "
			  "redirect it from a file");
	return counted;
}
