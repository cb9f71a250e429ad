/* Decides by the tables whether events can count at the same time. */
#include "pmu/event/slots.h"
#include "pmu/host/host_tables.h"
#include "pmu/metric/plan_private.h"

/* The number of general counters assumed for a PMU that no table describes. */
#define USUAL_COUNTERS 4
/* It has a counter of its own, and the kernel names it before any table does. */
#define ARM_CPU_CYCLES 0x11
#define COUNTER_BITS 32
/* Intel's two registers for the filters of offcore events. */
#define OFFCORE_REGISTERS 2

struct matching {
	uint32_t tried;
	const uint32_t *holders[COUNTER_BITS];
};

/* Gives the event a counter, moving other events if needed (bipartite matching). */
static bool assign_counter(struct matching *matching, const uint32_t *usable)
{
	for (unsigned i = 0; i < COUNTER_BITS; i++) {
		if (!(*usable & ~matching->tried & 1U << i))
			continue;
		matching->tried |= 1U << i;
		if (!matching->holders[i] || assign_counter(matching, matching->holders[i])) {
			matching->holders[i] = usable;
			return true;
		}
	}
	return false;
}

bool counters_match(const struct ids *usable)
{
	struct matching matching = { 0 };

	vector_for_each(const uint32_t, counters, usable) {
		matching.tried = 0;
		if (*counters && !assign_counter(&matching, counters))
			return false;
	}
	return true;
}

const void *leaf_domain(const struct metric_leaf *leaf, struct host *host)
{
	static const char cores, northbridge;
	const struct event *event = leaf->parsed.events.at;

	/* Only a leader can be pinned or exclusive, and then its whole group is. */
	if (leaf->event || event->attr.pinned || event->attr.exclusive)
		return NULL;
	/* A PMU without that field, such as that of energy, has a counter for each event. */
	if (!event_is_hardware(event))
		return pmu_is_uncore(event->pmu) && pmu_format_named(event->pmu, "umask") ?
			       event->pmu :
			       NULL;
	if (event->flags & ENTRY_NODE_WIDE)
		return &northbridge;
	return leaf->from.pmu && host_is_hybrid(host) ? (const void *)leaf->from.pmu : &cores;
}

/* What the events of one PMU ask of it. */
struct demand {
	struct ids usable; /* each event's counters */
	uint64_t filters[OFFCORE_REGISTERS];
	size_t filter_count, general_count;
	const struct event *slots; /* the event, or one that needs it as its leader */
	bool is_impossible, has_loner;
};

static void demand_release(struct demand *demand)
{
	ids_release(&demand->usable);
}

static void add_filter(struct demand *demand, const struct event *event)
{
	size_t room = event_is_hardware(event) ? OFFCORE_REGISTERS : 1;

	for (size_t i = 0; i < demand->filter_count; i++)
		if (demand->filters[i] == event->attr.config1)
			return;
	if (demand->filter_count < room)
		demand->filters[demand->filter_count++] = event->attr.config1;
	else
		demand->is_impossible = true;
}

static void add_event(struct demand *demand, const struct event *event, uint32_t general,
		      struct host *host)
{
	if (event_is_slots(event, host) || event_needs_slots(event, host)) {
		demand->is_impossible |= demand->slots &&
					 !events_have_same_levels(demand->slots, event);
		demand->slots = event;
		return;
	}
	bool is_arm_cycles = host_cpu(host)->arch == ARCH_ARM64 &&
			     event->attr.config == ARM_CPU_CYCLES && event_is_hardware(event);

	vector_push(&demand->usable,
		    event->counters ? event->counters : general | (is_arm_cycles ? FIXED(0) : 0));
	demand->general_count += !(event->counters >> MAX_GENERAL_COUNTERS);
	demand->has_loner |= event->flags & ENTRY_TAKEN_ALONE;
	if (event->attr.config1)
		add_filter(demand, event);
}

/* `first` is an event of the domain, on the PMU that is to be tried. */
static bool fits_pmu(const struct planner *planner, const struct ids *leaves, const void *domain,
		     const struct event *first)
{
	unsigned count = event_is_hardware(first) ?
				 host_general_counters(planner->host, first->pmu) :
				 0;
	uint32_t general = GENERAL(count ? count : USUAL_COUNTERS) - 1;
	SCOPED(demand) demand = { 0 };

	vector_for_each(const uint32_t, index, leaves) {
		const struct metric_leaf *leaf = &planner->leaves.at[*index];

		vector_for_each(const struct event, event, &leaf->parsed.events)
			if (leaf->domain == domain &&
			    (event->pmu == first->pmu || !event->pmu || !first->pmu))
				add_event(&demand, event, general, planner->host);
	}
	return !demand.is_impossible && !(demand.has_loner && demand.general_count > 1) &&
	       counters_match(&demand.usable);
}

bool leaves_fit(const struct planner *planner, const struct ids *leaves)
{
	const struct pmu *tried_pmu = NULL;
	uint32_t tried_scope = 0;
	bool has_tried = false;

	vector_for_each(const uint32_t, index, leaves) {
		const struct metric_leaf *leaf = &planner->leaves.at[*index];

		for (size_t i = 0; leaf->domain && i < leaf->parsed.events.len; i++) {
			const struct event *event = &leaf->parsed.events.at[i];
			uint32_t scope = event->flags & ENTRY_NODE_WIDE;

			/* The boxes of an uncore PMU are all alike. */
			if ((has_tried && tried_pmu == event->pmu && tried_scope == scope) ||
			    (i && !event_is_hardware(event)))
				continue;
			if (!fits_pmu(planner, leaves, leaf->domain, event))
				return false;
			has_tried = true;
			tried_pmu = event->pmu;
			tried_scope = scope;
		}
	}
	return true;
}
