/* Resolves the kernel's generic names, such as cycles and L1-dcache-loads. */
#include "pmu/event/generic.h"
#include "pmu/event/provider.h"

static void suggest_generic(struct host *host, struct suggestions *suggestions)
{
	(void)host;
	generic_events_for_each(event) {
		suggestions_consider(suggestions, event->name);
		if (event->alias)
			suggestions_consider(suggestions, event->alias);
	}
}

static enum lookup resolve_generic(const struct event_spec *spec, struct host *host,
				   struct resolution *resolution, struct error *err)
{
	const struct generic_event *event = generic_event_named(spec->name.text);

	(void)err;
	if (!event)
		return LOOKUP_UNKNOWN;
	resolution_add(resolution, event->type, event->config);
	resolution->meaning = generic_event_true_meaning(event, host);
	if (strncasecmp(spec->name.text, "L2", 2) == 0)
		notes_add(resolution->notes, NOTE_INFO, "event name",
			  "%s is %s{: as in perf, L2 means the last-level cache}", spec->name.text,
			  event->name);
	if (event_is_clock(vector_last(&resolution->events))) {
		resolution->unit = "msec";
		resolution->scale = 1e-6;
	}
	return LOOKUP_FOUND;
}

const struct name_provider generic_provider = { .resolve = resolve_generic,
						.suggest = suggest_generic };
