/*
 * All that is known about one counter that would be opened. An explanation owns its strings, or
 * borrows them from its event list and its machine. One thread.
 */
#pragma once

#include "pmu/event/decode.h"
#include "pmu/event/event.h"

struct explanation {
	const struct event *event;
	const char *name; /* from name= or a glob, or else the best that its encoding has */
	const char *description; /* or NULL */
	struct strings other_names;
	const char *pmu_name; /* NULL if its type is no PMU's */
	const struct pmu *pmu; /* whose format the configs have, or NULL */
	VECTOR(struct decoded_field) fields;
	const char *modifiers; /* perf's letters, or "" */
	const char *perf_spec; /* a spelling that needs no table, or NULL */
	struct decoding decoding; /* empty unless it is a code of the CPU's own PMU */
	struct arena arena;
};

void explanation_init(struct explanation *explanation, const struct event_name *name,
		      const struct event *event, struct host *host);
void explanation_release(struct explanation *explanation);
