/*
 * The options that choose how samples are taken, for record and top. They borrow their text
 * from argv.
 */
#pragma once

#include "base/cli/option.h"
#include "cmd/record/open.h"

struct sampling_options {
	const char *frequency, *ring_size, *call_graph;
	uint64_t period;
	bool stacks, strict;
};

extern const struct option_spec sampling_option_specs[];

/* The caller sets the request's `events`, and its `off_cpu`, which implies stacks. */
bool sampling_options_resolve(const struct sampling_options *options,
			      struct sampler_request *request, struct error *err);
