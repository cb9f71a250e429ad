/* The events that record -M samples. It keeps nothing. One thread. */
#pragma once

#include "base/vector.h"
#include "pmu/event/event.h"

/*
 * Appends the events that the metrics need, after the last -e. Unless -e names some of them, they
 * become a group for leader sampling. Fails if 'pmt report' could not show a metric.
 */
bool metric_events_add(const struct strings *lists, struct host *host, struct event_list *events,
		       struct error *err);
