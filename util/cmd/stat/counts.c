/* Holds the counts of a run, and sums and scales them for each event name. */
#include "cmd/stat/counts.h"

static bool is_partial(const struct counter_value *raw)
{
	return raw->running_ns < raw->enabled_ns;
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
	counts_add_row(counts, AGGR_GLOBAL, NULL);
}

struct aggr_row *counts_add_row(struct counts *counts, enum aggr_mode mode, const char *label)
{
	struct aggr_row *row = vector_add(&counts->rows);

	row->mode = mode;
	row->label = arena_strdup(&counts->arena, label);
	row->raw = arena_alloc(&counts->arena, counts->events->events.len * sizeof(*row->raw));
	return row;
}

void counts_release(struct counts *counts)
{
	vector_release(&counts->rows);
	vector_release(&counts->cpu_values);
	notes_release(&counts->notes);
	arena_release(&counts->arena);
}

static double running_percent(const struct counter_value *raw)
{
	if (!is_partial(raw))
		return 100;
	return 100 * (double)raw->running_ns / (double)raw->enabled_ns;
}

/* One term of a name's sum: an event, or its parts on the PMUs of a hybrid CPU. */
struct term {
	struct counter_value raw;
	struct count_facts facts;
	uint64_t whole_ns;
	size_t end; /* the index after its last event */
};

static void add_part(struct term *term, const struct counter_value *part,
		     const struct count_facts *facts)
{
	if (counter_value_is_unavailable(&term->raw)) {
		term->raw = *part;
		term->facts = *facts;
	} else if (!counter_value_is_unavailable(part)) {
		counter_value_add(&term->raw, part);
		term->facts.pmu_mask |= facts->pmu_mask;
		term->facts.reason = term->facts.reason ? term->facts.reason : facts->reason;
	}
	term->whole_ns = MAX(term->whole_ns, part->enabled_ns + part->elsewhere_ns);
}

static struct term gather_term(const struct counts *counts, const struct aggr_row *row,
			       size_t first, uint32_t pmu_mask)
{
	const struct event_list *list = counts->events;
	struct term term = { { COUNT_UNSUPPORTED },
			     { .reason = "no kind of core has all the events" },
			     .end = first };

	do {
		const struct count_facts *facts = &counts->facts[term.end];

		if (!facts->pmu_mask || facts->pmu_mask & pmu_mask)
			add_part(&term, &row->raw[term.end], facts);
	} while (++term.end < list->events.len && list->events.at[term.end].continues_term);
	return term;
}

static struct stat_value missing_value(const struct event_name *name, const struct term *term)
{
	struct stat_value value = { name, term->raw.status,
				    .facts = { term->facts.reason, term->facts.reason_id,
					       .pmu_mask = term->facts.pmu_mask },
				    .enabled_ns = term->raw.enabled_ns,
				    .whole_ns = term->whole_ns };

	if (value.status == COUNT_COUNTED) {
		value.status = COUNT_NOT_COUNTED;
		value.facts.reason = "nothing ran on the kind of core that counts it";
		value.facts.reason_id = NULL;
		value.is_idle = true;
	}
	return value;
}

struct stat_value counts_value(const struct counts *counts, const struct aggr_row *row,
			       const struct event_name *name)
{
	return counts_value_on(counts, row, name, ALL_CORE_PMUS);
}

struct stat_value counts_value_on(const struct counts *counts, const struct aggr_row *row,
				  const struct event_name *name, uint32_t pmu_mask)
{
	struct stat_value value = { .name = name, .status = COUNT_COUNTED };
	bool is_whole = true;
	__int128_t sum = 0;

	name_events_for_each(i, name)
		is_whole &= !(counts->facts[i].pmu_mask & ~pmu_mask);
	for (size_t i = name->first; i < name->first + name->count;) {
		struct term term = gather_term(counts, row, i, pmu_mask);
		const struct counter_value *raw = &term.raw;

		if (raw->status != COUNT_COUNTED ||
		    (term.whole_ns && !raw->enabled_ns && !raw->value))
			return missing_value(name, &term);
		if (i == name->first) {
			value.facts = term.facts;
			value.enabled_ns = raw->enabled_ns;
			value.whole_ns = term.whole_ns;
		}
		sum += (__int128_t)counter_value_scaled(raw) * counts->events->events.at[i].sign;
		value.facts.user_only |= term.facts.user_only;
		value.facts.covers = value.facts.covers ? value.facts.covers : term.facts.covers;
		value.scaled |= is_partial(raw);
		if (i == name->first || running_percent(raw) < value.running_percent) {
			value.running_percent = running_percent(raw);
			value.running_ns = raw->running_ns;
		}
		i = term.end;
	}
	value.facts.reason = NULL;
	if (row->spreads && is_whole)
		value.spread = &row->spreads[name - counts->events->names.at];
	value.count = (int64_t)MAX(MIN(sum, INT64_MAX), INT64_MIN);
	return value;
}
