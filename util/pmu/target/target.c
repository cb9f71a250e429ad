/* Sets up the command, tasks or CPUs to measure, and runs the loop that waits for their end. */
#include "pmu/target/target.h"

#include <stdio.h>
#include <sys/resource.h>

#include "base/file.h"
#include "base/str.h"
#include "pmu/host/privilege.h"
#include "pmu/target/descendants.h"
#include "pmu/target/exit_watch.h"
#include "pmu/target/signal_forwarder.h"

/* How long to keep reopening events while the attached process starts new threads. */
#define ATTACH_TIMEOUT_NS (2 * NS_PER_SECOND)
/* The workload's process group is checked at intervals that double between these bounds. */
#define SHORTEST_TICK_NS (5 * NS_PER_MS)
#define LONGEST_TICK_NS NS_PER_SECOND
/* How long tasks may take to exit after the command, as the reader of its pipe does. */
#define SURVIVOR_GRACE_NS (100 * NS_PER_MS)
#define SURVIVOR_STEP_MS 2

enum { WATCHED_SIGNALS, WATCHED_FORWARDER, WATCHED_EXITS, WATCHED_CALLER };

struct target {
	struct host *host;
	enum target_kind kind;
	bool no_inherit, starts_paused;
	struct cpuset cpus; /* empty for all */
	struct signals signals;
	bool borrows_signals;
	struct workload workload;
	struct forwarder forwarder;
	struct descendants *descendants; /* or NULL */
	int tracking_failure; /* the errno of descendants_new(), if worth a note */
	struct survivors survivors;
	uint64_t tick_ns, tick_due_ns;
	struct attachment attachment;
	struct exit_watch exits;
	uint64_t attach_deadline_ns; /* 0 until a thread starts during the attach */
	bool may_lack_threads;
	uint64_t start_ns;
	bool has_ended;
	struct target_outcome outcome; /* unless the workload is what is measured */
	uint64_t fd_limit; /* the soft one, as pmt was given it */
	int stop_signal;
	VECTOR(struct pollfd) watched;
};

static bool cpu_error(int cpu, const struct cpuset *online, struct error *err)
{
	SCOPED(strbuf) list = { 0 };
	char path[64];

	cpuset_format(online, &list);
	snprintf(path, sizeof(path), "/sys/devices/system/cpu/cpu%d", cpu);
	if (access(path, F_OK) != 0) {
		error_set(err, 0, "there is no CPU %d", cpu);
		return error_hint(err, "choose among those online: %s", strbuf_text(&list));
	}
	error_set(err, 0, "CPU %d is offline", cpu);
	return error_hint(err, "choose among those online (%s), or run 'sudo chcpu -e %d'",
			  strbuf_text(&list), cpu);
}

static bool choose_cpus(struct target *target, const struct cpuset *cpus, struct error *err)
{
	const struct cpuset *online = host_online_cpus(target->host);

	vector_for_each(const int, cpu, cpus) {
		if (!cpuset_has(online, *cpu))
			return cpu_error(*cpu, online, err);
		cpuset_add(&target->cpus, *cpu);
	}
	return true;
}

static bool attach(struct target *target, const struct ids *ids, struct error *err)
{
	vector_for_each(const uint32_t, id, ids)
		if (!attachment_add(&target->attachment, (pid_t)*id, target->kind == TARGET_THREADS,
				    err))
			return false;
	return true;
}

static bool capture_signals(struct target *target, const struct target_request *request,
			    struct error *err)
{
	target->borrows_signals = request->signals;
	if (!request->signals)
		return request->argv ? signals_capture(&target->signals, err) :
				       signals_capture_unwatched(&target->signals, err);
	target->signals = *request->signals;
	return true;
}

struct target *target_new(const struct target_request *request, struct host *host,
			  struct error *err)
{
	OWNED(target) *target = xcalloc(1, sizeof(*target));

	target->host = host;
	target->kind = request->kind;
	target->no_inherit = request->no_inherit;
	target->starts_paused = request->starts_paused;
	target->exits = (struct exit_watch){ .fd = -1, .due_ns = NO_DEADLINE };
	target->outcome.lacks_usage = true;
	target->fd_limit = limit_read(RLIMIT_NOFILE).soft;
	target->tick_due_ns = NO_DEADLINE;
	if (!capture_signals(target, request, err) ||
	    (request->argv && !workload_fork(&target->workload, request->argv, request->is_silenced,
					     request->streams, &target->signals, err)))
		return NULL;
	/* Raised after the fork, because a workload that uses select() needs the low limit. */
	limit_raise(RLIMIT_NOFILE);
	if (!choose_cpus(target, &request->cpus, err) || !attach(target, &request->ids, err))
		return NULL;
	return take(&target);
}

