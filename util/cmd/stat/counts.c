#include "cmd/stat/counts.h"

static bool is_partial(const struct counter_value *reading)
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
	counts_add_scope(counts, AGGR_GLOBAL, NULL);
}

struct aggr_row *counts_add_scope(struct counts *counts, enum aggr_mode kind, const char *label)
{
	struct aggr_row *scope = vector_add(&counts->scopes);

	scope->kind = kind;
	scope->label = arena_strdup(&counts->arena, label);
	scope->readings = arena_alloc(&counts->arena,
				      counts->events->events.len * sizeof(*scope->readings));
	return scope;
}

void counts_release(struct counts *counts)
{
	vector_release(&counts->scopes);
	vector_release(&counts->cpu_readings);
	notes_release(&counts->notes);
	arena_release(&counts->arena);
}

static double running_percent(const struct counter_value *reading)
{
	if (!is_partial(reading))
		return 100;
	return 100 * (double)reading->running_ns / (double)reading->enabled_ns;
}

/* One term of a name's sum: an event, or its parts on the PMUs of a hybrid CPU. */
struct term {
	struct counter_value reading;
	struct count_facts facts;
	uint64_t whole_ns;
	size_t end; /* the index after its last event */
};

static void add_part(struct term *term, const struct counter_value *part,
		     const struct count_facts *facts)
{
	if (counter_value_is_unavailable(&term->reading)) {
		term->reading = *part;
		term->facts = *facts;
	} else if (!counter_value_is_unavailable(part)) {
		counter_value_add(&term->reading, part);
		term->facts.kinds |= facts->kinds;
		term->facts.reason = term->facts.reason ? term->facts.reason : facts->reason;
	}
	term->whole_ns = MAX(term->whole_ns, part->enabled_ns + part->elsewhere_ns);
}

static struct term gather_term(const struct counts *counts, const struct aggr_row *scope,
			       size_t first, uint32_t kinds)
{
	const struct event_list *list = counts->events;
	struct term term = { { COUNT_UNSUPPORTED },
			     { .reason = "no kind of core has all the events" },
			     .end = first };

	do {
		const struct count_facts *facts = &counts->facts[term.end];

		if (!facts->kinds || facts->kinds & kinds)
			add_part(&term, &scope->readings[term.end], facts);
	} while (++term.end < list->events.len && list->events.at[term.end].continues_term);
	return term;
}

static struct stat_value missing_tally(const struct event_name *name, const struct term *term)
{
	struct stat_value tally = {
		name, term->reading.status,
		.facts = { term->facts.reason, term->facts.reason_id, .kinds = term->facts.kinds },
		.enabled_ns = term->reading.enabled_ns, .whole_ns = term->whole_ns
	};

	if (tally.status == COUNT_COUNTED) {
		tally.status = COUNT_NOT_COUNTED;
		tally.facts.reason = "nothing ran on the kind of core that counts it";
		tally.facts.reason_id = NULL;
		tally.is_idle = true;
	}
	return tally;
}

struct stat_value counts_value(const struct counts *counts, const struct aggr_row *scope,
			       const struct event_name *name)
{
	return counts_value_on(counts, scope, name, ALL_CORE_KINDS);
}

struct stat_value counts_value_on(const struct counts *counts, const struct aggr_row *scope,
				  const struct event_name *name, uint32_t kinds)
{
	struct stat_value tally = { .name = name, .status = COUNT_COUNTED };
	bool is_whole = true;
	__int128_t sum = 0;

	name_events_for_each(i, name)
		is_whole &= !(counts->facts[i].kinds & ~kinds);
	for (size_t i = name->first; i < name->first + name->count;) {
		struct term term = gather_term(counts, scope, i, kinds);
		const struct counter_value *reading = &term.reading;

		if (reading->status != COUNT_COUNTED ||
		    (term.whole_ns && !reading->enabled_ns && !reading->value))
			return missing_tally(name, &term);
		if (i == name->first) {
			tally.facts = term.facts;
			tally.enabled_ns = reading->enabled_ns;
			tally.whole_ns = term.whole_ns;
		}
		sum += (__int128_t)counter_value_scaled(reading) *
		       counts->events->events.at[i].sign;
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
	if (scope->spreads && is_whole)
		tally.spread = &scope->spreads[name - counts->events->names.at];
	tally.count = (int64_t)MAX(MIN(sum, INT64_MAX), INT64_MIN);
	return tally;
}
