/*
 * Evaluates an expression of a tracepoint's print format both as C does and as libtraceevent ("the
 * library") does, so that the caller can see whether they agree.
 */
#include "cmd/script/trace_value.h"

#include <ctype.h>

#include "base/str.h"
#include "cmd/script/trace_syntax.h"

#define LONG_SIZE 0 /* that of the machine that recorded */
#define INT ((struct c_type){ 4, true })
#define LIBRARY_TYPE ((struct c_type){ 8, false })
/* The first two characters of an operator, for a switch. */
#define PAIR(first, second) ((first) | (second) << 8)

static const struct named_type {
	const char *name;
	struct c_type type;
	bool library_cuts; /* it leaves a value that is cast to any other as it is */
} types[] = {
	{ "unsigned long", { LONG_SIZE, false } },
	{ "unsigned long long", { 8, false } },
	{ "unsigned int", { 4, false }, true },
	{ "unsigned", { 4, false } },
	{ "unsigned short", { 2, false }, true },
	{ "unsigned char", { 1, false }, true },
	{ "long", { LONG_SIZE, true } },
	{ "long long", { 8, true } },
	{ "int", { 4, true }, true },
	{ "short", { 2, true }, true },
	{ "signed char", { 1, true } },
	{ "char", { 1, false }, true },
	{ "size_t", { LONG_SIZE, false } },
	{ "ssize_t", { LONG_SIZE, true } },
	{ "loff_t", { 8, true } },
	{ "u8", { 1, false }, true },
	{ "u16", { 2, false }, true },
	{ "u32", { 4, false }, true },
	{ "u64", { 8, false } },
	{ "s8", { 1, true }, true },
	{ "s16", { 2, true }, true },
	{ "s32", { 4, true }, true },
	{ "s64", { 8, true } },
	{ "__u8", { 1, false } },
	{ "__u16", { 2, false } },
	{ "__u32", { 4, false } },
	{ "__u64", { 8, false } },
	{ "__s8", { 1, true } },
	{ "__s16", { 2, true } },
	{ "__s32", { 4, true } },
	{ "__s64", { 8, true } },
	{ "uint8_t", { 1, false } },
	{ "uint16_t", { 2, false } },
	{ "uint32_t", { 4, false } },
	{ "uint64_t", { 8, false } },
	{ "int8_t", { 1, true } },
	{ "int16_t", { 2, true } },
	{ "int32_t", { 4, true } },
	{ "int64_t", { 8, true } },
};

static const struct named_type *find_type(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(types); i++)
		if (str_equal(types[i].name, name))
			return &types[i];
	return NULL;
}

static uint64_t as_type(uint64_t bits, struct c_type type)
{
	return trace_extend(bits, type.size, type.is_signed);
}

/* C widens what is smaller than an int before it does anything else with it. */
static void set_value(struct trace_value *value, uint64_t bits, struct c_type type)
{
	value->bits = as_type(bits, type);
	value->type = type.size < INT.size ? INT : type;
}

static bool read_literal(const struct trace_sample *sample, const char *text,
			 struct trace_value *value)
{
	char *suffix;
	uint64_t bits = value->library_bits = strtoull(text, &suffix, 0);
	const char *longs = strpbrk(suffix, "lL");
	unsigned size = !longs ? 4 : longs[1] == longs[0] ? 8 : sample->long_size;

	/* Without a U, only an octal or hexadecimal literal may have an unsigned type. */
	bool may_be_unsigned = strpbrk(suffix, "uU") || text[0] == '0';

	if (bits > (may_be_unsigned ? UINT32_MAX : INT32_MAX))
		size = 8;
	set_value(value, bits,
		  (struct c_type){ size, !strpbrk(suffix, "uU") && !(bits >> (size * 8 - 1)) });
	return isdigit((unsigned char)text[0]) && !suffix[strspn(suffix, "uUlL")];
}

