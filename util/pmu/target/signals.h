/*
 * pmt's signals while it has a target. Those that ask it to stop, and SIGCHLD, are blocked and
 * read from a descriptor; those that a failed write raises are ignored. For the main thread.
 */
#pragma once

#include <signal.h>
#include <stdbool.h>
#include <stdint.h>

#include "base/error.h"
#include "pmu/target/signal_watcher.h"

#define SIGNALS_OVERRIDDEN 3

struct signals {
	int fd; /* readable while a signal waits; close-on-exec */
	struct signal_watcher watcher;
	/* The mask and dispositions to restore. */
	sigset_t mask;
	struct sigaction actions[SIGNALS_OVERRIDDEN];
};

struct stop_request {
	int signal;
	bool to_group; /* the terminal sent it, to every process in pmt's group */
	uint32_t sender; /* its pid, or 0 */
};

/* Captures the signals and starts the signal watcher, which forwarding to a command needs. */
bool signals_capture(struct signals *signals, struct error *err);
/* Captures the signals without a watcher, for a run with no command. */
bool signals_capture_unwatched(struct signals *signals, struct error *err);
/* Takes the next signal that asks pmt to stop. Returns false once none is waiting. */
bool signals_next(const struct signals *signals, struct stop_request *request);
/* Whether pmt was started with this signal ignored or blocked, as by nohup. */
bool signals_is_muted(const struct signals *signals, int signal);
/* Brings back the earlier mask and dispositions. Safe between fork and exec. */
void signals_restore(const struct signals *signals);
/* Discards pending signals, and restores the mask and dispositions. */
void signals_release(struct signals *signals);
