/*
 * The options that choose samples, for every command that reads a recording. They borrow their text
 * from argv.
 */
#pragma once

#include "base/cli/option.h"
#include "profile/filter.h"

struct filter_options {
	struct strings comms, cputypes, dsos, symbols, pids, tids, cpus;
	const char *times;
	int percentage;
};

extern const struct option_spec filter_option_specs[];

bool filter_options_resolve(const struct filter_options *options, struct filter *filter,
			    struct error *err);
