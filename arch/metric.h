/*
 * Metrics as constant data. Every list ends in a zeroed element, and may be NULL.
 *
 * A formula, from the loosest binding to the tightest (see Documentation/metrics.md):
 *
 *	A if CONDITION else B	or	and	< <= > >= == !=		+ -	* /	-A
 *	(A)  1.5  0x10  min(A, B)  max(A, B)  NAME
 *
 *	#CONSTANT  has(EVENT)  boxes(EVENT)  permitted(EVENT)  flagged(METRIC)  unknown('REASON')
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
	const char *groups; /* other names for -M that choose it, between semicolons */
	const char *alias; /* another name of its own */
	const char
		*defect; /* why `formula`, which is then the vendor's text, cannot be evaluated */
	double scale; /* from the formula's value to `unit`; 0 for none */
	bool overlaps; /* it counts time that its siblings count too, so it is no bottleneck */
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

struct metric_set {
	const char *title; /* "Intel Haswell" */

	/* It applies to each core PMU of its table's CPUs that has these; with none, to the host.
	 */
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

/* Both return NULL if the set lacks the name. Only metric names ignore case. */
const struct metric *metric_set_find(const struct metric_set *set, const char *name);
const struct metric_event *metric_set_event(const struct metric_set *set, const char *name);
/* Whether `group`, in any letter case, is one of its `groups`. */
bool metric_is_in_group(const struct metric *metric, const char *group);
/* The deepest level of the set's TopDown tree, or 0 if it has no tree. */
unsigned metric_set_depth(const struct metric_set *set);

static inline bool metric_set_has(const struct metric_set *set, const struct metric *metric)
{
	return !set->last_level || metric->level <= set->last_level;
}

#define metric_set_for_each(item, set) \
	for (const struct metric *item = (set)->metrics; (item) && (item)->name; (item)++)

static inline bool metric_is_percentage(const struct metric *metric)
{
	return metric->unit && strcmp(metric->unit, "%") == 0;
}
