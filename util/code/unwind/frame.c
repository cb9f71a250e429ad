/* Applies an unwind row to a frame's registers, which gives those of its caller. */
#include "code/unwind/frame.h"

/* A frame pointer further than this above the stack pointer is some other value. */
#define FRAME_SIZE_MAX (UINT64_C(1) << 20)
/* In POWER's ABI a function saves its return address in its caller's frame. */
#define POWER_SAVED_LR (2 * WORD)
/* Where x0 to x30, sp and pc lie in arm64's struct rt_sigframe. */
#define ARM64_SIGNAL_REGISTERS 312
/* Where the registers lie in x86-64's struct ucontext. */
#define X86_SIGNAL_REGISTERS 40

static inline enum step locate(const struct frame_state *frame, const struct cfi_rule *rule,
			       const uint64_t *cfa, uint64_t *value)
{
	if (rule->from == CFI_FROM_CFA && cfa)
		*value = *cfa + (uint64_t)rule->offset;
	else if (rule->from == CFI_FROM_REGISTER && frame_knows(frame, rule->source))
		*value = frame->values[rule->source] + (uint64_t)rule->offset;
	else if (rule->from == CFI_FROM_EXPRESSION)
		return expression_evaluate(frame, rule, cfa, value);
	else
		return STEP_FAILED;
	return STEP_DONE;
}

static inline enum step recover(const struct frame_state *frame, const struct cfi_rule *rule,
				uint64_t cfa, uint64_t *value)
{
	enum step step = locate(frame, rule, &cfa, value);

	return step == STEP_DONE && rule->in_memory ? frame_read(frame, *value, value) : step;
}

static bool is_in_frame(const struct cfi_rule *rule)
{
	return rule->from == CFI_FROM_CFA && rule->in_memory;
}

/* The rule for a frame pointer that is saved just below the return address, or NULL. */
static const struct cfi_rule *frame_record(const struct cfi_row *row,
					   const struct register_map *map)
{
	for (size_t i = 0; i < row->saved_count; i++) {
		const struct cfi_rule *rule = &row->saved[i];

		if (rule->target == map->fp && is_in_frame(rule) &&
		    is_in_frame(&row->return_address) &&
		    (uint64_t)rule->offset + WORD == (uint64_t)row->return_address.offset)
			return rule;
	}
	return NULL;
}

/*
 * On arm64 the CFA follows the stack pointer even in a function that links its frame, and so may
 * one that is inferred from an epilogue.
 */
bool row_keeps_frame_pointer(const struct cfi_row *row, const struct register_map *map)
{
	return frame_record(row, map) &&
	       (map->arch == ARCH_ARM64 || row->kind == CFI_INFERRED ||
		(row->cfa.from == CFI_FROM_REGISTER && row->cfa.source == map->fp));
}

bool frame_may_be_linked(const struct frame_state *frame, const struct cfi_row *row)
{
	const struct cfi_rule *record = frame_record(row, frame->map);
	uint64_t cfa;

	return !record || locate(frame, &row->cfa, NULL, &cfa) != STEP_DONE ||
	       cfa + (uint64_t)record->offset == frame->values[frame->map->fp];
}

static enum step find_cfa(const struct frame_state *frame, const struct cfi_row *row, uint64_t *cfa)
{
	const struct register_map *map = frame->map;

	/*
	 * POWER saves registers below the stack pointer, out of the copy; the back chain is safer.
	 */
	if (map->arch == ARCH_POWERPC && row->cfa.from == CFI_FROM_REGISTER &&
	    row->cfa.source != map->sp && !frame->interrupted)
		return frame_read(frame, frame->values[map->sp], cfa);
	if (!frame_knows(frame, map->sp) && frame_knows(frame, map->fp) && frame_record(row, map)) {
		*cfa = frame->values[map->fp] - (uint64_t)frame_record(row, map)->offset;
		return STEP_DONE;
	}
	return locate(frame, &row->cfa, NULL, cfa);
}

void frame_enter_caller(struct frame_state *frame, uint64_t return_address, bool interrupted)
{
	const struct register_map *map = frame->map;

	frame_set(frame, map->pc, return_address & map->code_mask);
	frame->interrupted = interrupted;
	if (!interrupted && map->lr != NO_REGISTER)
		frame->known &= ~(UINT64_C(1) << map->lr);
}

/* Only a leaf may use no stack, or on POWER a function that calls the vdso. */
static bool is_stuck(const struct frame_state *frame, uint64_t cfa, uint64_t return_address)
{
	const struct register_map *map = frame->map;

	return cfa == frame->values[map->sp] && !frame->interrupted &&
	       (map->arch != ARCH_POWERPC || return_address == frame->values[map->pc]);
}

enum step frame_step_by_rules(struct frame_state *frame, const struct cfi_row *row)
{
	uint64_t cfa, return_address, values[REGISTERS_MAX], found = 0, lost = 0;
	enum step step = find_cfa(frame, row, &cfa);

