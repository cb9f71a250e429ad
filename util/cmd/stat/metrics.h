/*
 * Evaluates the metrics of a plan over counts, which must include the plan's events. The results
 * borrow from the plan. One thread.
 */
#pragma once

#include "cmd/stat/counts.h"
#include "cmd/stat/metric_result.h"

/* Replaces `results` with one for each shown metric, in the plan's order but largest tree first. */
void metric_results_compute(struct metric_results *results, const struct metric_plan *plan,
			    const struct counts *counts, const struct aggr_row *row);
void metric_results_release(struct metric_results *results);

/* For CSV, whose rows cannot show it. */
void metrics_note_path(const struct metric_plan *plan, struct counts *counts);
/* Says which metrics of the total are not available or not plausible, and why. */
void metrics_add_notes(const struct metric_plan *plan, const struct counts *counts,
		       struct notes *notes);
/* Appends what follows 'pmt record -e' to find the code behind a metric that has `record`. */
void metric_add_record_event(const struct chosen_metric *chosen, struct strbuf *out);
/* Fails if every metric needs a counter that did not open. There is a counter for each event. */
bool metrics_check_counters(const struct metric_plan *plan, const struct event_list *events,
			    const struct counter *counters, struct error *err);