void target_free(struct target *target)
{
	struct error ignored;

	if (!target)
		return;
	if (target->workload.state == WORKLOAD_RUNNING)
		target_wait(target, NULL, 0, NO_DEADLINE, &ignored);
	workload_release(&target->workload);
	forwarder_release(&target->forwarder);
	descendants_free(target->descendants);
	survivors_release(&target->survivors);
	exit_watch_release(&target->exits);
	attachment_release(&target->attachment);
	cpuset_release(&target->cpus);
	if (!target->borrows_signals)
		signals_release(&target->signals);
	limit_set_soft(RLIMIT_NOFILE, target->fd_limit);
	vector_release(&target->watched);
	free(target);
}

enum target_kind target_kind(const struct target *target)
{
	return target->kind;
}

bool target_starts_paused(const struct target *target)
{
	return target->starts_paused;
}

void target_describe(const struct target *target, struct strbuf *out)
{
	const struct attachment *attachment = &target->attachment;

	if (target_is_attached(target))
		strbuf_printf(out, "%s id%s ",
			      target->kind == TARGET_THREADS ? "thread" : "process",
			      plural(attachment->named.len));
	strbuf_add_char(out, '\'');
	vector_for_each(const struct attached, named, &attachment->named)
		strbuf_printf(out, "%s%d", named == attachment->named.at ? "" : ",",
			      attached_id(named));
	if (target->kind == TARGET_COMMAND) {
		strbuf_add_command(out, target->workload.argv);
	} else if (target->kind == TARGET_CPUS) {
		strbuf_add_text(out, target->cpus.len ? "CPU(s) " : "system wide");
		cpuset_format(&target->cpus, out);
	}
	strbuf_add_char(out, '\'');
}

const struct cpuset *target_cpus(const struct target *target)
{
	return target->cpus.len ? &target->cpus : host_online_cpus(target->host);
}

const struct target_threads *target_threads(struct target *target)
{
	attachment_scan(&target->attachment);
	return &target->attachment.threads;
}

pid_t target_pid(const struct target *target)
{
	return target->workload.pid;
}

const char *target_program(const struct target *target)
{
	return target->kind == TARGET_COMMAND ? target->workload.path : NULL;
}

static void add_open_targets(const struct target *target, pid_t tid, const struct pmu *pmu,
			     bool per_cpu, struct open_targets *open_targets)
{
	/* The kernel schedules a task's event only on those CPUs that have its PMU. */
	if (!per_cpu && tid != -1) {
		vector_push(open_targets, (struct open_target){ tid, -1 });
		return;
	}

	const struct cpuset *cpus = target_cpus(target);

	vector_for_each(const int, cpu, cpus)
		if (!pmu_is_tied_to_cpus(pmu) || cpuset_has(&pmu->cpus, *cpu))
			vector_push(open_targets, (struct open_target){ tid, *cpu });
}

void target_list_open_targets(struct target *target, const struct pmu *pmu, bool per_cpu,
			      struct open_targets *open_targets)
{
	if (target->kind == TARGET_CPUS || pmu_is_uncore(pmu)) {
		add_open_targets(target, -1, pmu, per_cpu, open_targets);
	} else if (target->kind == TARGET_COMMAND) {
		add_open_targets(target, target_pid(target), pmu, per_cpu, open_targets);
	} else {
		const struct target_threads *threads = target_threads(target);

		vector_for_each(const struct target_thread, thread, threads)
			add_open_targets(target, thread->tid, pmu, per_cpu, open_targets);
		/* With no threads left, let perf_event_open fail with ESRCH. */
		if (!threads->len)
			add_open_targets(target, attached_id(target->attachment.named.at), pmu,
					 per_cpu, open_targets);
	}
}

bool target_threads_changed(struct target *target, const struct open_targets *open_targets)
{
	if (target->kind != TARGET_PROCESSES || open_targets_are_system_wide(open_targets) ||
	    !attachment_scan(&target->attachment))
		return false;
	if (!target->attach_deadline_ns)
		target->attach_deadline_ns = clock_now_ns() + ATTACH_TIMEOUT_NS;
	target->may_lack_threads = clock_now_ns() >= target->attach_deadline_ns;
	return !target->may_lack_threads;
}

void target_add_notes(const struct target *target, struct notes *notes)
{
	read_error_add_notes(host_read_error(target->host), notes);
	if (target->attachment.scan_failure)
		notes_add(notes, NOTE_PARTIAL, "missing threads",
			  "some threads may be missing: cannot list them: %s",
			  strerror(target->attachment.scan_failure));
	if (target->may_lack_threads)
		note_hint(
			notes_add(
				notes, NOTE_PARTIAL, "missing threads",
				"threads kept starting while pmt attached, and some{ of those} may "
				"be missing"),
			"to be sure of every thread, launch the program under pmt");
}