	if (step != STEP_DONE)
		return step;
	/* Stacks grow down, but a handler may run on a stack of its own. */
	if (!row->is_signal_frame && cfa < frame->values[frame->map->sp])
		return STEP_FAILED;
	step = recover(frame, &row->return_address, cfa, &return_address);
	if (step != STEP_DONE)
		return step;
	if (!row->is_signal_frame && is_stuck(frame, cfa, return_address))
		return STEP_FAILED;
	for (size_t i = 0; i < row->saved_count; i++) {
		const struct cfi_rule *rule = &row->saved[i];

		/* An epilogue's rules still point at the slots of the registers that it popped. */
		step = recover(frame, rule, cfa, &values[i]);
		if (step == STEP_DONE)
			found |= UINT64_C(1) << i;
		else if (step == STEP_FAILED || values[i] >= frame->stack_address)
			lost |= UINT64_C(1) << rule->target;
	}
	frame_set(frame, frame->map->sp, cfa);
	for (size_t i = 0; i < row->saved_count; i++) {
		if (found >> i & 1)
			frame_set(frame, row->saved[i].target, values[i]);
	}
	frame->known &= ~lost;
	frame_enter_caller(frame, return_address, row->is_signal_frame);
	return STEP_DONE;
}

static enum step follow_back_chain(struct frame_state *frame)
{
	const struct register_map *map = frame->map;
	uint64_t sp, return_address;

	if (frame_read(frame, frame->values[map->sp], &sp) != STEP_DONE)
		return STEP_PAST_COPY;
	if (sp <= frame->values[map->sp] || sp % WORD)
		return STEP_FAILED;
	if (frame_read(frame, sp + POWER_SAVED_LR, &return_address) != STEP_DONE)
		return STEP_PAST_COPY;
	frame->known = 0;
	frame_set(frame, map->sp, sp);
	frame_enter_caller(frame, return_address, false);
	return STEP_DONE;
}

enum step frame_step_by_pointer(struct frame_state *frame)
{
	const struct register_map *map = frame->map;
	uint64_t fp = frame->values[map->fp], sp = frame->values[map->sp];
	uint64_t next_fp, return_address;

	if (!frame_knows(frame, map->fp) || fp < sp || fp - sp > FRAME_SIZE_MAX || fp % WORD)
		return STEP_FAILED;
	if (map->arch == ARCH_POWERPC)
		return follow_back_chain(frame);
	if (frame_read(frame, fp, &next_fp) != STEP_DONE ||
	    frame_read(frame, fp + WORD, &return_address) != STEP_DONE)
		return STEP_PAST_COPY;
	/* On arm64 the pair may lie anywhere in the frame, so this is only a lower bound. */
	frame->values[map->sp] = fp + 2 * WORD;
	frame->known = map->arch == ARCH_ARM64 ? 0 : UINT64_C(1) << map->sp;
	frame_set(frame, map->fp, next_fp);
	frame_enter_caller(frame, return_address, false);
	return STEP_DONE;
}

enum step frame_step_out_of_stub(struct frame_state *frame)
{
	const struct register_map *map = frame->map;
	uint64_t return_address;

	if (map->lr == NO_REGISTER) {
		if (frame_read(frame, frame->values[map->sp], &return_address) != STEP_DONE)
			return STEP_PAST_COPY;
		frame->values[map->sp] += WORD;
	} else if (frame_knows(frame, map->lr)) {
		return_address = frame->values[map->lr];
	} else {
		return STEP_FAILED;
	}
	frame_enter_caller(frame, return_address, false);
	return STEP_DONE;
}

enum step frame_step_out_of_signal(struct frame_state *frame)
{
	/* For each register of the map, its position in x86-64's struct sigcontext. */
	static const uint8_t x86_positions[REGISTERS_MAX] = { 13, 12, 14, 11, 9, 8, 10, 15, 0,
							      1,  2,  3,  4,  5, 6, 7,	16 };
	const struct register_map *map = frame->map;
	bool is_x86 = map->arch == ARCH_X86_64;
	uint64_t start = frame->values[map->sp] +
			 (is_x86 ? X86_SIGNAL_REGISTERS : ARM64_SIGNAL_REGISTERS);
	uint64_t values[REGISTERS_MAX] = { 0 };

	if (!frame_knows(frame, map->sp))
		return STEP_FAILED;
	for (uint8_t i = 0; i < map->count; i++) {
		if (frame_read(frame, start + (is_x86 ? x86_positions[i] : i) * WORD, &values[i]) !=
		    STEP_DONE)
			return STEP_PAST_COPY;
	}
	for (uint8_t i = 0; i < map->count; i++)
		frame_set(frame, i, values[i]);
	frame->interrupted = true;
	return STEP_DONE;
}
