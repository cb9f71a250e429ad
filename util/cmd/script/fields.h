/* Which fields `pmt script` prints for each kind of event. */
#pragma once

#include <linux/perf_event.h>

#include "base/notes.h"

enum script_field {
	SHOW_COMM = 1 << 0,
	SHOW_PID = 1 << 1,
	SHOW_TID = 1 << 2,
	SHOW_CPU = 1 << 3,
	SHOW_TIME = 1 << 4,
	SHOW_PERIOD = 1 << 5,
	SHOW_EVENT = 1 << 6,
	SHOW_TRACE = 1 << 7,
	SHOW_ADDR = 1 << 8,
	SHOW_IP = 1 << 9,
	SHOW_SYM = 1 << 10,
	SHOW_SYMOFF = 1 << 11,
	SHOW_DSO = 1 << 12,
};

/* It starts as { 0 }, which gives the defaults. */
struct script_fields {
	struct field_choice {
		bool replaces;
		unsigned added, removed;
	} by_type[PERF_TYPE_MAX + 1]; /* the last is for the PMUs that are numbered at boot */
};

void script_field_add_names(struct strings *all);
/* Applies one "[TYPE:]FIELD,..." in which a field may have a + or a - before it. */
bool script_fields_parse(struct script_fields *fields, const char *text, struct error *err);
/* The set of enum script_field for an event. Notes those that were asked for and not recorded. */
unsigned script_fields_for(const struct script_fields *fields, const struct perf_event_attr *attr,
			   bool with_stacks, struct notes *notes);
