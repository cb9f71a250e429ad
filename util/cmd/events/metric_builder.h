/*
 * A set of metrics that is being gathered from a vendor's file. It owns their strings, and starts
 * as { 0 }. One thread.
 */
#pragma once

#include "cmd/events/import.h"

#define NO_LATENCY "unknown('it needs the latency of retirement, which only sampling gives')"
/* Ticks of the TSC while the target ran. Unlike msr/tsc/, this needs no privilege. */
#define CYCLES_ON_CPU "(task-clock * #tsc_hz / 1000)"

struct metric_builder {
	VECTOR(struct metric) metrics;
	VECTOR(struct metric_term) terms;
	struct strings aliases; /* that the tree needs of its PMU; constants */
	struct arena arena;
};

/*
 * Copies a metric, whose formula and threshold are in pmt's grammar. If `is_times_100`, the formula
 * gives a percentage. A second metric of a name is left out.
 */
void metric_builder_add(struct metric_builder *builder, struct metric metric, bool is_times_100);
/* Likewise, unless there is a term of that name. */
void metric_builder_add_term(struct metric_builder *builder, struct metric_term term);
struct metric *metric_builder_find(const struct metric_builder *builder, const char *name);
/*
 * Adds the set as a table. A formula that does not parse becomes a defect. Each is written anew,
 * with the name of another metric in place of a copy of that metric's formula. The nodes of the
 * tree are put in order, each before its children.
 */
void metric_builder_finish(struct metric_builder *builder, struct import *import,
			   struct cpu_table table);
void metric_builder_release(struct metric_builder *builder);

/* Appends `text`, with each word as `rewrite` appends it. A word is a name or a constant. */
void rewrite_words(const char *text, const char *word_characters,
		   void (*rewrite)(const char *word, void *context, struct strbuf *out),
		   void *context, struct strbuf *out);
/* Replaces each `from` in `text`. */
void replace_all(struct strbuf *text, const char *from, const char *to);
/* "Memory_Bound" gives "Memory bound", and "DRAM_Bound" gives "DRAM bound". */
const char *node_title(struct arena *arena, const char *name);
/* The first sentence of a description, without "This metric estimates" and the like; or NULL. */
const char *metric_summary(struct arena *arena, const char *description);
/* The start of a description, with the node's title as its subject; or NULL. */
const char *node_meaning(struct arena *arena, const char *title, const char *description);
