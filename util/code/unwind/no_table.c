/*
 * Unwinds code that has no unwind table: assembly, programs built without tables, and generated
 * code. Its instructions mostly show where the return address is. Where they do not, or cannot be
 * read, the frame pointer is followed unless there is a sign that it is still that of a caller.
 */
#include "code/unwind/walk.h"

/* How far a return address is looked for above the stack pointer. */
#define MOST_PUSHED_WORDS 16
/* How far an interpreter may have extended the frame of its caller. */
#define MOST_EXTENSION_BYTES 4096

/*
 * False only if `ip` cannot be a return address. In generated code any can: the JVM's interpreter
 * pushes one and jumps.
 */
static bool may_be_return_address(const struct walk *walk, uint64_t ip)
{
	struct code_location location = walk_find_code(walk, ip - 1);

	return location.cfi &&
	       (!cfi_has_code(location.cfi) ||
		cfi_call_before(location.cfi, location.file_offset + 1).flow != FLOW_STOP ||
		walk_find_row(walk, ip, true)->is_signal_frame);
}

static enum step step_by_inferred_rules(struct walk *walk, const struct cfi_row *row)
{
	struct frame_state caller = walk->frame;
	enum step step = frame_step_by_rules(&caller, row);

	if (step != STEP_DONE)
		return step;
	if (!may_be_return_address(walk, caller.values[caller.map->pc]))
		return STEP_FAILED;
	walk->frame = caller;
	walk->came_by_pointer = false;
	return STEP_DONE;
}

/* 0 if nothing is mapped at `ip`. */
static uint32_t dso_at(const struct walk *walk, uint64_t ip)
{
	return thread_find_map(walk->unwinder->tasks, walk->thread, PERF_RECORD_MISC_USER, ip).dso;
}

/*
 * Code without rules may not have linked a frame, and then its caller is only in lr. After a call
 * of its own lr points back into it, so an lr in another DSO, or in code with a table, is that
 * of its caller.
 */
static bool is_unlinked_leaf(const struct walk *walk, const struct cfi_row *row)
{
	const struct frame_state *frame = &walk->frame;
	const struct register_map *map = frame->map;

	if (!frame->interrupted)
		return false;
	if (row->kind == CFI_STUB || row->kind == CFI_CLONE)
		return true;
	if (!frame_knows(frame, map->lr))
		return false;

	struct frame_state linked = *frame;
	uint64_t lr = frame->values[map->lr] & map->code_mask;
	const struct cfi_row *caller = walk_find_row(walk, lr, true);

	return (dso_at(walk, lr) != dso_at(walk, frame->values[map->pc]) ||
		(map->arch == ARCH_ARM64 && caller && caller->kind == CFI_RULES)) &&
	       (frame_step_by_pointer(&linked) != STEP_DONE || linked.values[map->pc] != lr);
}

bool no_table_skips_caller(const struct walk *walk, const struct cfi_row *row, uint64_t ip)
{
	if (row->kind != CFI_ABSENT && row->kind != CFI_INFERRED)
		return false;

	struct code_location location = walk_find_code(walk, ip);

	return location.cfi && cfi_callee_has_rules(location.cfi, location.file_offset);
}

/* Whether `word` may be the return address of a call of the frame's code. */
static bool may_be_caller(const struct walk *walk, uint64_t word, bool is_on_top)
{
	struct code_location location = walk_find_code(walk, word);
	struct generated *generated = walk->unwinder->generated;

	/* Further up, the frames of generated code are full of addresses of earlier calls. */
	if (!location.cfi || !cfi_has_code(location.cfi))
		return location.cfi && is_on_top &&
		       (!generated ||
			generated_find(generated, walk->thread->pid, word, true).may_follow_call);

	struct decoded call = cfi_call_before(location.cfi, location.file_offset);

	if (call.flow == FLOW_STOP ||
	    (call.flow == FLOW_CALL && cfi_is_described(location.cfi, call.target)))
		return false;

	enum cfi_kind kind = cfi_find(location.cfi, location.file_offset, true)->kind;

	return is_on_top || kind == CFI_RULES || kind == CFI_INFERRED || kind == CFI_ABSENT;
}

