/* The events that the kernel names alike on every CPU. All of this is constant. */
#pragma once

#include <linux/perf_event.h>
#include <stdint.h>

#include "pmu/host/host.h"

#define CACHE_CONFIG(cache, operation, result) ((cache) | (operation) << 8 | (result) << 16)

/* Each macro expands to a type and a config, for a row of a table or for event_is(). */
#define HARDWARE_EVENT(id) PERF_TYPE_HARDWARE, PERF_COUNT_HW_##id
#define SOFTWARE_EVENT(id) PERF_TYPE_SOFTWARE, PERF_COUNT_SW_##id
#define CACHE_EVENT(id, operation, result)                                                 \
	PERF_TYPE_HW_CACHE,                                                                \
		CACHE_CONFIG(PERF_COUNT_HW_CACHE_##id, PERF_COUNT_HW_CACHE_OP_##operation, \
			     PERF_COUNT_HW_CACHE_RESULT_##result)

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
/* What the event counts on this CPU, if that is not what its name says; else NULL. */
const char *generic_event_true_meaning(const struct generic_event *event, struct host *host);
