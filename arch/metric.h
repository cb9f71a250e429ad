/*
 * Metrics as constant data. Every list ends in a zeroed element, and may be NULL.
 *
 * A formula, from the loosest binding to the tightest (see Documentation/metrics.md):
 *
 *	A if CONDITION else B	or	and	< <= > >= == !=		+ -	* /	-A
 *	(A)  1.5  0x10  min(A, B)  max(A, B)  NAME
 *
 *	#smt_on		1 if cores run several threads now, else 0
 *	#core_wide	1 if every thread of each core is measured, and they are summed
 *	#slots		the core PMU's caps/slots
 *	#cpus		how many are online
 *	#elapsed	seconds
 *	permitted(EVENT)	0 if the kernel denies this user the event, else 1
 *	flagged(METRIC)		1 if it was chosen too and its `flag` holds, else 0
 *
 * A NAME is a term, an event or a metric of the same set, in that order, or else an event as typed
 * after -e. It may hold '-', '.' and ':', so a minus needs spaces. A metric's name stands for its
 * formula, a fraction for a percentage. A condition on the host alone is resolved first, and
 * the events of the other branch are never opened.
 */
#pragma once

#include "arch/model.h"

struct metric {
	const char *name; /* "frontend_bound" */
	const char *formula;
	const char *unit; /* "%" for a fraction, which is shown times 100; NULL for none */
	const char *description; /* one line, for a listing */
	const char *title; /* in the tree: "Frontend bound" */
	const char *parent; /* a name; NULL at the top */
	uint8_t level; /* the first --td-level that shows it; 0 outside the tree */
	bool is_signed; /* a negative value is meaningful, and no error of measurement */
	const char *flag; /* a formula that says it deserves attention; it opens no events */
	const char *meaning; /* one line: what to conclude if it is the bottleneck */
	const char *record; /* the event that finds the code at fault; valid in PMU/.../ too */
};

/* A named part of formulas, which is neither listed nor shown. */
struct metric_term {
	const char *name;
	const char *formula;
	/* Makes each metric that uses the term an approximation, and says why. */
	const char *caveat, *hint;
};

/* An event of the set's core PMU. Its row of counts has this name. */
struct metric_event {
	const char *name;
	uint64_t config; /* as for PERF_TYPE_RAW */
	const char *alias; /* instead of `config`: a file of the PMU's events/ */
	uint32_t counters; /* GENERAL() and FIXED() bits; 0 for any general counter */
	bool is_free; /* it takes no counter, and opens only in the first group, as topdown-* do */
};

/* Ranges include both ends; a last value of 0 means the first alone. */
struct metric_cpus {
	enum arch arch;
	const char *vendor; /* NULL for any */
	uint32_t family; /* 0 for any */
	uint32_t model, last_model; /* both 0 for any */
	uint32_t stepping, last_stepping;
	bool stepping_matters; /* set it for the range to apply */
};

struct metric_set {
	const char *name; /* "haswell" */
	const char *title; /* "Intel Haswell" */

	/* It applies to each core PMU for which all of these hold; with none, to the host. */
	const struct metric_cpus *cpus; /* any of them */
	const char *pmu; /* "cpu_atom" */
	const char *const *aliases; /* files that the PMU's events/ must have */
	bool needs_slots; /* caps/slots is there, and not 0 */

	const struct metric *metrics; /* children follow their parent */
	uint8_t last_level; /* deeper metrics of a shared table do not apply; 0 for no limit */
	const struct metric_term *terms;
	const struct metric_event *events;
	const char *total; /* a metric, such as "cpi", that the tree's fractions divide up */

	uint8_t general_counters; /* that a group may use; 0 leaves it to the kernel */
	const char *const *in_every_group; /* names of `events`; the first leads */
	/*
	 * One of `in_every_group`. Each event is scaled by this one, as if its group had run when
	 * the first did. Groups are then filled in the order of `events`, and otherwise metric by
	 * metric.
	 */
	const char *clock;
};

/*
 * Ends in NULL. Of the sets that apply to a PMU, the first with a tree gives the tree, and hides
 * the later sets that have one. Otherwise the first that has a name gives the metric.
 */
extern const struct metric_set *const metric_sets[];
/* The set whose `cpus` lists every AMD Zen. */
extern const struct metric_set zen_set;
