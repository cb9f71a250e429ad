#include "target/listing.h"

#include "base/str.h"
#include "metric/plan.h"
#include "target/diagnosis.h"

static void probe_event(struct counter *probe, const struct event *event, struct machine *machine)
{
	counter_probe(probe, event, machine);
	/* It opened, but could never count anything. */
	if (probe->fell_back_to_user && event_is_kernel_only(event)) {
		struct permissions permissions = permissions_read();
		struct obstacle obstacle = diagnose_user_only(&permissions);

		probe->fell_back_to_user = false;
		probe->state = obstacle.state;
		probe->reason = obstacle.reason;
		probe->remedy = obstacle.remedy;
	}
	/* That advice is for other commands: this user has already taken it. */
	if (probe->remedy && strstr(probe->remedy, "'pmt list'"))
		free(take(&probe->remedy));
}

/* A metric fares as the first of its events that does not open, or else as the last. */
static void probe_metric(struct listing *listing, size_t entry, struct machine *machine)
{
	const struct catalog_entry *listed = &listing->catalog.entries.at[entry];
	struct metric_request request = { .lists = &listed->name, .list_count = 1 };
	SCOPED(metric_plan) plan = { 0 };
	struct event_list *list = vector_add(&listing->lists);
	struct counter *probe = NULL;
	struct error ignored = { 0 };

	if (!metric_plan_build(&plan, &request, machine, list, &ignored))
		return;
	vector_for_each(const struct event, event, &list->events) {
		if (listed->pmu && event->pmu && !str_equal(listed->pmu, event->pmu->name))
			continue;
		if (probe) {
			counter_release(probe);
			listing->probes.len--;
		}
		map_put(&listing->probe_by_entry, entry, (uint32_t)listing->probes.len);
		probe = vector_add(&listing->probes);
		probe_event(probe, event, machine);
		if (probe->state != COUNTER_OPEN)
			return;
	}
}

/* Fails for a name that is not whole without a unit mask or a parameter. */
static bool probe_entry(struct listing *listing, size_t entry, struct machine *machine)
{
	struct event_list list = { 0 };
	struct error ignored = { 0 };

	if (!event_list_parse(&list, machine, listing->catalog.entries.at[entry].name, &ignored)) {
		event_list_release(&list);
		return false;
	}
	map_put(&listing->probe_by_entry, entry, (uint32_t)listing->probes.len);
	vector_push(&listing->lists, list);
	probe_event(vector_add(&listing->probes), list.events.at, machine);
	return true;
}

void listing_probe(struct listing *listing, struct machine *machine)
{
	const struct event_kind *tried = NULL;

	for (size_t i = 0; i < listing->catalog.entries.len; i++) {
		const struct event_kind *kind = listing->catalog.entries.at[i].kind;

		if ((kind->folded && listing->folded) || (kind->tried_once && kind == tried))
			continue;
		if (listing->catalog.entries.at[i].metric)
			probe_metric(listing, i, machine);
		else if (probe_entry(listing, i, machine))
			tried = kind;
	}
	counters_explain(listing->probes.at, listing->probes.len, &listing->notes);
}

const struct counter *listing_probe_of(const struct listing *listing, size_t entry)
{
	uint32_t probe = map_get(&listing->probe_by_entry, entry);

	return probe == MAP_ABSENT ? NULL : &listing->probes.at[probe];
}

void listing_release(struct listing *listing)
{
	vector_for_each(struct counter, probe, &listing->probes)
		counter_release(probe);
	vector_for_each(struct event_list, list, &listing->lists)
		event_list_release(list);
	vector_release(&listing->probes);
	vector_release(&listing->lists);
	map_release(&listing->probe_by_entry);
	catalog_release(&listing->catalog);
	notes_release(&listing->notes);
}
