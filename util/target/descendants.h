/*
 * What a command has left running. An inherited event tells for certain whether there is any such
 * task, and only then is /proc searched for them. To adopt the orphans would be simpler, but would
 * change what getppid() tells them; to record each fork takes an event for each CPU, which every
 * new task would have to copy. For the main thread.
 */
#pragma once

#include <sys/types.h>

#include "target/survivors.h"

struct descendants;

/* `command` must be held before its exec. Returns NULL, with errno, on failure. */
struct descendants *descendants_new(pid_t command);
void descendants_free(struct descendants *descendants);
DEFINE_OWNED(descendants);

/* Once the command has ended: whether every task has exited, or does within the time. */
bool descendants_await(const struct descendants *descendants, int timeout_ms);
/* Once the command has ended: replaces `survivors`. */
void descendants_list(struct descendants *descendants, struct survivors *survivors);
