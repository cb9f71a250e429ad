/*
 * Learns when all attached tasks have exited, on kernels with or without pidfd. A mapped perf
 * descriptor hangs up when its thread exits, and one living thread at a time is enough to watch.
 * It starts as { .fd = -1 }. For the main thread.
 */
#pragma once

#include "pmu/target/attach.h"

struct exit_watch {
	int fd; /* to poll, or -1 */
	void *page;
	uint64_t due_ns; /* when to renew it even if `fd` is silent, or NO_DEADLINE */
};

/* Moves to a thread that still runs. Returns false if none does. */
bool exit_watch_renew(struct exit_watch *watch, struct attachment *attachment);
void exit_watch_release(struct exit_watch *watch);
