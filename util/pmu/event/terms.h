/*
 * What stands between slashes, and in the kernel's aliases: FIELD[=VALUE], period= and the like. It
 * owns nothing.
 */
#pragma once

#include "pmu/event/provider.h"

/* Whether the term is one of pmt's own or a field of `pmu`, which may be NULL. */
bool term_is_known(const struct spec_term *term, const struct pmu *pmu);
/* Applies a setting. The fields are those of `pmu`. */
bool term_apply(const struct spec_term *term, const struct event_spec *spec, const struct pmu *pmu,
		struct perf_event_attr *attr, struct error *err);
/* Applies an alias's terms. The spec must give those that the kernel left open. */
bool terms_apply_alias(const struct pmu_alias *alias, const struct event_spec *spec,
		       const struct pmu *pmu, struct perf_event_attr *attr, struct error *err);
/* The last term with this key, or NULL. */
const struct spec_term *terms_find(const struct event_spec *spec, const char *key);
