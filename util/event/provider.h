/* A source of event names. event.c asks each in turn, and applies the modifiers afterwards. */
#pragma once

#include "base/suggest.h"
#include "event/event.h"
#include "event/spec.h"

/* What a name means. Its strings are constant, or belong to the machine. */
struct resolution {
	VECTOR(struct event) events; /* each with its PMU, sign, type and configs */
	const char *unit;
	double scale;
};

enum lookup {
	LOOKUP_FOUND,
	LOOKUP_UNKNOWN, /* the next provider may know it */
	LOOKUP_FAILED, /* it is this provider's name, but wrongly used: the error says how */
};

struct name_provider {
	enum lookup (*resolve)(const struct event_spec *spec, struct machine *machine,
			       struct resolution *resolution, struct error *err);
	/* Offers every name that it knows. NULL if they cannot be listed. */
	void (*suggest)(struct machine *machine, struct suggestions *suggestions);
};

extern const struct name_provider generic_provider, raw_provider;

static inline void resolution_add(struct resolution *resolution, uint32_t type, uint64_t config)
{
	vector_push(&resolution->events,
		    (struct event){ .attr = { .type = type, .config = config }, .sign = 1 });
}

static inline void resolution_release(struct resolution *resolution)
{
	vector_release(&resolution->events);
}