static bool read_element(const struct trace_sample *sample, const struct tep_format_field *field,
			 uint64_t index, unsigned size, struct trace_value *value)
{
	struct cursor bytes = trace_field_bytes(sample, field);

	cursor_bytes(&bytes, MIN(index, UINT32_MAX) * size);
	value->library_bits = trace_read_number(&bytes, size);
	if (!bytes.failed)
		set_value(value, value->library_bits,
			  (struct c_type){ size, field->flags & TEP_FIELD_IS_SIGNED });
	return !bytes.failed;
}

/* The library takes the length of "u8 name[4 * 2]" to be 2, and so its elements to be larger. */
static bool knows_element_size(const struct tep_format_field *field)
{
	const char *length = strchr(field->type, '[');

	return length && str_equal(length + 1 + strspn(length + 1, "0123456789"), "]");
}

static bool evaluate_index(const struct trace_sample *sample, const struct tep_print_arg_op *op,
			   struct trace_value *value)
{
	const struct tep_format_field *field =
		op->left->type == TEP_PRINT_FIELD ? trace_field_find(sample, op->left->field.name) :
						    NULL;
	struct trace_value index;

	return field && !(field->flags & TEP_FIELD_IS_DYNAMIC) && knows_element_size(field) &&
	       trace_evaluate(sample, op->right, &index) && index.bits == index.library_bits &&
	       read_element(sample, field, index.bits, field->elementsize, value);
}

static bool cast(const struct trace_sample *sample, const char *name, struct trace_value *value)
{
	if (str_equal(name, GROUPING_CAST))
		return true;
	if (str_equal(name, "bool") || str_equal(name, "_Bool")) {
		set_value(value, value->bits != 0, INT);
		return true;
	}

	const struct named_type *known = find_type(strchr(name, '*') ? "unsigned long" : name);

	/* A typedef such as gfp_t is taken to hold its value, unless a sign might be extended. */
	if (!known)
		return value->type.size == 8 || value->bits <= UINT32_MAX;

	struct c_type type = { known->type.size ? known->type.size : sample->long_size,
			       known->type.is_signed };

	if (known->library_cuts)
		value->library_bits = trace_extend(value->library_bits, type.size, false);
	set_value(value, value->bits, type);
	return true;
}

static bool divide(int op, uint64_t a, uint64_t b, struct c_type type, uint64_t *result)
{
	if (!b || (type.is_signed && (int64_t)a == INT64_MIN && (int64_t)b == -1))
		return false;
	if (type.is_signed)
		*result = (uint64_t)(op == '/' ? (int64_t)a / (int64_t)b : (int64_t)a % (int64_t)b);
	else
		*result = op == '/' ? a / b : a % b;
	return true;
}

/* Evaluates a comparison or a logical operator. Returns false for any other `op`. */
static bool test(int op, uint64_t a, uint64_t b, struct c_type type, uint64_t *result)
{
	int order = type.is_signed ? COMPARE((int64_t)a, (int64_t)b) : COMPARE(a, b);
	const struct {
		int op;
		bool holds;
	} tests[] = {
		{ '!', !b },
		{ '<', order < 0 },
		{ '>', order > 0 },
		{ PAIR('<', '='), order <= 0 },
		{ PAIR('>', '='), order >= 0 },
		{ PAIR('=', '='), order == 0 },
		{ PAIR('!', '='), order != 0 },
		{ PAIR('&', '&'), a && b },
		{ PAIR('|', '|'), a || b },
	};

	for (size_t i = 0; i < ARRAY_SIZE(tests); i++) {
		if (tests[i].op == op) {
			*result = tests[i].holds;
			return true;
		}
	}
	return false;
}

/* Evaluates arithmetic. It fails for '^', which libtraceevent lacks. */
static bool calculate(int op, uint64_t a, uint64_t b, struct c_type type, uint64_t *result)
{
	bool fills_with_ones = type.is_signed && (int64_t)a < 0;

	switch (op) {
	case '/':
	case '%':
		return divide(op, a, b, type, result);
	case PAIR('<', '<'):
		*result = a << b % 64;
		return b < (uint64_t)type.size * 8;
	case PAIR('>', '>'):
		*result = fills_with_ones ? ~(~a >> b % 64) : a >> b % 64;
		return b < (uint64_t)type.size * 8;
	case '+':
	case '-':
		*result = op == '+' ? a + b : a - b;
		return true;
	case '&':
	case '|':
		*result = op == '&' ? a & b : a | b;
		return true;
	case '*':
		*result = a * b;
		return true;
	case '~':
		*result = ~b;
		return true;
	default:
		return false;
	}
}

