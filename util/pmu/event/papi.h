/* PAPI's presets. A CPU's own formulas are in its cpu_model. All of this is constant. */
#pragma once

#include "arch/model.h"

struct papi_preset {
	const char *name; /* "PAPI_TOT_CYC" */
	const char *description;
	const char *generic; /* the generic event that stands in on other CPUs, or NULL */
};

/* Sorted by name, and ends in a zeroed element. */
extern const struct papi_preset papi_presets[];

/* NULL if there is no model, or it has no formula of its own. */
const char *papi_formula_on(const struct cpu_model *model, const struct papi_preset *preset);
