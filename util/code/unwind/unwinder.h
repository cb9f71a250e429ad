/*
 * From a sample's user registers and its copy of the stack to a call chain. It borrows the tasks
 * and the DSOs, reads the DSOs' files when a stack first passes through them, and is for
 * the thread that uses those.
 */
#pragma once

#include "arch/registers.h"
#include "code/task/tasks.h"
#include "code/unwind/call_chain.h"

struct unwinder;

/* With ARCH_UNKNOWN, every user stack is cut. */
struct unwinder *unwinder_new(struct tasks *tasks, struct dsos *dsos, enum arch arch);
void unwinder_free(struct unwinder *unwinder);
DEFINE_OWNED(unwinder);
/* For samples of processes that run now: lets it read generated code from their memory. */
void unwinder_read_processes(struct unwinder *unwinder);

/*
 * The chain is valid until the next call. A sample without user registers, as of a kernel thread,
 * keeps the chain that it has. If the kernel also followed the user's frame pointers, that chain
 * serves past the end of the copy, and on other stacks. `trimmed` says that the recorder shortened
 * the copy.
 */
struct call_chain unwinder_unwind(struct unwinder *unwinder, const struct thread *thread,
				  const struct perf_event_attr *attr, const struct sample *sample,
				  bool trimmed);