static struct c_type common_type(struct c_type a, struct c_type b)
{
	if (a.size != b.size)
		return a.size > b.size ? a : b;
	return (struct c_type){ a.size, a.is_signed && b.is_signed };
}

/* The library works out both sides of && and ||. To it, a unary operator has 0 on its left. */
static bool evaluate_operator(const struct trace_sample *sample, const struct tep_print_arg_op *op,
			      struct trace_value *value)
{
	struct trace_value a = { .type = INT }, b;
	int code = PAIR(op->op[0], op->op[1]);
	uint64_t bits;

	if ((op->left->type != TEP_PRINT_NULL && !trace_evaluate(sample, op->left, &a)) ||
	    !trace_evaluate(sample, op->right, &b))
		return false;

	bool shifts = code == PAIR('<', '<') || code == PAIR('>', '>');
	struct c_type type = shifts ? a.type : common_type(a.type, b.type);

	if (test(code, as_type(a.bits, type), as_type(b.bits, type), type, &bits)) {
		set_value(value, bits, INT);
		return test(code, a.library_bits, b.library_bits, LIBRARY_TYPE,
			    &value->library_bits);
	}
	if (!calculate(code, as_type(a.bits, type), as_type(b.bits, type), type, &bits))
		return false;
	set_value(value, bits, type);
	return calculate(code, a.library_bits, b.library_bits, LIBRARY_TYPE, &value->library_bits);
}

const struct tep_print_arg *trace_choose(const struct trace_sample *sample,
					 const struct tep_print_arg_op *choice)
{
	struct trace_value condition;

	if (!str_equal(choice->op, "?") || !trace_evaluate(sample, choice->left, &condition) ||
	    !condition.bits != !condition.library_bits)
		return NULL;
	return condition.bits ? choice->right->op.left : choice->right->op.right;
}

/* In C, the type of c ? a : b also depends on the branch that is not taken. */
static bool evaluate_choice(const struct trace_sample *sample, const struct tep_print_arg_op *op,
			    struct trace_value *value)
{
	const struct tep_print_arg *taken = trace_choose(sample, op);
	struct trace_value other;

	if (!taken || !trace_evaluate(sample, taken, value))
		return false;

	const struct tep_print_arg_op *both = &op->right->op;

	if (trace_evaluate(sample, taken == both->left ? both->right : both->left, &other))
		set_value(value, value->bits, common_type(value->type, other.type));
	return true;
}

bool trace_evaluate(const struct trace_sample *sample, const struct tep_print_arg *arg,
		    struct trace_value *value)
{
	const struct tep_format_field *field;

	switch (arg->type) {
	case TEP_PRINT_ATOM:
		return read_literal(sample, arg->atom.atom, value);
	case TEP_PRINT_FIELD:
		field = trace_field_find(sample, arg->field.name);
		return field && trace_field_is_number(field) &&
		       read_element(sample, field, 0, field->size, value);
	case TEP_PRINT_DYNAMIC_ARRAY_LEN:
		value->library_bits = trace_field_bytes(sample, arg->dynarray.field).left;
		set_value(value, value->library_bits, (struct c_type){ 4, false });
		return arg->dynarray.field->flags & TEP_FIELD_IS_DYNAMIC;
	case TEP_PRINT_TYPE:
		return trace_evaluate(sample, arg->typecast.item, value) &&
		       cast(sample, arg->typecast.type, value);
	case TEP_PRINT_OP:
		if (arg->op.op[0] == '?')
			return evaluate_choice(sample, &arg->op, value);
		return arg->op.op[0] == '[' ? evaluate_index(sample, &arg->op, value) :
					      evaluate_operator(sample, &arg->op, value);
	default:
		return false;
	}
}
