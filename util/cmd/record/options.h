/*
 * The options that choose how samples are taken, for record and top. They borrow their text
 * from argv.
 */
#pragma once

#include "base/cli/option.h"
#include "cmd/record/open.h"

struct sampling_options {
	uint64_t frequency, period, ring_size; /* in Hz, events and bytes; 0 if not given */
	const char *call_graph;
	bool stacks, strict;
};

extern const struct option_spec sampling_option_specs[];

/* The caller sets the request's `events`, and its `off_cpu`, which implies stacks. */
bool sampling_options_resolve(const struct sampling_options *options,
			      struct sampler_request *request, struct error *err);