bool target_inherits(const struct target *target)
{
	return target->kind != TARGET_THREADS && !target->no_inherit;
}

void target_prepare_attr(const struct target *target, const struct open_targets *open_targets,
			 bool is_leader, struct perf_event_attr *attr)
{
	bool on_tasks = !open_targets_are_system_wide(open_targets);

	attr->disabled = is_leader;
	attr->enable_on_exec = is_leader && on_tasks && target->kind == TARGET_COMMAND &&
			       target->workload.state == WORKLOAD_HELD && !target->starts_paused;
	attr->inherit = on_tasks && target_inherits(target);
}

bool target_trace(struct target *target, struct error *err)
{
	return tracer_seize(&target->workload.tracer, target_pid(target), err);
}

void target_set_new_task_hook(struct target *target, struct new_task_hook hook)
{
	target->workload.tracer.hook = hook;
}

void target_track_descendants(struct target *target, int event_fd)
{
	if (target->kind != TARGET_COMMAND || target->no_inherit)
		return;
	target->descendants = descendants_new(target_pid(target), event_fd);
	/* Other failures mean that no event opens, so there is no count to be partial. */
	if (!target->descendants && errno_is_transient(errno))
		target->tracking_failure = errno;
}

static bool has_workload(const struct target *target)
{
	return target->workload.state != WORKLOAD_NONE;
}

static void finish(struct target *target)
{
	target->has_ended = true;
	target->outcome.exit_status = target->workload.outcome.exit_status;
	target->outcome.signal = target->workload.outcome.signal;
	target->outcome.elapsed_ns = clock_now_ns() - target->start_ns;
	target->forwarder.watcher = NULL;
	if (!target->borrows_signals)
		signal_watcher_release(&target->signals.watcher);
}

static bool start_workload(struct target *target, struct error *err)
{
	struct stop_request request;

	while (signals_next(&target->signals, &request)) {
		/* Between the runs of a series, a signal ends it as one during a run would. */
		if (signals_is_muted(&target->signals, request.signal) &&
		    (!target->borrows_signals || request.signal == SIGHUP))
			continue;
		target->stop_signal = request.signal;
		workload_cancel(&target->workload, request.signal);
		return error_set(err, 0, "interrupted before '%s' started",
				 target->workload.argv[0]);
	}
	forwarder_init(&target->forwarder, target_pid(target), &target->signals.watcher);
	target->tick_ns = SHORTEST_TICK_NS;
	target->tick_due_ns = clock_now_ns() + target->tick_ns;
	return workload_start(&target->workload, err);
}

bool target_start(struct target *target, struct error *err)
{
	target->start_ns = clock_now_ns();
	if (has_workload(target) && !start_workload(target, err)) {
		finish(target);
		return false;
	}
	if (!has_workload(target) && target_is_attached(target) &&
	    !exit_watch_renew(&target->exits, &target->attachment))
		finish(target);
	return true;
}

/* A signal stops pmt even if it was ignored, as in a background job; but not nohup's SIGHUP. */
static bool next_signal(struct target *target, struct stop_request *request)
{
	if (!signals_next(&target->signals, request))
		return false;
	if (request->signal != SIGHUP || !signals_is_muted(&target->signals, SIGHUP))
		target->stop_signal = request->signal;
	return true;
}

/* Hands pending signals to the forwarder, and returns whether there were any. */
static bool take_signals(struct target *target)
{
	struct stop_request request;
	bool any = false;

	for (; next_signal(target, &request); any = true)
		forwarder_add(&target->forwarder, request);
	return any;
}

static void forward_signals(struct target *target)
{
	bool has_news = target->watched.at[WATCHED_FORWARDER].revents;

	has_news |= take_signals(target);
	if (!has_news && clock_now_ns() < forwarder_due_ns(&target->forwarder))
		return;
	do
		forwarder_ask_watcher(&target->forwarder);
	while (take_signals(target));
	forwarder_send_due(&target->forwarder);
}

static void tick(struct target *target)
{
	forwarder_follow_workload(&target->forwarder);
	target->tick_ns = MIN(2 * target->tick_ns, LONGEST_TICK_NS);
	target->tick_due_ns = clock_now_ns() + target->tick_ns;
}

static bool handle_signals(struct target *target, struct error *err)
{
	if (!has_workload(target)) {
		if (target_stop_signal(target))
			finish(target);
		return true;
	}
	forward_signals(target);
	if (clock_now_ns() >= target->tick_due_ns)
		tick(target);

	bool checked = workload_check(&target->workload, err);

	if (target->workload.state == WORKLOAD_ENDED)
		finish(target);
	return checked;
}

