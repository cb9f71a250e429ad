/* Reads the fields of a tracepoint sample within its bounds, and prints them as NAME=VALUE. */
#include "cmd/script/trace_fields.h"

#include <ctype.h>
#include <inttypes.h>

#include "base/str.h"

static const struct tep_format_field *find_in(const struct tep_format_field *field,
					      const char *name)
{
	while (field && !str_equal(field->name, name))
		field = field->next;
	return field;
}

const struct tep_format_field *trace_field_find(const struct trace_sample *sample, const char *name)
{
	const struct tep_format *lists = &sample->format->format;
	const struct tep_format_field *common = find_in(lists->common_fields, name);

	return common ? common : find_in(lists->fields, name);
}

struct cursor trace_field_bytes(const struct trace_sample *sample,
				const struct tep_format_field *field)
{
	struct cursor rest = sample->raw;

	cursor_bytes(&rest, (unsigned)field->offset);

	/* An array with no size takes the rest of the sample. */
	bool takes_rest = !field->size && field->flags & TEP_FIELD_IS_ARRAY;
	struct cursor bytes = cursor_split(&rest, takes_rest ? rest.left : (unsigned)field->size);

	if (!(field->flags & TEP_FIELD_IS_DYNAMIC))
		return bytes;

	/* The length is in the upper half. __rel_loc counts from the end of the field itself. */
	uint32_t place = cursor_u32(&bytes);

	if (!(field->flags & TEP_FIELD_IS_RELATIVE))
		rest = sample->raw;
	rest.failed |= bytes.failed || bytes.left;
	cursor_bytes(&rest, place & UINT16_MAX);
	return cursor_split(&rest, place >> 16);
}

bool trace_field_is_number(const struct tep_format_field *field)
{
	return !(field->flags & (TEP_FIELD_IS_ARRAY | TEP_FIELD_IS_DYNAMIC)) &&
	       (field->size == 1 || field->size == 2 || field->size == 4 || field->size == 8);
}

uint64_t trace_read_number(struct cursor *bytes, size_t size)
{
	switch (size) {
	case 1:
		return cursor_u8(bytes);
	case 2:
		return cursor_u16(bytes);
	case 4:
		return cursor_u32(bytes);
	default:
		bytes->failed |= size != 8;
		return cursor_u64(bytes);
	}
}

uint64_t trace_extend(uint64_t bits, unsigned size, bool is_signed)
{
	uint64_t sign = UINT64_C(1) << (size * 8 - 1);

	bits &= sign | (sign - 1);
	return is_signed ? (bits ^ sign) - sign : bits;
}

static bool all_fit(const struct trace_sample *sample, const struct tep_format_field *field)
{
	while (field && !trace_field_bytes(sample, field).failed)
		field = field->next;
	return !field;
}

bool trace_fields_fit(const struct trace_sample *sample)
{
	return all_fit(sample, sample->format->format.common_fields) &&
	       all_fit(sample, sample->format->format.fields);
}

/* Arrays of u8 and unsigned char hold addresses and the like, which may happen to be printable. */
static bool is_text(const struct tep_format_field *field, struct cursor bytes)
{
	if (!strstr(field->type, "char") || strstr(field->type, "signed") ||
	    field->flags & TEP_FIELD_IS_POINTER)
		return false;
	for (uint8_t byte; (byte = cursor_u8(&bytes));)
		if (iscntrl(byte) && !isspace(byte))
			return false;
	return true;
}

static void write_number(const struct tep_format_field *field, uint64_t bits, struct strbuf *out)
{
	if (field->flags & TEP_FIELD_IS_SIGNED && !(field->flags & TEP_FIELD_IS_POINTER))
		strbuf_printf(out, "%" PRId64, (int64_t)trace_extend(bits, field->size, true));
	else if (field->flags & (TEP_FIELD_IS_POINTER | TEP_FIELD_IS_LONG))
		strbuf_printf(out, "0x%" PRIx64, bits);
	else
		strbuf_printf(out, "%" PRIu64, bits);
}

/* Prints a value as perf script does when it has no print format. */
static void write_value(const struct tep_format_field *field, struct cursor bytes,
			struct strbuf *out)
{
	if (trace_field_is_number(field)) {
		write_number(field, trace_read_number(&bytes, bytes.left), out);
	} else if (is_text(field, bytes)) {
		for (uint8_t byte; (byte = cursor_u8(&bytes));)
			strbuf_add_char(out, (char)byte);
	} else {
		strbuf_add_text(out, "ARRAY[");
		for (const char *comma = ""; bytes.left; comma = ", ")
			strbuf_printf(out, "%s%02x", comma, cursor_u8(&bytes));
		strbuf_add_char(out, ']');
	}
}

void trace_fields_write(const struct trace_sample *sample, struct strbuf *out)
{
	const struct tep_format_field *first = sample->format->format.fields;

	for (const struct tep_format_field *field = first; field; field = field->next) {
		strbuf_printf(out, "%s%s=", field == first ? "" : " ", field->name);
		write_value(field, trace_field_bytes(sample, field), out);
	}
}
