/* Steps from frame to frame by unwind rows, and then by the kernel's frame-pointer chain. */
#include "code/unwind/walk.h"

#include "code/task/maps.h"

static inline __attribute__((always_inline)) struct code_location find_code(const struct walk *walk,
									    uint64_t ip)
{
	struct unwinder *unwinder = walk->unwinder;
	const struct map *map = maps_find(walk->thread->space, ip);

	/* A chain would take the lowest and the highest addresses for markers. */
	if (!map || map->is_data || ip < STACK_CUT_END || ip >= PERF_CONTEXT_MAX - 2)
		return (struct code_location){ NULL };
	while (unwinder->cfi.len <= map->dso)
		vector_push(&unwinder->cfi, NULL);

	struct cfi **cfi = &unwinder->cfi.at[map->dso];
	uint64_t bias = map->start - map->file_offset;

	if (!*cfi)
		*cfi = cfi_new(dsos_get(unwinder->dsos, map->dso), unwinder->map);
	return (struct code_location){ *cfi, ip - bias, bias };
}

struct code_location walk_find_code(const struct walk *walk, uint64_t ip)
{
	return find_code(walk, ip);
}

static inline const struct cfi_row *find_row(const struct walk *walk, uint64_t ip, bool is_return)
{
	struct code_location location = find_code(walk, ip - is_return);
	const struct cfi_row *row, *inferred;

	if (!location.cfi)
		return NULL;
	row = cfi_find(location.cfi, location.file_offset + is_return, is_return);
	if (row->kind != CFI_ABSENT || !walk->unwinder->generated || cfi_has_code(location.cfi))
		return row;
	inferred = generated_find(walk->unwinder->generated, walk->thread->pid, ip, is_return).row;
	return inferred ? inferred : row;
}

const struct cfi_row *walk_find_row(const struct walk *walk, uint64_t ip, bool is_return)
{
	return find_row(walk, ip, is_return);
}

/*
 * Retraces the kernel's steps within the copy, to see if they came to the current frame pointer.
 * If so, what is left of `chain` starts with the return address that lies beside it.
 */
static bool join_kernel_chain(const struct walk *walk, struct cursor *chain)
{
	const struct frame_state *frame = &walk->frame;
	uint64_t fp = walk->first_fp;

	while (chain->left && fp != frame->values[frame->map->fp]) {
		if (frame_read(frame, fp, &fp) != STEP_DONE)
			return false;
		cursor_u64(chain);
	}
	return frame_knows(frame, frame->map->fp);
}

/* Whether `ip`, which the frame pointer led to, is the next caller once this returns. */
static bool leads_to(struct walk *walk, const struct outer_frame *frame, uint64_t ip)
{
	const struct cfi_row *row = frame->row;

	if (row->kind == CFI_GO)
		return go_add_skipped(walk, frame, ip);
	return !frame->is_unlinked && !no_table_skips_caller(walk, row, ip) &&
	       (row->kind == CFI_ABSENT || row->kind == CFI_LINKED ||
		row_keeps_frame_pointer(row, walk->frame.map));
}

enum stack_cut walk_kernel_chain(struct walk *walk, struct outer_frame frame, bool until_go)
{
	const struct register_map *map = walk->frame.map;
	struct cursor chain = walk->kernel_chain;
	bool has_joined = map->arch != ARCH_POWERPC && join_kernel_chain(walk, &chain);
	bool may_skip = true;

	while (has_joined && chain.left) {
		uint64_t ip = cursor_u64(&chain) & map->code_mask;
		bool interrupted = frame.row->go_role == GO_INJECTED;
		const struct cfi_row *row = walk_find_row(walk, ip, !interrupted);

		if (!row && frame.row->go_role == GO_C_ENTRY && may_skip) {
			may_skip = false;
			continue;
		}
		if (!row || !leads_to(walk, &frame, ip))
			break;
		if (!walk_add(walk, ip + (interrupted || row->is_signal_frame)))
			return STACK_CUT_DEPTH;
		if (row->kind == CFI_OUTERMOST || (until_go && row->go_role == GO_SWITCH) ||
		    (row->go_role != GO_CLONE && go_is_outermost(walk, row)))
			return STACK_WHOLE;
		if (!chain.left && walk->kernel_chain_is_full && walk->has_left_stack)
			return STACK_CUT_DEPTH;
		frame = (struct outer_frame){ row, ip, interrupted };
	}
	return walk->has_left_stack ? STACK_CUT_SWITCH : STACK_CUT_COPY;
}

