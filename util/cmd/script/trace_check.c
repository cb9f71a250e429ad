/*
 * Checks each conversion of a tracepoint's print format against the known faults of libtraceevent,
 * which is "the library" here. pmt calls it with no fault handler, so these checks also keep it
 * from crashing.
 */
#include "cmd/script/trace_check.h"

#include <ctype.h>
#include <netinet/in.h>

#include "base/str.h"
#include "cmd/script/trace_value.h"

#define MAX_WIDTH 1024
#define MAX_HEX_BYTES 64 /* of the kernel's %ph */

enum pointer_use { AS_NUMBER, AS_BYTES, AS_SOCKET_ADDRESS, AS_HEX };

/* The letters after %p that the library knows. It prints others as if they were digits. */
static const struct pointer_kind {
	const char *letters;
	enum pointer_use use;
	int size; /* of the field, for AS_BYTES */
} pointer_kinds[] = {
	{ "", AS_NUMBER },
	{ "s", AS_NUMBER },
	{ "S", AS_NUMBER },
	{ "f", AS_NUMBER },
	{ "F", AS_NUMBER },
	{ "M", AS_BYTES, 6 },
	{ "m", AS_BYTES, 6 },
	{ "MF", AS_BYTES, 6 },
	{ "MR", AS_BYTES, 6 },
	{ "I4", AS_BYTES, 4 },
	{ "i4", AS_BYTES, 4 },
	{ "I6", AS_BYTES, 16 },
	{ "i6", AS_BYTES, 16 },
	{ "I6c", AS_BYTES, 16 },
	{ "U", AS_BYTES, 16 },
	{ "Ub", AS_BYTES, 16 },
	{ "UB", AS_BYTES, 16 },
	{ "Ul", AS_BYTES, 16 },
	{ "UL", AS_BYTES, 16 },
	{ "IS", AS_SOCKET_ADDRESS },
	{ "ISc", AS_SOCKET_ADDRESS },
	{ "ISp", AS_SOCKET_ADDRESS },
	{ "ISpc", AS_SOCKET_ADDRESS },
	{ "h", AS_HEX },
	{ "hC", AS_HEX },
	{ "hD", AS_HEX },
	{ "hN", AS_HEX },
};

/* The length modifiers of printf(). Longest first: "hh" before "h". */
static const char *const lengths[] = { "hh", "ll", "h", "l", "L", "z", "" };

static const struct tep_print_arg *next_argument(const struct tep_print_arg **rest)
{
	const struct tep_print_arg *arg = *rest;

	if (arg)
		*rest = arg->next;
	return arg;
}

/* Parses a width or a precision. libtraceevent allows a * for only one of the two. */
static bool read_size(const char **at, const struct tep_print_arg **rest,
		      struct trace_conversion *conversion, unsigned *size)
{
	if (**at == '*') {
		++*at;
		return !conversion->star && (conversion->star = next_argument(rest));
	}
	for (*size = 0; isdigit((unsigned char)**at) && *size <= MAX_WIDTH; ++*at)
		*size = *size * 10 + (unsigned)(**at - '0');
	return *size <= MAX_WIDTH;
}

static const struct pointer_kind *read_pointer_kind(const char **at)
{
	const char *letters = *at;

	while (isalnum((unsigned char)**at))
		++*at;
	for (size_t i = 0; i < ARRAY_SIZE(pointer_kinds); i++)
		if (str_after(letters, pointer_kinds[i].letters) == *at)
			return &pointer_kinds[i];
	return NULL;
}

/*
 * Parses what follows a %. Fails at a flag or a letter that libtraceevent lacks, such as + or c,
 * because it would then pair the later conversions with the wrong arguments.
 */
static bool read_conversion(const char **at, const struct tep_print_arg **rest,
			    struct trace_conversion *conversion)
{
	unsigned width;

	*at += strspn(*at, "#-0");
	if (!read_size(at, rest, conversion, &width))
		return false;
	conversion->has_precision = **at == '.';
	*at += conversion->has_precision;
	if (conversion->has_precision && !read_size(at, rest, conversion, &conversion->precision))
		return false;
	for (size_t i = 0; !conversion->length; i++)
		if (str_after(*at, lengths[i]))
			conversion->length = lengths[i];
	*at += strlen(conversion->length);
	conversion->arg = next_argument(rest);
	if (!conversion->arg || !strspn(*at, *conversion->length ? "diuxXo" : "diuxXosp"))
		return false;
	conversion->letter = *(*at)++;
	return conversion->letter != 'p' || (conversion->pointer = read_pointer_kind(at));
}

