/* The time that sampled tasks spent on one kind of core. For the main thread. */
#pragma once

#include "cmd/record/sampler.h"
#include "pmu/counter/counter_value.h"

/*
 * A task's event is enabled on every kind of core, and can run on one. Returns the counter's
 * `totals` with the time on the others moved from `enabled_ns` to `elsewhere_ns`.
 */
struct counter_value totals_on_own_cores(const struct sampler *sampler,
					 const struct counter *counter,
					 struct counter_value totals);