static enum stack_cut leave_copy(struct walk *walk, const struct cfi_row *row)
{
	const struct frame_state *frame = &walk->frame;
	const struct register_map *map = frame->map;
	bool is_unlinked = row->kind == CFI_GO ? go_is_unlinked(frame, row) :
						 frame->values[map->fp] < frame->values[map->sp] ||
							 !frame_may_be_linked(frame, row);

	return walk_kernel_chain(walk,
				 (struct outer_frame){ row, frame->values[map->pc],
						       frame->interrupted, is_unlinked },
				 false);
}

static bool is_zero(const struct frame_state *frame, uint8_t index)
{
	return frame_knows(frame, index) && !frame->values[index];
}

static bool is_outermost(struct walk *walk, const struct cfi_row *row)
{
	const struct frame_state *frame = &walk->frame;
	const struct register_map *map = frame->map;
	const uint8_t rax = 0;
	uint64_t back_chain;

	if (row->kind == CFI_RULES && map->arch != ARCH_POWERPC)
		return false;
	if (row->kind == CFI_OUTERMOST || (row->kind == CFI_CLONE && is_zero(frame, rax)))
		return true;
	if (row->kind == CFI_GO)
		return go_is_outermost(walk, row);
	if (frame->interrupted)
		return false;
	/* POWER's ABI gives a thread's first frame a null back chain, and clone has no rules. */
	if (map->arch == ARCH_POWERPC)
		return frame_read(frame, frame->values[map->sp], &back_chain) == STEP_DONE &&
		       !back_chain;
	return row->kind == CFI_LINKED && is_zero(frame, map->fp);
}

static enum step step_out(struct walk *walk, const struct cfi_row *row)
{
	if (row->kind == CFI_RULES) {
		walk->came_by_pointer = false;
		return frame_step_by_rules(&walk->frame, row);
	}
	switch (row->kind) {
	case CFI_GO:
		return go_step(walk, row);
	case CFI_SIGRETURN:
		return frame_step_out_of_signal(&walk->frame);
	case CFI_OUTERMOST:
	case CFI_UNREADABLE:
		return STEP_FAILED;
	default:
		return no_table_step(walk, row);
	}
}

/* After a signal frame: a handler on a stack of its own is not just below what it interrupted. */
static bool came_from_other_stack(const struct frame_state *frame, uint64_t handler_sp)
{
	const uint64_t largest_signal_frame = UINT64_C(16) * 1024;

	return frame->values[frame->map->sp] - handler_sp > largest_signal_frame;
}

enum stack_cut walk_frames(struct walk *walk)
{
	struct frame_state *frame = &walk->frame;
	const uint64_t *pc = &frame->values[frame->map->pc];
	const struct cfi_row *row = walk_find_row(walk, *pc, false);

	if (!walk_add(walk, *pc))
		return STACK_CUT_DEPTH;
	while (row && !is_outermost(walk, row)) {
		uint64_t sp = frame->values[frame->map->sp];
		enum step step = step_out(walk, row);

		if (step == STEP_PAST_COPY)
			return leave_copy(walk, row);
		if (step == STEP_FAILED)
			return row->go_role ? STACK_CUT_SWITCH : STACK_CUT_NO_RULE;
		/* Some runtimes and ABIs start a thread with a null return address. */
		if (!*pc && row->kind == CFI_RULES && !frame->interrupted)
			return STACK_WHOLE;
		if (row->is_signal_frame && came_from_other_stack(frame, sp))
			walk->has_left_stack = true;
		row = find_row(walk, *pc, !frame->interrupted);
		/* Nothing calls a signal trampoline: a handler returns to its first instruction. */
		if (row && !walk_add(walk, *pc + (frame->interrupted || row->is_signal_frame)))
			return STACK_CUT_DEPTH;
	}
	return row ? STACK_WHOLE : STACK_CUT_NO_RULE;
}
