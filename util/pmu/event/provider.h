/*
 * A provider resolves one kind of event name: generic, sysfs, raw, tracepoint and so on. The
 * providers are asked in turn, and perf's modifiers are applied afterwards. One thread.
 */
#pragma once

#include "base/suggest.h"
#include "pmu/event/event.h"
#include "pmu/event/spec.h"

/* What a name means. Its strings are constant, or belong to the host or to `arena`. */
struct resolution {
	/* Given to the provider. */
	bool sampling, simulated, is_quiet;
	const struct pmu *pmu; /* the one that was named, or the only kind of core; or NULL */
	struct notes *notes;
	struct arena *arena;

	/*
	 * The provider sets each event's sign, type and configs, and may set its PMU, a period, or
	 * exclude bits with `levels_given`. On a hybrid CPU, a hardware event without a PMU is
	 * later copied to each core PMU.
	 */
	VECTOR(struct event) events;
	const char *unit;
	double scale;
	const char *meaning; /* the table's name for a raw code */
	bool name_per_event; /* a glob: each event is a row of its own, under its `name` */
	uint64_t consumed; /* bit N: qualifier N was the provider's, and is no modifier */
};

enum lookup {
	LOOKUP_FOUND,
	LOOKUP_UNKNOWN, /* the next provider may know it */
	LOOKUP_FAILED, /* it is this provider's name, but wrongly used: the error says how */
};

struct name_provider {
	enum lookup (*resolve)(const struct event_spec *spec, struct host *host,
			       struct resolution *resolution, struct error *err);
	/* Adds every name of the provider to `suggestions`. NULL if they cannot be listed. */
	void (*suggest)(struct host *host, struct suggestions *suggestions);
	/* Adds hints to the error for a name that no provider knows. May be NULL. */
	void (*hint_unknown)(const struct event_spec *spec, struct host *host, struct error *err);
};

extern const struct name_provider generic_provider, raw_provider;
extern const struct name_provider alias_provider, breakpoint_provider, tracepoint_provider;
extern const struct name_provider hidden_native_provider, native_provider, papi_provider;
extern const struct name_provider vendor_provider, libpfm_provider, formula_event_provider;

#define ID_NO_UNCORE "no uncore PMU" /* of the error for an event whose PMU is missing */

/* Asks each provider in turn. */
enum lookup providers_resolve(const struct event_spec *spec, struct host *host,
			      struct resolution *resolution, struct error *err);
/* For an unknown name: hints at the nearest names, then adds each provider's own hints. */
void providers_hint(const struct event_spec *spec, struct host *host,
		    struct suggestions *suggestions, struct error *err);
/* Resolves PMU/TERMS/ or EVENT/TERMS/. */
bool slashes_resolve(const struct event_spec *spec, struct host *host,
		     struct resolution *resolution, struct error *err);
/* Resolves PMU::EVENT. */
bool prefixed_resolve(const struct event_spec *spec, struct host *host,
		      struct resolution *resolution, struct error *err);

static inline void resolution_add(struct resolution *resolution, uint32_t type, uint64_t config)
{
	vector_push(&resolution->events,
		    (struct event){ .attr = { .type = type, .config = config }, .sign = 1 });
}

static inline void resolution_consume(struct resolution *resolution, size_t qualifier)
{
	resolution->consumed |= UINT64_C(1) << qualifier;
}

static inline void resolution_release(struct resolution *resolution)
{
	vector_release(&resolution->events);
}
