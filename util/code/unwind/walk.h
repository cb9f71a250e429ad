/* The state of unwinding one sample, from its innermost frame outward, and the steps for that. */
#pragma once

#include "base/vector.h"
#include "code/task/tasks.h"
#include "code/unwind/call_chain.h"
#include "code/unwind/frame.h"
#include "code/unwind/generated.h"

/* What lasts from one walk to the next: the rules read so far, and the buffer of the chain. */
struct unwinder {
	struct tasks *tasks;
	struct dsos *dsos;
	const struct register_map *map;
	VECTOR(struct cfi *) cfi; /* by DSO id, or NULL until needed */
	struct generated *generated; /* NULL unless the processes run now */
	size_t count;
	uint64_t ips[CALL_CHAIN_MAX];
};

struct walk {
	struct unwinder *unwinder;
	const struct thread *thread;
	struct frame_state frame;
	struct cursor kernel_chain; /* the return addresses that frame pointers led it to */
	uint64_t first_fp; /* where that chain starts */
	bool kernel_chain_is_full; /* it ends at the kernel's limit */
	bool has_left_stack; /* the frame is on another stack than the one that was copied */
	bool came_by_pointer; /* so the stack pointer may be off by the callee's arguments */
	uint64_t go_callee_sp; /* of the last Go frame, unless that was interrupted */
	bool go_has_yielded; /* the goroutine may already run on another thread */
	bool go_awaits_link; /* `first_fp` is that of the next frame that has one */
};

/* An address of the process, in its DSO. */
struct code_location {
	struct cfi *cfi; /* NULL if no code is mapped there */
	uint64_t file_offset;
	uint64_t bias; /* the address, less the offset */
};

/* A frame beyond the copy, of which nothing is known but its address. */
struct outer_frame {
	const struct cfi_row *row;
	uint64_t pc;
	bool interrupted;
	bool is_unlinked; /* the frame pointer is known to be its caller's */
};

/* Leaves room for a mark. */
static inline bool walk_add(struct walk *walk, uint64_t ip)
{
	struct unwinder *unwinder = walk->unwinder;

	if (unwinder->count >= CALL_CHAIN_MAX - 1)
		return false;
	unwinder->ips[unwinder->count++] = ip;
	return true;
}

/* walk.c */
struct code_location walk_find_code(const struct walk *walk, uint64_t ip);
/* NULL if no code is mapped at `ip`. */
const struct cfi_row *walk_find_row(const struct walk *walk, uint64_t ip, bool is_return);
/* Adds the frame and all its callers. */
enum stack_cut walk_frames(struct walk *walk);
/*
 * Adds the callers of `frame` from the kernel's chain, which is right for as long as each function
 * links its frame. With `until_go`, it ends as whole at the Go function that called C.
 */
enum stack_cut walk_kernel_chain(struct walk *walk, struct outer_frame frame, bool until_go);

/* no_table.c: for code that no table describes. Like all steps, these add no address. */
enum step no_table_step(struct walk *walk, const struct cfi_row *row);
/* Whether a frame pointer that led from code with this row to `ip` is of a function further out. */
bool no_table_skips_caller(const struct walk *walk, const struct cfi_row *row, uint64_t ip);

/* go.c. Its step may add callers that lie between the frame and the one that it comes to. */
enum step go_step(struct walk *walk, const struct cfi_row *row);
/* Call for each frame in turn. */
bool go_is_outermost(struct walk *walk, const struct cfi_row *row);
bool go_is_unlinked(const struct frame_state *frame, const struct cfi_row *row);
/* Adds the caller that a frame pointer skipped on its way to `ip`. False if `ip` is no caller. */
bool go_add_skipped(struct walk *walk, const struct outer_frame *frame, uint64_t ip);

/* precise.c: for samples whose address is older than their registers. */
/* Gives the frame the address that belongs to its other registers. False if there is none. */
bool precise_choose_pc(struct walk *walk, uint64_t interrupted_ip);
/* Makes the chain that of `ip`, from the one of the interrupt, whose user part is at `first`. */
void precise_fit_chain(struct walk *walk, uint64_t ip, size_t first);
