/*
 * Events in the JSON of Intel's perfmon, which Linux's pmu-events uses too, for every vendor. One
 * thread.
 */
#pragma once

#include "cmd/events/document.h"

/* A list of events that is being gathered. It owns their strings, and starts as { 0 }. */
struct event_builder {
	VECTOR(struct table_event) events;
	uint8_t general_counters;
	struct arena arena;
};

void event_builder_add(struct event_builder *builder, struct table_event event);
/* Adds the list as a table, unless it is empty. */
void event_builder_finish(struct event_builder *builder, struct import *import,
			  struct cpu_table table);
/* NULL if there is no event of that name, in any letter case. */
const struct table_event *event_builder_find(const struct event_builder *builder, const char *name);
void event_builder_release(struct event_builder *builder);

/* What is wrong with an object sets the document's error. The strings are the document's. */
struct table_event perfmon_core_event(struct document *document, const json_t *object,
				      enum arch arch);
/* The event has no `pmu` if pmt cannot tell how the kernel offers it. */
struct table_event perfmon_uncore_event(struct document *document, const json_t *object);
/* The topic that an event's name suggests. */
const char *topic_of_name(const char *name);
