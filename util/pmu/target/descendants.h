/*
 * What a command has left running. An inherited event tells for certain whether there is any such
 * task, and only then is /proc searched for them. To adopt the orphans would be simpler, but would
 * change what getppid() tells them; to record each fork takes an event for each CPU, which every
 * new task would have to copy. For the main thread.
 */
#pragma once

#include <sys/types.h>

#include "pmu/target/survivors.h"

struct descendants;

/*
 * `command` must be held before its exec. Borrows `event_fd`, an inherited event of the command's
 * that has a ring, or opens one if that is -1. Returns NULL, with errno, on failure.
 */
struct descendants *descendants_new(pid_t command, int event_fd);
void descendants_free(struct descendants *descendants);
DEFINE_OWNED(descendants);

/* Once the command has ended: whether every task has exited, or does within the time. */
bool descendants_await(struct descendants *descendants, int timeout_ms);
/* The errno of a poll() that failed in descendants_await(), which then returned true; or 0. */
int descendants_failure(const struct descendants *descendants);
/* Once the command has ended: replaces `survivors`. */
void descendants_list(struct descendants *descendants, struct survivors *survivors);
