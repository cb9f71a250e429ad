/*
 * A list of events under their vendor's names, which is how perf names them too. It is constant
 * data, and its lists end in a zeroed element.
 */
#pragma once

#include "arch/model.h"

struct table_event {
	const char *name;
	uint64_t config; /* of a core event, as for PERF_TYPE_RAW */
	const char *topic;
	const char *description; /* one line, or NULL */
	uint64_t config1;
	const char *details; /* the vendor's longer description, or NULL */
	uint32_t counters; /* GENERAL() and FIXED() bits; 0 for any general counter */
	uint16_t flags; /* ENTRY_* */
	variant_set variants; /* only in the source of a built-in table */

	/* Set for an uncore event, whose bits are placed by the kernel's format for its PMU. */
	const char *pmu; /* without a box's number: "uncore_imc" */
	const char *terms; /* "event=0x5,umask=0xcf" */
	const char *unit; /* NULL for a plain count */
	double scale; /* to `unit` */
};

struct event_table {
	const struct table_event *events; /* once compiled, sorted by name without regard to case */
	size_t count; /* likewise */
	uint8_t general_counters; /* of the core PMU; 0 if unknown */
	variant_set variant; /* only in the source of a built-in table */
};

/* The first event of that name, in any letter case, or NULL. Others of the name follow it. */
const struct table_event *event_table_find(const struct event_table *table, const char *name);

/* What the kernel shows of such a CPU's core PMU in format/ and events/, as far as tables need. */
const struct model_file *cpu_usual_formats(const struct cpu_identity *cpu);
const struct model_file *cpu_usual_aliases(const struct cpu_identity *cpu);
