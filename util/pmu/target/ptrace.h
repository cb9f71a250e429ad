/*
 * Holds each new task of a command with ptrace, before its first instruction, until a hook has
 * run. Signals and job control pass through. pmt's exit lets go of the tasks that are left. For the
 * main thread.
 */
#pragma once

#include <sys/types.h>

#include "base/error.h"
#include "base/hashmap.h"

struct new_task_hook {
	void (*call)(void *context, uint32_t tid); /* or NULL */
	void *context;
};

/* It starts as { 0 }. */
struct tracer {
	pid_t command; /* 0 unless it is traced */
	struct new_task_hook hook;
	struct hashmap started; /* the live tasks for which the hook has run */
};

/* `command` is a child that has yet to start any task. */
bool tracer_seize(struct tracer *tracer, pid_t command, struct error *err);
/*
 * Lets every stopped task go on. Returns true once the command has exited, and leaves it to be
 * waited for. `options` is WNOHANG, or 0 to go on until then.
 */
bool tracer_serve(struct tracer *tracer, int options);
void tracer_release(struct tracer *tracer);
