/*
 * Finds the file that a command names, as a shell does, and says why one did not start. It keeps
 * no state. Any thread.
 */
#pragma once

#include <stdint.h>

#include "base/error.h"

#define EXIT_CANNOT_EXECUTE 126
#define EXIT_NOT_FOUND 127
#define PRIVILEGED_PROGRAM "a set-uid, set-gid, capability-raising or unreadable program"

/*
 * Returns the path to execute, for free(), or NULL if `name` is in no folder of `search_path`
 * (NULL for the system's). A file that may not be executed counts only if no other is found.
 */
char *executable_find(const char *name, const char *search_path);
/* Replaces this process; text with no #! line runs under /bin/sh. Returns the errno if it fails. */
int executable_run(const char *path, char *const *argv);
/* For a program that another will load: the errno that executable_run() would likely give, or 0. */
int executable_check(const char *path);
/* Whether the kernel detaches all events when a child of pmt executes `path`. False for NULL. */
bool executable_is_privileged(const char *path);
/* Whether events that saw `seen_ns` of a command's CPU time have missed most of it. */
bool events_were_detached(uint64_t seen_ns, uint64_t used_ns);
/* As events_were_detached(), and the gap is longer than a normal exec and exit take. */
bool events_were_surely_detached(uint64_t seen_ns, uint64_t used_ns);
/* Sets `err` for an exec of `path` that failed with `cause`. Returns the status to exit with. */
int executable_error(const char *name, const char *path, int cause, struct error *err);
