/*
 * What list --explain shows about one event. An explanation owns its strings, or borrows them from
 * the event list and the host. One thread.
 */
#pragma once

#include "pmu/event/decode.h"
#include "pmu/event/event.h"

struct explanation {
	const struct event *event;
	const char *name; /* from name= or a glob, or else the encoding's best name */
	const char *description; /* or NULL */
	struct strings other_names;
	const char *pmu_name; /* NULL if no PMU has the event's type */
	const struct pmu *pmu; /* the PMU whose format decodes the configs, or NULL */
	VECTOR(struct decoded_field) fields;
	const char *modifiers; /* perf's letters, or "" */
	const char *perf_spec; /* a spelling that perf takes without a table, or NULL */
	struct decoding decoding; /* empty unless it is a code of the CPU's own PMU */
	struct arena arena;
};

void explanation_init(struct explanation *explanation, const struct event_name *name,
		      const struct event *event, struct host *host);
void explanation_release(struct explanation *explanation);