/*
 * If x86 code has not linked a frame, its return address lies below the frame pointer. Returns
 * where a word lies that could be it, or else 0.
 */
static uint64_t find_possible_caller(const struct walk *walk, uint64_t *word)
{
	const struct frame_state *frame = &walk->frame;
	uint64_t sp = frame->values[frame->map->sp];
	uint64_t end = MIN(frame->values[frame->map->fp], sp + MOST_PUSHED_WORDS * WORD);

	for (uint64_t at = sp; at < end && frame_read(frame, at, word) == STEP_DONE; at += WORD) {
		if (may_be_caller(walk, *word, at == sp && frame->interrupted))
			return at;
	}
	return 0;
}

/* Whether `ip` is in the function that the call before `outer_ip` entered. */
static bool is_in_callee(const struct walk *walk, uint64_t ip, uint64_t outer_ip)
{
	struct code_location inner = walk_find_code(walk, ip),
			     outer = walk_find_code(walk, outer_ip);

	return inner.cfi == outer.cfi && cfi_callee_has_rules(outer.cfi, outer.file_offset) &&
	       cfi_call_before(outer.cfi, outer.file_offset).target ==
		       cfi_function_start(inner.cfi, inner.file_offset - 1);
}

static enum step step_by_pointer(struct walk *walk, const struct cfi_row *row)
{
	struct frame_state *frame = &walk->frame, linked = *frame;
	const struct register_map *map = frame->map;
	enum step step = frame_step_by_pointer(&linked);
	uint64_t word = 0, slot = 0;

	if (step != STEP_FAILED && map->lr == NO_REGISTER && row->kind != CFI_LINKED)
		slot = find_possible_caller(walk, &word);
	if (slot) {
		/*
		 * The word may be left over from an earlier call. Use it only if the frame pointer
		 * skips a caller.
		 */
		if (step != STEP_DONE || !is_in_callee(walk, word, linked.values[map->pc]))
			return STEP_FAILED;
		frame->known = UINT64_C(1) << map->fp;
		frame_set(frame, map->sp, slot + WORD);
		frame_enter_caller(frame, word, false);
		return STEP_DONE;
	}
	if (step != STEP_DONE)
		return step;
	if (no_table_skips_caller(walk, row, linked.values[map->pc]))
		return STEP_FAILED;
	*frame = linked;
	walk->came_by_pointer = true;
	return STEP_DONE;
}

/*
 * A frame pointer gives the caller's stack pointer only if the callee put nothing above its link.
 * The JVM's interpreter puts its locals there, and keeps that stack pointer just below the link.
 */
static bool find_stack_pointer(struct walk *walk, const struct cfi_row *row)
{
	struct frame_state *frame = &walk->frame;
	const struct register_map *map = frame->map;
	uint64_t sp = frame->values[map->sp], kept;

	if (!walk->came_by_pointer || frame->interrupted || row->cfa.source != map->sp ||
	    !row_keeps_frame_pointer(row, map) || frame_may_be_linked(frame, row))
		return true;
	if (cfi_has_code(walk_find_code(walk, frame->values[map->pc] - 1).cfi) ||
	    frame_read(frame, sp - 3 * WORD, &kept) != STEP_DONE ||
	    kept - sp > MOST_EXTENSION_BYTES)
		return false;
	frame->values[map->sp] = kept;
	return true;
}

enum step no_table_step(struct walk *walk, const struct cfi_row *row)
{
	if (row->kind == CFI_INFERRED && find_stack_pointer(walk, row)) {
		enum step step = step_by_inferred_rules(walk, row);

		if (step != STEP_FAILED)
			return step;
	}
	return is_unlinked_leaf(walk, row) ? frame_step_out_of_stub(&walk->frame) :
					     step_by_pointer(walk, row);
}
