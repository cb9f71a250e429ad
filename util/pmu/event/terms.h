/* The terms of PMU/TERMS/ and of sysfs aliases: FIELD[=VALUE], period= and so on. */
#pragma once

#include "pmu/event/provider.h"

/* Whether the key is name, period, freq, a config word, or a field of `pmu` (may be NULL). */
bool term_is_known(const struct spec_term *term, const struct pmu *pmu);
/* Applies one term to `attr`, with the format of `pmu`. */
bool term_apply(const struct spec_term *term, const struct event_spec *spec, const struct pmu *pmu,
		struct perf_event_attr *attr, struct error *err);
/* Applies an alias's terms. The spec must give a value for each FIELD=? among them. */
bool terms_apply_alias(const struct pmu_alias *alias, const struct event_spec *spec,
		       const struct pmu *pmu, struct perf_event_attr *attr, struct error *err);
/* The last term with this key, or NULL. */
const struct spec_term *terms_find(const struct event_spec *spec, const char *key);
