#include "unwind/unwinder.h"

#include "base/vector.h"
#include "task/address_space.h"
#include "unwind/frame.h"

/* To stay within a record's size, the kernel takes its other fields off the largest copies. */
#define SURE_COPY_BYTES (60 * 1024)

struct unwinder {
	struct tasks *tasks;
	struct modules *modules;
	const struct register_map *map;
	VECTOR(struct cfi *) cfi; /* by module id, or NULL until needed */
	size_t count;
	uint64_t ips[CALL_CHAIN_MAX];
};

/* One sample's progress. */
struct walk {
	struct unwinder *unwinder;
	const struct thread *thread;
	struct frame_state frame;
	struct cursor kernel_chain; /* of user addresses, by frame pointers */
	uint64_t first_fp;
	bool trimmed;
};

struct unwinder *unwinder_new(struct tasks *tasks, struct modules *modules, enum arch arch)
{
	struct unwinder *unwinder = xcalloc(1, sizeof(*unwinder));

	unwinder->tasks = tasks;
	unwinder->modules = modules;
	unwinder->map = arch_registers(arch);
	return unwinder;
}

void unwinder_free(struct unwinder *unwinder)
{
	if (!unwinder)
		return;
	vector_for_each(struct cfi *, cfi, &unwinder->cfi)
		cfi_free(*cfi);
	vector_release(&unwinder->cfi);
	free(unwinder);
}

/* Leaves room for a mark. */
static bool add(struct unwinder *unwinder, uint64_t ip)
{
	if (unwinder->count >= CALL_CHAIN_MAX - 1)
		return false;
	unwinder->ips[unwinder->count++] = ip;
	return true;
}

/* 0 if nothing is mapped at `ip`. */
static uint32_t module_at(const struct walk *walk, uint64_t ip)
{
	return tasks_locate(walk->unwinder->tasks, walk->thread, PERF_RECORD_MISC_USER, ip).module;
}

/* NULL if no code is mapped at `ip`, or if a chain would take it for a marker. */
static struct cfi *find_code(const struct walk *walk, uint64_t ip, uint64_t *file_offset)
{
	struct unwinder *unwinder = walk->unwinder;
	const struct region *region = address_space_find(walk->thread->space, ip);

	if (!region || region->is_data || ip < STACK_CUT_END || ip >= PERF_CONTEXT_MAX - 2)
		return NULL;
	while (unwinder->cfi.len <= region->module)
		vector_push(&unwinder->cfi, NULL);

	struct cfi **cfi = &unwinder->cfi.at[region->module];

	if (!*cfi)
		*cfi = cfi_new(modules_get(unwinder->modules, region->module), unwinder->map);
	*file_offset = ip - region->start + region->file_offset;
	return *cfi;
}

static const struct cfi_row *find_row(const struct walk *walk, uint64_t ip)
{
	uint64_t file_offset;
	struct cfi *cfi = find_code(walk, ip, &file_offset);

	return cfi ? cfi_find(cfi, file_offset) : NULL;
}

/*
 * Code without rules may have left the frame pointer alone. It then leads to the return address of
 * some function further out, which shows if that function has rules.
 */
static bool skips_a_caller(const struct walk *walk, const struct cfi_row *row, uint64_t ip)
{
	uint64_t file_offset;
	struct cfi *cfi = row->kind == CFI_ABSENT ? find_code(walk, ip, &file_offset) : NULL;

	return cfi && cfi_callee_has_rules(cfi, file_offset);
}

