/*
 * Passes on to the workload the signals that pmt has received and it has not. Many programs take a
 * second signal to mean "skip the clean-up", so each must arrive once. A forwarder borrows the
 * watcher. For the main thread.
 */
#pragma once

#include "base/vector.h"
#include "pmu/target/signals.h"

struct held_signal {
	struct stop_request request;
	uint64_t received_ns;
};

struct forwarder {
	pid_t workload;
	const struct signal_watcher *watcher; /* NULL once it has failed */
	VECTOR(struct held_signal) held; /* until it is clear that they went to pmt alone */
	uint64_t due_ns; /* when to check `held` again */
	uint64_t watcher_heard_ns[NSIG]; /* of a signal that pmt has yet to receive, or 0 */
};

void forwarder_init(struct forwarder *forwarder, pid_t workload,
		    const struct signal_watcher *watcher);
void forwarder_add(struct forwarder *forwarder, struct stop_request request);
/* Call after adding signals, and then add those that came meanwhile, until there are none. */
void forwarder_ask_watcher(struct forwarder *forwarder);
/* Call after forwarder_ask_watcher(): drops signals that the workload got, and sends the due. */
void forwarder_send_due(struct forwarder *forwarder);
/* Call now and then: the watcher leaves pmt's process group when the workload does. */
void forwarder_follow_workload(struct forwarder *forwarder);

/* An fd that is readable when forwarder_ask_watcher() should be called, or -1. */
int forwarder_fd(const struct forwarder *forwarder);
/* When forwarder_send_due() is due, or NO_DEADLINE. */
uint64_t forwarder_due_ns(const struct forwarder *forwarder);
void forwarder_release(struct forwarder *forwarder);
