/*
 * Decides whether libtraceevent would print a sample as the kernel does, and read nothing outside
 * it. Whatever the library is not known to get right counts as wrong. Any thread.
 */
#pragma once

#include "cmd/script/trace_fields.h"

/* One "%..." of a format. It borrows from the parsed format. */
struct trace_conversion {
	const struct tep_print_arg *arg;
	const struct tep_print_arg *star; /* what gives its width or precision, or NULL */
	bool has_precision;
	unsigned precision; /* unless the star gives it */
	char letter;
	const char *length; /* such as "ll" */
	const struct pointer_kind *pointer; /* for %p */
};

VECTOR_TYPE(trace_conversions, struct trace_conversion);

/* Lists the conversions. Returns false if the library would get every sample wrong. */
bool trace_check_format(const struct tep_event *format, struct trace_conversions *conversions);
/* The sample's fields must fit. */
bool trace_check_sample(const struct trace_sample *sample,
			const struct trace_conversions *conversions);
