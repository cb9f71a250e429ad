/* The events that the kernel names alike on every CPU. All of this is constant. */
#pragma once

#include <linux/perf_event.h>
#include <stdint.h>

#include "base/suggest.h"

struct generic_event {
	uint32_t type;
	uint64_t config;
	const char *name;
	const char *alias; /* or NULL */
	const char *description;
};

/* Hardware, software, then cache events, each in the kernel's order. It ends in a NULL name. */
extern const struct generic_event generic_events[];

#define generic_events_for_each(event) \
	for (const struct generic_event *event = generic_events; (event)->name; (event)++)

/* By name or alias in any letter case, or by any of perf's spellings of a cache event; or NULL. */
const struct generic_event *generic_event_named(const char *name);
/* NULL if the type and config are not those of a generic event. */
const struct generic_event *generic_event_of(uint32_t type, uint64_t config);
/* Offers every name and alias. */
void generic_events_suggest(struct suggestions *suggestions);
