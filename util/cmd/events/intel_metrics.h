/* A file of metrics from Intel's perfmon. One thread. */
#pragma once

#include "cmd/events/metric_builder.h"
#include "cmd/events/perfmon_event.h"

/* `latencies` has no root if the CPU has no such file. `core` has the CPU's core events. */
bool intel_add_metrics(struct import *import, struct cpu_table table, struct document *document,
		       struct document *latencies, const struct event_builder *core);

/* What Linux's files, which are made from Intel's, need in the same way. */

/* Appends an event of a formula, or the term that stands in where its whole core is not measured.
 */
void intel_add_event(struct metric_builder *builder, const char *name, struct strbuf *out);
/* Sets the `record` of a node: the first event of `names` that exists, or else cycles. */
void intel_set_record(struct metric *metric, const char *names, const struct event_builder *core,
		      struct arena *arena);
/* Sets what else pmt knows about a node of that name. */
void intel_complete_node(struct metric *metric);
