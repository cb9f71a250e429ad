/*
 * Counts of tasks on a CPU with several kinds of core. Each kind has a PMU, whose events are
 * enabled wherever a task runs, so time on another kind looks like waiting for a counter. This
 * tells the two apart. It owns its counter, and borrows the machine. For the main thread.
 */
#pragma once

#include "cmd/stat/counts.h"
#include "pmu/counter/group.h"

struct core_kinds;

/* The kind's bit in `count_facts.kinds`. 0 unless `pmu` is one of several core PMUs. */
uint32_t core_kind_of(const struct pmu *pmu, struct host *host);
/* Appends the names of the PMUs of these kinds, as in "cpu_core" or "cpu_atom+cpu_lowpower". */
void core_kinds_describe(uint32_t kinds, const struct counts *counts, struct strbuf *out);

/* `counters` were opened for `request`. NULL if none follows tasks on one kind of core. */
struct core_kinds *core_kinds_new(const struct groups_request *request,
				  const struct counter *counters);
void core_kinds_free(struct core_kinds *kinds);
/* A counter to start and stop with the others. It may have no descriptors. */
const struct counter *core_kinds_clock(const struct core_kinds *kinds);
/* Call just after the total has been read. Its times are as far apart as `since_ns` and now. */
void core_kinds_measure(struct core_kinds *kinds, const struct counts *counts, uint64_t since_ns);
/* In each scope, leaves as a reading's time enabled only the time on its own kind of core. */
void core_kinds_settle(const struct core_kinds *kinds, struct counts *counts);