/*
 * Code without rules may not have linked a frame, and then its caller is only in lr. After a call
 * of its own lr points back into it, so an lr in another module is that of its caller.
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

	return module_at(walk, lr) != module_at(walk, frame->values[map->pc]) &&
	       (frame_step_by_pointer(&linked) != STEP_DONE || linked.values[map->pc] != lr);
}

static enum step step_out(struct walk *walk, const struct cfi_row *row)
{
	struct frame_state *frame = &walk->frame;

	switch (row->kind) {
	case CFI_RULES:
		return frame_step_by_rules(frame, row);
	case CFI_SIGRETURN:
		return frame_step_out_of_arm64_signal(frame);
	case CFI_STUB:
	case CFI_CLONE:
	case CFI_LINKED:
	case CFI_ABSENT:
		return is_unlinked_leaf(walk, row) ? frame_step_out_of_stub(frame) :
						     frame_step_by_pointer(frame);
	default:
		return STEP_FAILED;
	}
}

static bool links_frame(const struct cfi_row *row, const struct register_map *map)
{
	return row->kind == CFI_ABSENT || row->kind == CFI_LINKED ||
	       row_keeps_frame_pointer(row, map);
}

/*
 * Retraces the kernel's steps within the copy, to see if they came to the current frame. If so,
 * what is left of its chain starts with this frame's return address.
 */
static bool join_kernel_chain(struct walk *walk)
{
	const struct frame_state *frame = &walk->frame;
	uint64_t fp = walk->first_fp;

	cursor_u64(&walk->kernel_chain);
	while (walk->kernel_chain.left && fp != frame->values[frame->map->fp]) {
		if (frame_read(frame, fp, &fp) != STEP_DONE)
			return false;
		cursor_u64(&walk->kernel_chain);
	}
	return frame_knows(frame, frame->map->fp) && fp >= frame->values[frame->map->sp];
}

/* Past the copy, the kernel's chain is right for as long as each function links its frame. */
static enum stack_cut splice_kernel_chain(struct walk *walk, const struct cfi_row *row)
{
	const struct register_map *map = walk->frame.map;

	if (map->arch == ARCH_POWERPC || !join_kernel_chain(walk))
		return STACK_CUT_COPY;
	while (links_frame(row, map) && walk->kernel_chain.left) {
		uint64_t ip = cursor_u64(&walk->kernel_chain) & map->code_mask;

		row = skips_a_caller(walk, row, ip) ? NULL : find_row(walk, ip - 1);
		if (!row)
			break;
		if (!add(walk->unwinder, ip))
			return STACK_CUT_DEPTH;
		if (row->kind == CFI_OUTERMOST)
			return STACK_WHOLE;
	}
	return STACK_CUT_COPY;
}

static bool is_zero(const struct frame_state *frame, uint8_t index)
{
	return frame_knows(frame, index) && !frame->values[index];
}

static bool is_outermost(const struct frame_state *frame, const struct cfi_row *row)
{
	const struct register_map *map = frame->map;
	const uint8_t rax = 0;
	uint64_t back_chain;

	if (row->kind == CFI_OUTERMOST || (row->kind == CFI_CLONE && is_zero(frame, rax)))
		return true;
	if (frame->interrupted)
		return false;
	/* POWER's ABI gives a thread's first frame a null back chain, and clone has no rules. */
	if (map->arch == ARCH_POWERPC)
		return frame_read(frame, frame->values[map->sp], &back_chain) == STEP_DONE &&
		       !back_chain;
	return row->kind == CFI_LINKED && is_zero(frame, map->fp);
}

static enum stack_cut walk_frames(struct walk *walk)
{
	struct frame_state *frame = &walk->frame;
	const uint64_t *pc = &frame->values[frame->map->pc];
	const struct cfi_row *row = find_row(walk, *pc);

	if (!add(walk->unwinder, *pc))
		return STACK_CUT_DEPTH;
	while (row && !is_outermost(frame, row)) {
		bool by_rules = row->kind == CFI_RULES;
		enum step step = step_out(walk, row);

		if (step == STEP_PAST_COPY)
			return splice_kernel_chain(walk, row);
		if (step == STEP_FAILED || skips_a_caller(walk, row, *pc))
			return STACK_CUT_NO_RULE;
		/* Some runtimes and ABIs start a thread with a null return address. */
		if (!*pc && by_rules && !frame->interrupted)
			return STACK_WHOLE;
		row = find_row(walk, *pc - !frame->interrupted);
		/* Nothing calls a signal trampoline: a handler returns to its first instruction. */
		if (row && !add(walk->unwinder, *pc + (frame->interrupted || row->is_signal_frame)))
			return STACK_CUT_DEPTH;
	}
	return row ? STACK_WHOLE : STACK_CUT_NO_RULE;
}

