/*
 * Unwinds Go code. Go runs a thread on three stacks: the goroutine's, the thread's own for the
 * runtime and for C, and one for signals. A sample copies only the one in use. Frame pointers lead
 * from one to the next, so the callers on the others come from the kernel's chain.
 */
#include "code/unwind/walk.h"

/* What a signal handler takes off the stack pointer to save lr, when it injects a call. */
#define ARM64_INJECTED_BYTES 16
#define POWER_INJECTED_BYTES 32
#define LOWEST_LINK_BYTES 32

/* Where the frame has saved its caller's frame pointer, if it has a size. */
static uint64_t frame_pointer_slot(const struct frame_state *frame, const struct cfi_row *row)
{
	const struct register_map *map = frame->map;

	return frame->values[map->sp] + (map->lr == NO_REGISTER ? row->go_frame_size : 0) - WORD;
}

bool go_is_unlinked(const struct frame_state *frame, const struct cfi_row *row)
{
	return row->go_role == GO_PLAIN && frame_knows(frame, frame->map->sp) &&
	       frame->values[frame->map->fp] != frame_pointer_slot(frame, row);
}

/* The function that the call before `ip` enters, as an offset in `cfi`, or else 0. */
static uint64_t direct_callee(const struct walk *walk, const struct cfi *cfi, uint64_t ip)
{
	struct code_location location = walk_find_code(walk, ip);
	struct decoded call = cfi_call_before(cfi, location.file_offset);

	return location.cfi == cfi && call.flow == FLOW_CALL ? call.target : 0;
}

/* Whether the x86 function was just called, or has not yet left the stack that it was called on. */
static bool has_caller_on_top(const struct walk *walk, const struct cfi_row *row)
{
	const struct frame_state *frame = &walk->frame;
	struct code_location location = walk_find_code(walk, frame->values[frame->map->pc]);
	uint64_t word, callee;

	if (!frame->interrupted || row->go_frame_size || frame->map->lr != NO_REGISTER ||
	    frame_read(frame, frame->values[frame->map->sp], &word) != STEP_DONE)
		return false;
	callee = direct_callee(walk, location.cfi, word);
	/* Most functions reach morestack through another, which jumps to it. */
	return callee && (row->go_role == GO_MORESTACK ||
			  callee == cfi_function_start(location.cfi, location.file_offset));
}

bool go_is_outermost(struct walk *walk, const struct cfi_row *row)
{
	walk->go_has_yielded |= row->go_role == GO_YIELD;
	if (row->go_role == GO_CLONE && walk->frame.map->lr == NO_REGISTER)
		return !has_caller_on_top(walk, row);
	return row->go_role == GO_MORESTACK && walk->go_has_yielded;
}

/* The caller of a function like systemstack, by the closure that it was given to run. */
static uint64_t parent_of_closure(const struct walk *walk, const struct cfi *cfi)
{
	const struct unwinder *unwinder = walk->unwinder;
	struct code_location location = walk_find_code(walk, unwinder->ips[unwinder->count - 2]);

	return location.cfi == cfi ? cfi_closure_parent(cfi, location.file_offset) : 0;
}

/*
 * Every function that makes calls links a frame, but for a few in assembly. So a frame pointer
 * skips at most one caller, which is the function that the call before `ip` entered.
 */
bool go_add_skipped(struct walk *walk, const struct outer_frame *frame, uint64_t ip)
{
	const struct cfi_row *row = frame->row;
	bool is_linked = row->go_frame_size && !frame->is_unlinked;
	bool switches = row->go_role == GO_SWITCH;

	if (row->go_role == GO_MORESTACK || (frame->is_unlinked && !frame->interrupted))
		return false;
	if (is_linked && !switches && !frame->interrupted)
		return true;

	struct code_location location = walk_find_code(walk, frame->pc - !frame->interrupted);
	uint64_t function = cfi_function_start(location.cfi, location.file_offset);
	uint64_t entered = direct_callee(walk, location.cfi, ip), call;

	if (is_linked && (!entered || entered == function))
		return true;
	call = cfi_find_call(location.cfi, entered, function);
	if (!call && !is_linked && switches)
		call = cfi_find_call(location.cfi, parent_of_closure(walk, location.cfi), function);
	if (!call && is_linked)
		return !switches;
	return walk_add(walk, call ? call + location.bias : STACK_GAP);
}

