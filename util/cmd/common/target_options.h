/* The options that choose what is measured, for every command that measures. */
#pragma once

#include "base/cli/option.h"
#include "pmu/target/target.h"

struct target_options {
	bool all_cpus, no_inherit;
	struct strings cpus, pids, tids;
};

extern const struct option_spec target_option_specs[];

/* Whether the options name something to measure, so that a command would only set the duration. */
static inline bool target_options_given(const struct target_options *options)
{
	return options->all_cpus || options->cpus.len || options->pids.len || options->tids.len;
}

/* Refuses a `command` of pmt that was given neither a target nor a workload. */
bool target_options_require(const struct target_options *options, char *const *argv,
			    const char *command, struct error *err);
/* `argv` is borrowed, and may be NULL or empty if the options name a target. Always release. */
bool target_options_resolve(const struct target_options *options, char *const *argv,
			    struct target_request *request, struct error *err);
/* Resolves the options, and creates the target. */
struct target *target_options_open(const struct target_options *options, char *const *argv,
				   struct host *host, struct error *err);