static void load_registers(struct frame_state *frame, uint64_t mask, struct cursor registers)
{
	const struct register_map *map = frame->map;
	uint64_t by_number[64];

	for (uint64_t rest = mask; rest; rest &= rest - 1)
		by_number[__builtin_ctzll(rest)] = cursor_u64(&registers);
	for (uint8_t i = 0; i < map->count && !registers.failed; i++) {
		if (mask >> map->numbers[i].perf & 1)
			frame_set(frame, i, by_number[map->numbers[i].perf]);
	}
}

static enum stack_cut unwind_user(struct walk *walk, const struct perf_event_attr *attr,
				  const struct sample *sample)
{
	struct frame_state *frame = &walk->frame;
	const struct register_map *map = frame->map;
	bool in_kernel = walk->unwinder->count > 1;

	if (map)
		load_registers(frame, attr->sample_regs_user, sample->user_registers);
	if (!map || !frame_knows(frame, map->pc)) {
		if (!in_kernel)
			add(walk->unwinder, sample->ip);
		return STACK_CUT_NO_RULE;
	}
	if (sample->user_registers_abi != PERF_SAMPLE_REGS_ABI_64 || !frame_knows(frame, map->sp)) {
		add(walk->unwinder, frame->values[map->pc]);
		return STACK_CUT_NO_RULE;
	}
	/* Within exec, the registers are those of a program that is gone, and its stack with it. */
	if (in_kernel && !frame->stack.left && !walk->trimmed && attr->sample_stack_user &&
	    !module_at(walk, frame->values[map->pc])) {
		walk->unwinder->count--;
		return STACK_WHOLE;
	}
	frame->stack_address = frame->values[map->sp];
	walk->first_fp = frame->values[map->fp];
	return walk_frames(walk);
}

struct call_chain unwinder_unwind(struct unwinder *unwinder, const struct thread *thread,
				  const struct perf_event_attr *attr, const struct sample *sample,
				  bool trimmed)
{
	struct walk walk = {
		.unwinder = unwinder,
		.thread = thread,
		.frame = { .map = unwinder->map, .interrupted = true, .stack = sample->user_stack },
		.kernel_chain = sample->callchain,
		.trimmed = trimmed,
	};
	bool has_registers = sample->user_registers.left;
	enum stack_cut cut = STACK_WHOLE;

	unwinder->count = 0;
	while (walk.kernel_chain.left && cut == STACK_WHOLE) {
		uint64_t ip = cursor_u64(&walk.kernel_chain);

		if (ip == PERF_CONTEXT_USER && has_registers)
			break;
		cut = stack_cut_of(ip);
		if (cut == STACK_WHOLE && !add(unwinder, ip))
			cut = STACK_CUT_DEPTH;
	}
	if (has_registers && cut == STACK_WHOLE) {
		add(unwinder, PERF_CONTEXT_USER);
		cut = unwind_user(&walk, attr, sample);
	}
	if (cut == STACK_CUT_COPY && trimmed)
		cut = STACK_CUT_TRIMMED;
	else if (cut == STACK_CUT_COPY && has_registers &&
		 sample->user_stack.left < MIN(attr->sample_stack_user, SURE_COPY_BYTES))
		cut = STACK_CUT_PAGE;
	if (cut != STACK_WHOLE)
		unwinder->ips[unwinder->count++] = cut;
	return (struct call_chain){ unwinder->ips, unwinder->count, cut };
}
