/*
 * The fields of one tracepoint sample, read with every bound checked. The sample borrows its format
 * and its bytes. Any thread.
 */
#pragma once

#include <traceevent/event-parse.h>

#include "base/cursor.h"
#include "base/strbuf.h"

struct trace_sample {
	const struct tep_event *format;
	struct cursor raw;
	unsigned long_size; /* on the machine that recorded it */
	bool is_big_endian;
};

/* NULL if the format has no such field. */
const struct tep_format_field *trace_field_find(const struct trace_sample *sample,
						const char *name);
/* For __data_loc and __rel_loc, the bytes that the field points to. It fails outside the sample. */
struct cursor trace_field_bytes(const struct trace_sample *sample,
				const struct tep_format_field *field);
bool trace_field_is_number(const struct tep_format_field *field);
/* Reads 1, 2, 4 or 8 bytes, with no sign. Any other size fails the cursor. */
uint64_t trace_read_number(struct cursor *bytes, size_t size);
/* Keeps the low `size` bytes, and fills the rest with their sign or with zeros. */
uint64_t trace_extend(uint64_t bits, unsigned size, bool is_signed);

/* Whether every field lies within the sample. */
bool trace_fields_fit(const struct trace_sample *sample);
/* Appends them as NAME=VALUE, unescaped. They must fit. */
void trace_fields_write(const struct trace_sample *sample, struct strbuf *out);
