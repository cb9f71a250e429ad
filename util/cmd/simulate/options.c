/* Parses --simulate and --simulate-cache. */
#include "cmd/simulate/options.h"

#define FIELD(name) OPT_FIELD(struct simulate_options, name)

const struct option_spec simulate_option_specs[] = {
	{ 0, "simulate", NULL, "use valgrind's cache and branch models, not the PMU",
	  FIELD(simulate) },
	{ 0, "simulate-cache", "CACHES", "simulate these caches, as in l1d=32K:8,ll=8M:16",
	  FIELD(cache) },
	{ 0 },
};

bool simulate_options_resolve(const struct simulate_options *options, struct host *host,
			      struct cache_config *caches, struct error *err)
{
	if (options->cache)
		return cache_config_parse(caches, options->cache, err) ||
		       error_prefix(err, "--simulate-cache");
	*caches = cache_config_of_host(host);
	return true;
}
