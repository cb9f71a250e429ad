/* The options that choose when to count, and when to show it. They borrow their text from argv. */
#pragma once

#include "base/cli/option.h"
#include "cmd/stat/run.h"

struct timing_options {
	uint32_t interval_ms, interval_count, timeout_ms;
	uint64_t delay_ns;
	const char *control;
	bool summary;
};

extern const struct option_spec timing_option_specs[];

/* Leaves `timing->show_interval` to the caller. Release it even after a failure. */
bool timing_options_resolve(const struct timing_options *options, struct run_timing *timing,
			    struct error *err);
