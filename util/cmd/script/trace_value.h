/*
 * Works out a number in a tracepoint's print format twice: as the kernel's C does, and as
 * libtraceevent does, which takes every value for 64 bits with no sign. Any thread.
 */
#pragma once

#include "cmd/script/trace_fields.h"

struct c_type {
	unsigned size;
	bool is_signed;
};

struct trace_value {
	uint64_t bits; /* C's result, extended by its type's sign */
	struct c_type type;
	uint64_t library_bits;
};

/* Fails if either has no result, as for a divisor of 0, an index past its array or a name. */
bool trace_evaluate(const struct trace_sample *sample, const struct tep_print_arg *arg,
		    struct trace_value *value);
/* The branch of CONDITION ? A : B that both take, or NULL if they differ. */
const struct tep_print_arg *trace_choose(const struct trace_sample *sample,
					 const struct tep_print_arg_op *choice);