/*
 * Go links frames just below the stack pointer: every frame on arm64, and a temporary one around
 * calls of duffzero and duffcopy. The copy lacks those links, but they lead to the next frame.
 */
static void pass_links_below_copy(struct walk *walk, const struct cfi_row *row)
{
	struct frame_state *frame = &walk->frame;
	uint64_t *fp = &frame->values[frame->map->fp], slot = frame_pointer_slot(frame, row);

	do {
		if (walk->go_awaits_link && row->go_frame_size) {
			*fp = walk->first_fp = slot;
			walk->go_awaits_link = false;
		}
		if (walk->go_awaits_link || *fp != walk->first_fp ||
		    frame->stack_address - *fp - 1 >= LOWEST_LINK_BYTES)
			return;
		cursor_u64(&walk->kernel_chain);
		walk->go_awaits_link = true;
	} while (*fp != slot);
}

static void restore_frame_pointer(struct walk *walk, const struct cfi_row *row)
{
	struct frame_state *frame = &walk->frame;
	uint64_t slot = frame_pointer_slot(frame, row), fp;

	if (frame->map->arch == ARCH_POWERPC)
		return;
	pass_links_below_copy(walk, row);
	/* In a prologue or an epilogue, the register is the caller's and the slot may not be. */
	if (row->go_frame_size && (!frame->interrupted || frame->values[frame->map->fp] == slot) &&
	    frame_read(frame, slot, &fp) == STEP_DONE)
		frame_set(frame, frame->map->fp, fp);
}

static enum step step_by_size(struct walk *walk, const struct cfi_row *row)
{
	struct frame_state *frame = &walk->frame;
	const struct register_map *map = frame->map;
	bool has_lr = map->lr != NO_REGISTER, injected = row->go_role == GO_INJECTED;

	if (!frame_knows(frame, map->sp))
		frame_set(frame, map->sp, frame->values[map->fp] + WORD);

	uint64_t sp = frame->values[map->sp], cfa = sp + row->go_frame_size + (has_lr ? 0 : WORD);
	uint64_t return_address, lr = 0;

	if (has_lr && !row->go_frame_size) {
		if (!frame_knows(frame, map->lr))
			return STEP_FAILED;
		return_address = frame->values[map->lr];
	} else if (frame_read(frame, has_lr ? sp : cfa - WORD, &return_address) != STEP_DONE) {
		return STEP_PAST_COPY;
	}
	if (has_lr && injected && frame_read(frame, cfa, &lr) != STEP_DONE)
		return STEP_PAST_COPY;
	restore_frame_pointer(walk, row);
	walk->go_callee_sp = frame->interrupted ? 0 : sp;
	/* Go's functions preserve no other register. */
	frame->known &= UINT64_C(1) << map->fp;
	if (has_lr && injected) {
		frame_set(frame, map->lr, lr);
		cfa += map->arch == ARCH_ARM64 ? ARM64_INJECTED_BYTES : POWER_INJECTED_BYTES;
	}
	frame_set(frame, map->sp, cfa);
	frame_enter_caller(frame, return_address, injected);
	return STEP_DONE;
}

/* The function leaves the frame pointer as it was on the stack that it came from. */
static enum step step_out_of_switch(struct walk *walk, const struct cfi_row *row)
{
	struct frame_state *frame = &walk->frame, caller = *frame;
	const struct register_map *map = frame->map;
	struct outer_frame left = { row, frame->values[map->pc], frame->interrupted };

	if (map->arch == ARCH_POWERPC)
		return STEP_FAILED;
	if (frame_step_by_pointer(&caller) != STEP_DONE) {
		walk->has_left_stack = true;
		return STEP_PAST_COPY;
	}
	if (!go_add_skipped(walk, &left, caller.values[map->pc]))
		return STEP_FAILED;
	*frame = caller;
	return STEP_DONE;
}