bool trace_check_format(const struct tep_event *format, struct trace_conversions *conversions)
{
	const struct tep_print_arg *rest = format->print_fmt.args;
	const char *at = format->print_fmt.format;

	/* For bprint, the library follows a format in the sample with no check at all. */
	if (!at || format->flags & (TEP_EVENT_FL_FAILED | TEP_EVENT_FL_ISBPRINT))
		return false;
	while ((at = strpbrk(at, "%\\"))) {
		if (*at++ == '\\') {
			if (!strspn(at++, "ntr\\\"'"))
				return false;
		} else if (*at == '%') {
			at++;
		} else if (!read_conversion(&at, &rest, vector_add(conversions))) {
			return false;
		}
	}
	return true;
}

static bool evaluate_alike(const struct trace_sample *sample, const struct tep_print_arg *arg,
			   uint64_t *bits)
{
	struct trace_value value;

	if (!trace_evaluate(sample, arg, &value))
		return false;
	*bits = value.bits;
	return value.bits == value.library_bits;
}

static unsigned argument_size(const char *length, unsigned long_size)
{
	if (length[0] == 'h')
		return length[1] ? 1 : 2;
	if (length[0] == 'L' || str_equal(length, "ll"))
		return 8;
	return length[0] ? long_size : 4;
}

static bool check_number(const struct trace_sample *sample,
			 const struct trace_conversion *conversion)
{
	bool is_signed = conversion->letter == 'd' || conversion->letter == 'i';
	unsigned size = argument_size(conversion->length, sample->long_size);
	unsigned library_size = argument_size(conversion->length,
					      MAX(sample->long_size, sizeof(long)));
	struct trace_value value;

	return trace_evaluate(sample, conversion->arg, &value) &&
	       trace_extend(value.bits, size, is_signed) ==
		       trace_extend(value.library_bits, library_size, is_signed);
}

/* The bytes of REC->ARRAY or __get_dynamic_array(NAME), or else a failed cursor. */
static struct cursor array_bytes(const struct trace_sample *sample, const struct tep_print_arg *arg)
{
	const struct tep_format_field *field = NULL;
	bool is_dynamic = arg->type == TEP_PRINT_DYNAMIC_ARRAY;

	if (is_dynamic)
		field = arg->dynarray.field;
	else if (arg->type == TEP_PRINT_FIELD)
		field = trace_field_find(sample, arg->field.name);
	if (!field || trace_field_is_number(field) ||
	    is_dynamic != !!(field->flags & TEP_FIELD_IS_DYNAMIC))
		return (struct cursor){ .failed = true };
	return trace_field_bytes(sample, field);
}

static struct cursor dynamic_bytes(const struct trace_sample *sample, const char *name)
{
	const struct tep_format_field *field = trace_field_find(sample, name);

	if (!field || !(field->flags & TEP_FIELD_IS_DYNAMIC))
		return (struct cursor){ .failed = true };
	return trace_field_bytes(sample, field);
}

static bool holds(const struct trace_sample *sample, const struct tep_print_arg *array,
		  const struct tep_print_arg *count, uint64_t element_size)
{
	struct cursor bytes = array_bytes(sample, array);
	uint64_t number;

	return !bytes.failed && evaluate_alike(sample, count, &number) &&
	       number <= bytes.left / element_size;
}

/* The library does not swap the bytes of an element. */
static bool check_array(const struct trace_sample *sample,
			const struct tep_print_arg_int_array *array)
{
	uint64_t size;

	return evaluate_alike(sample, array->el_size, &size) &&
	       (size == 1 || (!sample->raw.swap && (size == 2 || size == 4 || size == 8))) &&
	       holds(sample, array->field, array->count, size);
}

/* The library gives -1 to a row whose value is negative or a name. */
static bool has_no_value(const struct tep_print_flag_sym *row)
{
	return !isdigit((unsigned char)row->value[0]);
}

/* If no flag is set, libtraceevent wrongly prints the first row whose value is negative. */
static bool check_flags(const struct trace_sample *sample, const struct tep_print_arg_flags *flags)
{
	const struct tep_print_flag_sym *row = flags->flags;
	uint64_t bits;

	if (!evaluate_alike(sample, flags->field, &bits))
		return false;
	while (!bits && row && !has_no_value(row) && strtoull(row->value, NULL, 0) <= INT64_MAX)
		row = row->next;
	return bits || !row;
}

