/* Evaluates the DWARF expressions in the rules of PLT stubs, trampolines and realigned stacks. */
#include <dwarf.h>

#include "code/unwind/frame.h"

#define DEPTH_MAX 16

struct machine {
	uint64_t stack[DEPTH_MAX];
	size_t depth;
	enum step status; /* the first failure sticks */
};

static void fail(struct machine *machine, enum step status)
{
	if (machine->status == STEP_DONE)
		machine->status = status;
}

static void push(struct machine *machine, uint64_t value)
{
	if (machine->depth < DEPTH_MAX)
		machine->stack[machine->depth++] = value;
	else
		fail(machine, STEP_FAILED);
}

static uint64_t pop(struct machine *machine)
{
	if (machine->depth)
		return machine->stack[--machine->depth];
	fail(machine, STEP_FAILED);
	return 0;
}

static void pick(struct machine *machine, uint64_t index)
{
	if (index < machine->depth)
		push(machine, machine->stack[machine->depth - 1 - index]);
	else
		fail(machine, STEP_FAILED);
}

/* Compilers put no branches into unwind rules, and without them every expression ends. */
static uint64_t combine(struct machine *machine, uint8_t code)
{
	uint64_t b = pop(machine), a = pop(machine);

	switch (code) {
	case DW_OP_plus:
		return a + b;
	case DW_OP_minus:
		return a - b;
	case DW_OP_mul:
		return a * b;
	case DW_OP_and:
		return a & b;
	case DW_OP_or:
		return a | b;
	case DW_OP_xor:
		return a ^ b;
	case DW_OP_shl:
		return b < 64 ? a << b : 0;
	case DW_OP_shr:
		return b < 64 ? a >> b : 0;
	case DW_OP_eq:
		return a == b;
	case DW_OP_ne:
		return a != b;
	case DW_OP_ge:
		return (int64_t)a >= (int64_t)b;
	case DW_OP_gt:
		return (int64_t)a > (int64_t)b;
	case DW_OP_le:
		return (int64_t)a <= (int64_t)b;
	case DW_OP_lt:
		return (int64_t)a < (int64_t)b;
	default:
		fail(machine, STEP_FAILED);
		return 0;
	}
}

static void run(struct machine *machine, const struct frame_state *frame,
		const struct cfi_operation *operation, const uint64_t *cfa)
{
	uint64_t value = 0;

	switch (operation->code) {
	case DW_OP_constu:
		push(machine, operation->operand);
		break;
	case DW_OP_bregx:
		if (frame_knows(frame, operation->source))
			push(machine, frame->values[operation->source] + operation->operand);
		else
			fail(machine, STEP_FAILED);
		break;
	case DW_OP_call_frame_cfa:
		if (cfa)
			push(machine, *cfa);
		else
			fail(machine, STEP_FAILED);
		break;
	case DW_OP_deref:
		fail(machine, frame_read(frame, pop(machine), &value));
		push(machine, value);
		break;
	case DW_OP_plus_uconst:
		push(machine, pop(machine) + operation->operand);
		break;
	case DW_OP_dup:
	case DW_OP_over:
		pick(machine, operation->code == DW_OP_over);
		break;
	case DW_OP_drop:
		pop(machine);
		break;
	default:
		push(machine, combine(machine, operation->code));
	}
}

enum step expression_evaluate(const struct frame_state *frame, const struct cfi_rule *rule,
			      const uint64_t *cfa, uint64_t *value)
{
	struct machine machine = { .status = STEP_DONE };

	for (uint32_t i = 0; i < rule->operation_count && machine.status == STEP_DONE; i++)
		run(&machine, frame, &rule->operations[i], cfa);
	*value = pop(&machine);
	return machine.status;
}
