/*
 * Corrects time_enabled on a hybrid CPU. Each type of core has a PMU, whose events stay enabled
 * wherever a task runs, so time on another type of core looks like multiplexing. Owns a dummy
 * counter, and borrows the host. For the main thread.
 */
#pragma once

#include "cmd/stat/counts.h"
#include "pmu/counter/group.h"

struct hybrid;

/* The PMU's bit in `count_facts.pmu_mask`. 0 unless `pmu` is one of several core PMUs. */
uint32_t hybrid_pmu_bit(const struct pmu *pmu, struct host *host);
/* Appends the names of the PMUs in the mask, as in "cpu_core" or "cpu_atom+cpu_lowpower". */
void hybrid_describe_pmus(uint32_t pmu_mask, const struct counts *counts, struct strbuf *out);

/* `counters` were opened for `request`. NULL if none counts tasks on a hybrid core PMU. */
struct hybrid *hybrid_new(const struct groups_request *request, const struct counter *counters);
void hybrid_free(struct hybrid *hybrid);
/* A counter to start and stop with the others. It may have no fds. */
const struct counter *hybrid_clock(const struct hybrid *hybrid);
/*
 * Call just after reading the total, which began at `began_ns`. `switching_ns` is the time that was
 * spent in starting and stopping the counters one by one. Both bound the skew between counters.
 */
void hybrid_measure(struct hybrid *hybrid, const struct counts *counts, uint64_t began_ns,
		    uint64_t switching_ns);
/* In each row, reduces an event's time enabled to the time spent on its own PMU's cores. */
void hybrid_correct_times(const struct hybrid *hybrid, struct counts *counts);
