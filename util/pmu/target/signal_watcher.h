/*
 * A child of pmt's that only reports the signals it receives. The kernel does not say whether a
 * signal was sent to one process or to its group, but nobody has reason to signal this process
 * alone: what reaches it was sent to all. For the main thread, before there is any other.
 */
#pragma once

#include <signal.h>
#include <stdbool.h>

struct signal_watcher {
	pid_t pid; /* 0 if it could not be started */
	int fd; /* readable when it has something to report; else -1 */
};

/* `watched` must be blocked. */
struct signal_watcher signal_watcher_start(const sigset_t *watched);
/* Adds the signals that the watcher got since the last call. False if it does not answer. */
bool signal_watcher_ask(const struct signal_watcher *watcher, sigset_t *received);
void signal_watcher_release(struct signal_watcher *watcher);
