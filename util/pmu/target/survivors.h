/* The tasks that a command has left running, and how to say so. For the main thread. */
#pragma once

#include "base/notes.h"

#define SURVIVORS_HINT "have the command wait for them, as a shell does with 'wait'"

/* It starts as { 0 }. */
struct survivors {
	size_t count; /* of tasks, without those that are exiting */
	const char *doubt; /* such as "about ", if the count is not certain; or NULL */
	size_t exiting;
	bool any_runnable;
	struct strings names; /* of their processes, each once */
	struct arena arena;
};

/* Adds a process's threads. Returns false if all are exiting and none is runnable. */
bool survivors_add_process(struct survivors *survivors, uint32_t pid);
/* Appends such as "2 tasks (cat and sleep) were still running when the command ended". */
void survivors_describe(const struct survivors *survivors, struct strbuf *out);
void survivors_release(struct survivors *survivors);