/* Whether these words are newstack's copy of `morebuf`, of which only three fields are set. */
static bool read_morebuf(const struct walk *walk, uint64_t address, uint64_t *sp, uint64_t *pc)
{
	enum { SP, PC, G, FIELDS = 6 };
	uint64_t words[FIELDS];

	for (size_t i = 0; i < FIELDS; i++) {
		if (frame_read(&walk->frame, address + i * WORD, &words[i]) != STEP_DONE ||
		    !words[i] != (i > G))
			return false;
	}
	*sp = words[SP];
	*pc = words[PC];
	return words[SP] % WORD == 0 && words[G] % WORD == 0 && walk_find_code(walk, *pc).cfi &&
	       !walk_find_code(walk, words[SP]).cfi && !walk_find_code(walk, words[G]).cfi;
}

/*
 * The function that needs more stack has no frame yet, and newer runtimes clear the frame pointer.
 * But newstack, which morestack calls, keeps the pc and sp of that function's caller in a variable.
 */
static enum step step_out_of_morestack(struct walk *walk)
{
	struct frame_state *frame = &walk->frame;
	const struct register_map *map = frame->map;
	struct code_location location = walk_find_code(walk, frame->values[map->pc] - 1);
	uint64_t sp = 0, pc = 0, other_sp, other_pc;

	for (uint64_t at = walk->go_callee_sp; at && at < frame->values[map->sp]; at += WORD) {
		if (!read_morebuf(walk, at, &other_sp, &other_pc))
			continue;
		if (pc && (other_pc != pc || other_sp != sp))
			return STEP_FAILED;
		sp = other_sp;
		pc = other_pc;
	}
	if (!pc || frame->interrupted)
		return STEP_FAILED;

	uint64_t function = direct_callee(walk, location.cfi, pc);

	walk_add(walk, function ? function + location.bias + 1 : STACK_GAP);
	walk->has_left_stack = true;
	frame_set(frame, map->sp, sp);
	frame_enter_caller(frame, pc, false);
	return STEP_DONE;
}

/*
 * On the goroutine's stack, cgocallback seems to be called from where the goroutine left for C. The
 * frames of C lie on the thread's stack, where only the frame pointer leads.
 */
static enum step step_out_of_callback(struct walk *walk, const struct cfi_row *row)
{
	struct frame_state *frame = &walk->frame, callback = *frame;
	const struct register_map *map = frame->map;
	enum step step = step_by_size(walk, row);
	struct frame_state goroutine = *frame;
	const struct cfi_row *left = walk_find_row(walk, frame->values[map->pc], false);

	if (step != STEP_DONE || !left ||
	    (left->go_role != GO_LEFT_STACK && left->kind != CFI_OUTERMOST))
		return step;
	*frame = callback;
	/* A thread that C started has borrowed a goroutine, which has no callers of its own. */
	if (left->kind == CFI_OUTERMOST) {
		walk->has_left_stack = true;
		return STEP_PAST_COPY;
	}

	size_t count = walk->unwinder->count;

	if (walk_kernel_chain(
		    walk, (struct outer_frame){ row, frame->values[map->pc], frame->interrupted },
		    true))
		walk_add(walk, STACK_GAP);
	*frame = goroutine;
	step = step_by_size(walk, left);
	if (step != STEP_DONE) {
		walk->unwinder->count = count;
		*frame = callback;
	}
	return step;
}

enum step go_step(struct walk *walk, const struct cfi_row *row)
{
	switch (row->go_role) {
	case GO_SWITCH:
	case GO_CLONE:
		return has_caller_on_top(walk, row) ? step_by_size(walk, row) :
						      step_out_of_switch(walk, row);
	case GO_MORESTACK:
		return has_caller_on_top(walk, row) ? step_by_size(walk, row) :
						      step_out_of_morestack(walk);
	case GO_CALLBACK:
		return step_out_of_callback(walk, row);
	default:
		return step_by_size(walk, row);
	}
}
