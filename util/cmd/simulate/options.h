/*
 * The options that ask for simulation, for every command that can run its workload under it. They
 * borrow their text from argv.
 */
#pragma once

#include "base/cli/option.h"
#include "cmd/simulate/cache_config.h"

struct simulate_options {
	bool simulate;
	const char *cache;
};

extern const struct option_spec simulate_option_specs[];

static inline bool simulate_options_given(const struct simulate_options *options)
{
	return options->simulate || options->cache;
}

/* A failure is a usage error. */
bool simulate_options_resolve(const struct simulate_options *options, struct host *host,
			      struct cache_config *caches, struct error *err);
