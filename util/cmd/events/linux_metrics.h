/* The metrics of Linux's pmu-events. It owns nothing. One thread. */
#pragma once

#include "cmd/events/metric_builder.h"
#include "cmd/events/perfmon_event.h"

/* Adds the metric as it is on `cpu`. What is wrong with the object sets the document's error. */
void linux_add_metric(struct metric_builder *builder, struct document *document,
		      const json_t *object, const struct event_builder *core,
		      const struct cpu_identity *cpu);

/*
 * A formula for Arm may ask which CPU it is on. Of the MIDRs that `text` asks for, this gives the
 * latest that `cpu` matches, or 0. CPUs with the same result have the same formulas.
 */
uint64_t linux_matched_midr(const char *text, const struct cpu_identity *cpu);

#define ASKS_FOR_CPU "strcmp_cpuid_str("