/* Returns as ppoll() does, and sets `revents` in `fds` and in `target->watched`. */
static int poll_until(struct target *target, struct pollfd *fds, size_t fd_count,
		      uint64_t deadline_ns)
{
	uint64_t now_ns = clock_now_ns();
	uint64_t left_ns = deadline_ns > now_ns ? deadline_ns - now_ns : 0;
	struct timespec left = { (time_t)(left_ns / NS_PER_SECOND),
				 (long)(left_ns % NS_PER_SECOND) };

	target->watched.len = 0;
	vector_push(&target->watched, (struct pollfd){ target->signals.fd, POLLIN, 0 });
	vector_push(&target->watched,
		    (struct pollfd){ forwarder_fd(&target->forwarder), POLLIN, 0 });
	vector_push(&target->watched, (struct pollfd){ target->exits.fd, POLLIN, 0 });
	for (size_t i = 0; i < fd_count; i++)
		vector_push(&target->watched, (struct pollfd){ fds[i].fd, fds[i].events, 0 });

	int ready = ppoll(target->watched.at, target->watched.len,
			  deadline_ns == NO_DEADLINE ? NULL : &left, NULL);

	for (size_t i = 0; i < fd_count; i++)
		fds[i].revents = target->watched.at[WATCHED_CALLER + i].revents;
	return ready;
}

enum target_wake target_wait(struct target *target, struct pollfd *fds, size_t fd_count,
			     uint64_t deadline_ns, struct error *err)
{
	while (!target->has_ended) {
		uint64_t due_ns = MIN(target->tick_due_ns, forwarder_due_ns(&target->forwarder));
		int ready = poll_until(target, fds, fd_count,
				       MIN(deadline_ns, MIN(due_ns, target->exits.due_ns)));

		if (ready < 0 && errno != EINTR) {
			error_set(err, errno, "cannot wait for the end of the run");
			return TARGET_FAILED;
		}

		int signalled = !!target->watched.at[WATCHED_SIGNALS].revents +
				!!target->watched.at[WATCHED_FORWARDER].revents;
		bool hung_up = target->watched.at[WATCHED_EXITS].revents;

		if ((signalled || clock_now_ns() >= due_ns) && !handle_signals(target, err))
			return TARGET_FAILED;
		if ((hung_up || clock_now_ns() >= target->exits.due_ns) &&
		    !exit_watch_renew(&target->exits, &target->attachment))
			finish(target);
		if (target->has_ended)
			break;
		if (ready > signalled + hung_up)
			return TARGET_READABLE;
		if (clock_now_ns() >= deadline_ns)
			return TARGET_DEADLINE;
	}
	return TARGET_ENDED;
}

void target_stop(struct target *target)
{
	if (target->workload.state == WORKLOAD_RUNNING)
		kill(target_pid(target), SIGTERM);
	else if (!target->has_ended)
		finish(target);
}

const struct target_outcome *target_outcome(const struct target *target)
{
	return target->kind == TARGET_COMMAND ? &target->workload.outcome : &target->outcome;
}

bool target_await_survivors(struct target *target)
{
	uint64_t deadline_ns = clock_now_ns() + SURVIVOR_GRACE_NS;
	struct survivors *survivors = &target->survivors;
	struct error ignored;

	if (!target->descendants || descendants_await(target->descendants, 0))
		return false;

	/* One scan could miss a task that another wakes meanwhile. */
	int idle_scans = 0;

	do {
		descendants_await(target->descendants, SURVIVOR_STEP_MS);
		workload_check(&target->workload, &ignored);
		descendants_list(target->descendants, survivors);
		idle_scans = survivors->any_runnable ? 0 : idle_scans + 1;
	} while (idle_scans < 2 && clock_now_ns() < deadline_ns);
	return !survivors->count;
}

const struct note *target_note_survivors(const struct target *target, struct notes *notes)
{
	int failure = target->descendants ? descendants_failure(target->descendants) :
					    target->tracking_failure;
	SCOPED(strbuf) text = { 0 };

	if (failure)
		notes_add(notes, NOTE_PARTIAL, "surviving tasks",
			  "cannot tell whether any task outlived the command{: %s}",
			  strerror(failure));
	if (!target->survivors.count)
		return NULL;
	survivors_describe(&target->survivors, &text);

	struct note *note = notes_add(notes, NOTE_WRONG, "surviving tasks",
				      "the result is partial: %s", text.at);

	note_hint(note, SURVIVORS_HINT);
	return note;
}

int target_stop_signal(struct target *target)
{
	struct stop_request request;

	while (next_signal(target, &request))
		continue;
	return target->stop_signal;
}

void target_mark_switches(struct target *target)
{
	attachment_mark_switches(&target->attachment);
}

bool target_count_switches(struct target *target, uint64_t *switches)
{
	return attachment_count_switches(&target->attachment, switches);
}
