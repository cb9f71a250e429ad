/* Delays each signal that pmt receives, and forwards it unless the workload got it too. */
#include "pmu/target/signal_forwarder.h"

#include "base/clock.h"
#include "pmu/host/process.h"

/*
 * timeout(1) signals pmt and then the group, and systemd each process in turn. So a signal is held
 * for MIN_HOLD_NS, and up to MAX_HOLD_NS while its sender is runnable.
 */
#define MIN_HOLD_NS (50 * NS_PER_MS)
#define MAX_HOLD_NS (250 * NS_PER_MS)
#define HOLD_STEP_NS (10 * NS_PER_MS)

static bool is_in_own_group(pid_t pid)
{
	return getpgid(pid) == getpgrp();
}

void forwarder_init(struct forwarder *forwarder, pid_t workload,
		    const struct signal_watcher *watcher)
{
	*forwarder = (struct forwarder){ workload, watcher->pid ? watcher : NULL };
	forwarder_follow_workload(forwarder);
}

static bool is_held(const struct forwarder *forwarder, int signal)
{
	vector_for_each(const struct held_signal, each, &forwarder->held)
		if (each->request.signal == signal)
			return true;
	return false;
}

void forwarder_add(struct forwarder *forwarder, struct stop_request request)
{
	/* timeout(1) signals pmt twice. A workload outside pmt's group must get only one. */
	if (is_in_own_group(forwarder->workload) || !is_held(forwarder, request.signal))
		vector_push(&forwarder->held, (struct held_signal){ request, clock_now_ns() });
}

void forwarder_ask_watcher(struct forwarder *forwarder)
{
	uint64_t *heard_ns = forwarder->watcher_heard_ns;
	sigset_t received;

	sigemptyset(&received);
	if (forwarder->watcher && !signal_watcher_ask(forwarder->watcher, &received))
		forwarder->watcher = NULL;

	uint64_t now_ns = clock_now_ns();

	for (int signal = 1; signal < NSIG; signal++) {
		if (sigismember(&received, signal) == 1)
			heard_ns[signal] = now_ns;
		else if (now_ns - heard_ns[signal] > MAX_HOLD_NS)
			heard_ns[signal] = 0;
	}
}

static bool has_reached_workload(const struct forwarder *forwarder, struct stop_request request)
{
	bool was_heard = forwarder->watcher && forwarder->watcher_heard_ns[request.signal];

	if (is_in_own_group(forwarder->workload))
		return was_heard || request.to_group;
	return was_heard && !is_in_own_group(forwarder->watcher->pid);
}

static bool must_wait(const struct forwarder *forwarder, const struct held_signal *held,
		      uint64_t now_ns)
{
	uint64_t held_ns = now_ns - held->received_ns;
	struct task_stat sender;

	if (!forwarder->watcher || held->request.to_group || held_ns >= MAX_HOLD_NS)
		return false;
	return held_ns < MIN_HOLD_NS ||
	       (task_read_stat(held->request.sender, &sender) && sender.is_runnable);
}

void forwarder_send_due(struct forwarder *forwarder)
{
	uint64_t now_ns = clock_now_ns();
	size_t kept = 0;
	sigset_t seen;

	sigemptyset(&seen);
	vector_for_each(const struct held_signal, each, &forwarder->held) {
		sigaddset(&seen, each->request.signal);
		if (has_reached_workload(forwarder, each->request))
			continue;
		if (kept || must_wait(forwarder, each, now_ns))
			forwarder->held.at[kept++] = *each;
		else
			kill(forwarder->workload, each->request.signal);
	}
	forwarder->held.len = kept;
	forwarder->due_ns = now_ns + HOLD_STEP_NS;
	for (int signal = 1; signal < NSIG; signal++)
		if (sigismember(&seen, signal) == 1)
			forwarder->watcher_heard_ns[signal] = 0;
}

void forwarder_follow_workload(struct forwarder *forwarder)
{
	if (!forwarder->watcher)
		return;

	pid_t watcher = forwarder->watcher->pid;
	bool is_inside = is_in_own_group(forwarder->workload);

	if (is_inside == is_in_own_group(watcher) ||
	    setpgid(watcher, is_inside ? getpgrp() : watcher) != 0)
		return;
	/* Signals that the watcher got in its old group say nothing about the workload. */
	forwarder_ask_watcher(forwarder);
	memset(forwarder->watcher_heard_ns, 0, sizeof(forwarder->watcher_heard_ns));
}

int forwarder_fd(const struct forwarder *forwarder)
{
	return forwarder->watcher ? forwarder->watcher->fd : -1;
}

uint64_t forwarder_due_ns(const struct forwarder *forwarder)
{
	return forwarder->held.len ? forwarder->due_ns : NO_DEADLINE;
}

void forwarder_release(struct forwarder *forwarder)
{
	vector_release(&forwarder->held);
}
