/* Asks the providers of event names in order. The first that knows a name resolves it. */
#include "pmu/event/provider.h"

/* clang-format off */
static const struct name_provider *const providers[] = {
	&hidden_native_provider, &generic_provider, &breakpoint_provider, &alias_provider,
	&native_provider, &papi_provider, &raw_provider, &vendor_provider, &tracepoint_provider,
	&libpfm_provider, &formula_event_provider,
};
/* clang-format on */

enum lookup providers_resolve(const struct event_spec *spec, struct host *host,
			      struct resolution *resolution, struct error *err)
{
	enum lookup lookup = LOOKUP_UNKNOWN;

	for (size_t i = 0; i < ARRAY_SIZE(providers) && lookup == LOOKUP_UNKNOWN; i++)
		lookup = providers[i]->resolve(spec, host, resolution, err);
	return lookup;
}

void providers_hint(const struct event_spec *spec, struct host *host,
		    struct suggestions *suggestions, struct error *err)
{
	for (size_t i = 0; i < ARRAY_SIZE(providers); i++)
		if (providers[i]->suggest)
			providers[i]->suggest(host, suggestions);
	suggestions_hint(suggestions, "", err);
	for (size_t i = 0; i < ARRAY_SIZE(providers); i++)
		if (providers[i]->hint_unknown)
			providers[i]->hint_unknown(spec, host, err);
}