static bool check_symbol(const struct trace_sample *sample,
			 const struct tep_print_arg_symbol *symbol)
{
	const struct tep_print_flag_sym *row = symbol->symbols;
	uint64_t bits;

	if (!evaluate_alike(sample, symbol->field, &bits))
		return false;
	while (bits == UINT64_MAX && row && !has_no_value(row))
		row = row->next;
	/* A table may end in { -1, NULL }, whose name the library takes to be "0". */
	return bits != UINT64_MAX || !row ||
	       (str_equal(row->value, "-1") && !str_equal(row->str, "0"));
}

/* A pointer is looked up among the kernel's constant strings, or else shown as a number. */
static bool is_text_field(const struct trace_sample *sample, const struct tep_print_arg *arg)
{
	const struct tep_format_field *field = trace_field_find(sample, arg->field.name);

	if (field && trace_field_is_number(field))
		return (unsigned)field->size == sample->long_size && !sample->raw.swap;
	return !array_bytes(sample, arg).failed;
}

/* `limit` is the most bytes that printf() will read. */
static bool check_text(const struct trace_sample *sample, const struct tep_print_arg *arg,
		       uint64_t limit)
{
	struct cursor bytes;

	switch (arg->type) {
	case TEP_PRINT_ATOM:
		return true;
	case TEP_PRINT_FIELD:
		return is_text_field(sample, arg);
	case TEP_PRINT_STRING:
		bytes = dynamic_bytes(sample, arg->string.string);
		return !bytes.failed &&
		       (!bytes.left || limit <= bytes.left || memchr(bytes.at, 0, bytes.left));
	case TEP_PRINT_BITMASK:
	case TEP_PRINT_CPUMASK:
		bytes = dynamic_bytes(sample, arg->bitmask.bitmask);
		return !bytes.failed && bytes.left && bytes.left % 4 == 0 &&
		       (!sample->is_big_endian || bytes.left <= sample->long_size);
	case TEP_PRINT_FLAGS:
		return check_flags(sample, &arg->flags);
	case TEP_PRINT_SYMBOL:
		return check_symbol(sample, &arg->symbol);
	case TEP_PRINT_HEX:
	case TEP_PRINT_HEX_STR:
		return holds(sample, arg->hex.field, arg->hex.size, 1);
	case TEP_PRINT_INT_ARRAY:
		return check_array(sample, &arg->int_array);
	case TEP_PRINT_OP:
		arg = trace_choose(sample, &arg->op);
		return arg && check_text(sample, arg, limit);
	default:
		return false;
	}
}

static bool is_socket_address(struct cursor bytes)
{
	size_t size = bytes.left;
	uint16_t family = cursor_u16(&bytes);

	return !bytes.swap && ((family == AF_INET && size >= sizeof(struct sockaddr_in)) ||
			       (family == AF_INET6 && size >= sizeof(struct sockaddr_in6)));
}

static bool check_pointer(const struct trace_sample *sample,
			  const struct trace_conversion *conversion, uint64_t star)
{
	const struct tep_print_arg *arg = conversion->arg;
	struct cursor bytes = array_bytes(sample, arg);
	bool is_field = arg->type == TEP_PRINT_FIELD;
	uint64_t bits;

	switch (conversion->pointer->use) {
	case AS_BYTES:
		return is_field && !bytes.failed &&
		       trace_field_find(sample, arg->field.name)->size == conversion->pointer->size;
	case AS_SOCKET_ADDRESS:
		return is_field && is_socket_address(bytes);
	case AS_HEX:
		return !is_field && !bytes.failed && conversion->star &&
		       star <= MIN(bytes.left, MAX_HEX_BYTES);
	default:
		return evaluate_alike(sample, arg, &bits) && bits <= UINTPTR_MAX;
	}
}

static bool check_conversion(const struct trace_sample *sample,
			     const struct trace_conversion *conversion)
{
	uint64_t star = 0, limit = UINT64_MAX;

	/* With a negative width or precision, libtraceevent omits an argument of printf(). */
	if (conversion->star &&
	    (!evaluate_alike(sample, conversion->star, &star) || star > MAX_WIDTH))
		return false;
	if (conversion->has_precision)
		limit = MAX(conversion->precision, star);
	if (conversion->letter == 's')
		return check_text(sample, conversion->arg, limit);
	return conversion->letter == 'p' ? check_pointer(sample, conversion, star) :
					   check_number(sample, conversion);
}

bool trace_check_sample(const struct trace_sample *sample,
			const struct trace_conversions *conversions)
{
	vector_for_each(const struct trace_conversion, conversion, conversions) {
		if (!check_conversion(sample, conversion))
			return false;
	}
	return true;
}
