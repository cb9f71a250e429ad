#include "count/counts.h"

static bool is_partial(const struct reading *reading)
{
	return reading->running_ns < reading->enabled_ns;
}

unsigned attr_exclusions(const struct perf_event_attr *attr)
{
	const bool bits[] = { attr->exclude_user, attr->exclude_kernel, attr->exclude_hv,
			      attr->exclude_idle, attr->exclude_host,	attr->exclude_guest };
	unsigned exclusions = 0;

	for (size_t i = 0; i < ARRAY_SIZE(bits); i++)
		exclusions |= (unsigned)bits[i] << i;
	return exclusions;
}

void counts_init(struct counts *counts, const struct event_list *events)
{
	*counts = (struct counts){ .events = events };
	counts->facts = arena_alloc(&counts->arena, events->events.len * sizeof(*counts->facts));
	counts_add_scope(counts, SCOPE_TOTAL, NULL);
}

struct scope *counts_add_scope(struct counts *counts, enum scope_kind kind, const char *label)
{
	struct scope *scope = vector_add(&counts->scopes);

	scope->kind = kind;
	scope->label = arena_strdup(&counts->arena, label);
	scope->readings = arena_alloc(&counts->arena,
				      counts->events->events.len * sizeof(*scope->readings));
	return scope;
}

void counts_release(struct counts *counts)
{
	vector_release(&counts->scopes);
	notes_release(&counts->notes);
	arena_release(&counts->arena);
}

static double running_percent(const struct reading *reading)
{
	if (!is_partial(reading))
		return 100;
	return 100 * (double)reading->running_ns / (double)reading->enabled_ns;
}

/* One term of a name's sum: an event, or its parts on the PMUs of a hybrid CPU. */
struct term {
	struct reading reading;
	struct count_facts facts;
	size_t end; /* the index after its last event */
};

static bool is_refused(const struct reading *reading)
{
	return reading->status == READING_UNSUPPORTED || reading->status == READING_DENIED;
}

static struct term gather_term(const struct counts *counts, const struct scope *scope, size_t first)
{
	const struct event_list *list = counts->events;
	struct term term = { scope->readings[first], counts->facts[first], first + 1 };

	for (; term.end < list->events.len && list->events.at[term.end].continues_term;
	     term.end++) {
		const struct reading *part = &scope->readings[term.end];

		if (is_refused(&term.reading))
			term = (struct term){ *part, counts->facts[term.end], term.end };
		else if (!is_refused(part))
			(term.facts.system_wide ? reading_add : reading_join)(&term.reading, part);
	}
	return term;
}

struct tally counts_tally(const struct counts *counts, const struct scope *scope,
			  const struct event_name *name)
{
	struct tally tally = { .name = name, .status = READING_COUNTED };
	__int128_t sum = 0;

	for (size_t i = name->first; i < name->first + name->count;) {
		struct term term = gather_term(counts, scope, i);
		const struct reading *reading = &term.reading;

		if (reading->status != READING_COUNTED)
			return (struct tally){ .name = name,
					       .status = reading->status,
					       .facts.reason = term.facts.reason };
		if (i == name->first)
			tally.facts = term.facts;
		sum += (__int128_t)reading_estimate(reading) * counts->events->events.at[i].sign;
		tally.facts.user_only |= term.facts.user_only;
		tally.facts.covers = tally.facts.covers ? tally.facts.covers : term.facts.covers;
		tally.scaled |= is_partial(reading);
		if (i == name->first || running_percent(reading) < tally.running_percent) {
			tally.running_percent = running_percent(reading);
			tally.running_ns = reading->running_ns;
		}
		i = term.end;
	}
	tally.facts.reason = NULL;
	tally.spread = scope->spreads ? &scope->spreads[name - counts->events->names.at] : NULL;
	tally.count = (int64_t)MAX(MIN(sum, INT64_MAX), INT64_MIN);
	return tally;
}
