/* DWARF expressions in unwind rules, with the results that the DWARF 5 standard gives. */
#include <dwarf.h>

#include "code/unwind/frame.h"
#include "unit.h"

#define KNOWN_REGISTER 3
#define STACK_ADDRESS 0x7000
#define CFA 0x7008

#define PUSH(number) ((struct cfi_operation){ DW_OP_constu, .operand = (uint64_t)(number) })
#define EVALUATE(value, ...)                                             \
	evaluate((const struct cfi_operation[]){ __VA_ARGS__ },          \
		 sizeof((const struct cfi_operation[]){ __VA_ARGS__ }) / \
			 sizeof(struct cfi_operation),                   \
		 value)

static enum step evaluate(const struct cfi_operation *operations, size_t count, uint64_t *value)
{
	static const uint64_t words[] = { 111, 222 }, cfa = CFA;
	struct frame_state frame = { .stack = cursor_over(words, sizeof(words), false),
				     .stack_address = STACK_ADDRESS };
	struct cfi_rule rule = { .operations = operations, .operation_count = (uint32_t)count };

	frame_set(&frame, KNOWN_REGISTER, STACK_ADDRESS);
	return expression_evaluate(&frame, &rule, &cfa, value);
}

TEST(the_earlier_operand_is_on_the_left_and_comparisons_are_signed)
{
	static const struct {
		uint8_t code;
		int64_t left, right, result;
	} cases[] = {
		{ DW_OP_plus, 5, -7, -2 }, { DW_OP_minus, 5, 7, -2 }, { DW_OP_mul, -3, 8, -24 },
		{ DW_OP_and, 12, 10, 8 },  { DW_OP_or, 12, 10, 14 },  { DW_OP_xor, 12, 10, 6 },
		{ DW_OP_shl, 3, 4, 48 },   { DW_OP_shl, 3, 64, 0 },   { DW_OP_shr, -1, 60, 15 },
		{ DW_OP_shr, -1, 64, 0 },  { DW_OP_eq, 4, 4, 1 },     { DW_OP_ne, 4, 4, 0 },
		{ DW_OP_ge, -1, 1, 0 },	   { DW_OP_ge, 1, 1, 1 },     { DW_OP_gt, 1, -1, 1 },
		{ DW_OP_gt, 1, 1, 0 },	   { DW_OP_le, -1, 1, 1 },    { DW_OP_le, 1, 1, 1 },
		{ DW_OP_lt, 1, -1, 0 },	   { DW_OP_lt, 1, 1, 0 },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		uint64_t value;

		assert_int_equal(EVALUATE(&value, PUSH(cases[i].left), PUSH(cases[i].right),
					  { .code = cases[i].code }),
				 STEP_DONE);
		assert_int_equal(value, cases[i].result);
	}
}

TEST(the_stack_is_copied_from_and_dropped)
{
	uint64_t value;

	assert_int_equal(EVALUATE(&value, PUSH(9), { DW_OP_dup }, { DW_OP_mul }), STEP_DONE);
	assert_int_equal(value, 81);
	assert_int_equal(EVALUATE(&value, PUSH(9), PUSH(2), { DW_OP_over }, { DW_OP_minus }),
			 STEP_DONE);
	assert_int_equal(value, -7);
	assert_int_equal(EVALUATE(&value, PUSH(9), PUSH(2), { DW_OP_drop },
				  { DW_OP_plus_uconst, .operand = 1 }),
			 STEP_DONE);
	assert_int_equal(value, 10);
}

TEST(memory_is_read_only_from_the_copy)
{
	uint64_t value;

	assert_int_equal(EVALUATE(&value, { DW_OP_bregx, .source = KNOWN_REGISTER },
				  { DW_OP_deref }),
			 STEP_DONE);
	assert_int_equal(value, 111);
	assert_int_equal(EVALUATE(&value, { DW_OP_call_frame_cfa }, { DW_OP_deref }), STEP_DONE);
	assert_int_equal(value, 222);
	assert_int_equal(EVALUATE(&value, PUSH(CFA + 1), { DW_OP_deref }), STEP_PAST_COPY);
}

TEST(what_cannot_be_known_fails)
{
	struct cfi_operation deep[100];
	uint64_t value;

	assert_int_equal(EVALUATE(&value, { DW_OP_bregx, .source = KNOWN_REGISTER + 1 }),
			 STEP_FAILED);
	assert_int_equal(EVALUATE(&value, PUSH(1), { DW_OP_plus }), STEP_FAILED);
	assert_int_equal(EVALUATE(&value, PUSH(1), { DW_OP_over }), STEP_FAILED);
	assert_int_equal(EVALUATE(&value, PUSH(1), PUSH(1), { DW_OP_bra }), STEP_FAILED);
	for (size_t i = 0; i < ARRAY_SIZE(deep); i++)
		deep[i] = PUSH(i);
	assert_int_equal(evaluate(deep, ARRAY_SIZE(deep), &value), STEP_FAILED);
}

RUN_TESTS(cmocka_unit_test(the_earlier_operand_is_on_the_left_and_comparisons_are_signed),
	  cmocka_unit_test(the_stack_is_copied_from_and_dropped),
	  cmocka_unit_test(memory_is_read_only_from_the_copy),
	  cmocka_unit_test(what_cannot_be_known_fails))
