#include "cmd/list/probe.h"

#include "base/str.h"
#include "pmu/counter/open.h"
#include "pmu/counter/open_error.h"
#include "pmu/event/parse_events.h"
#include "pmu/metric/plan.h"

static void probe_event(struct counter *probe, const struct event *event, struct host *host)
{
	counter_probe(probe, event, host);
	/* It opened, but could never count anything. */
	if (probe->fell_back_to_user && event_is_kernel_only(event)) {
		struct permissions permissions = permissions_read();
		struct open_error open_error = diagnose_user_only(&permissions);

		probe->fell_back_to_user = false;
		probe->state = open_error.state;
		probe->reason = open_error.reason;
		probe->hint = open_error.hint;
		probe->reason_id = open_error.id;
	}
	/* That advice is for other commands: this user has already taken it. */
	if (id_is(probe->reason_id, ID_NO_SUCH_EVENT))
		free(take(&probe->hint));
}

/* A name fares as the best of its parts on the kinds of core, and is limited to those that open. */
static void probe_name(struct listing *listing, size_t entry, const struct event *events,
		       size_t count, struct host *host)
{
	struct counter *best = vector_add(&listing->probes);
	SCOPED(strbuf) pmus = { 0 };
	bool lacks_part = false;

	hashmap_put(&listing->probe_by_entry, entry, (uint32_t)listing->probes.len - 1);
	for (size_t i = 0; i < count && (!i || events[i].continues_term); i++) {
		SCOPED(counter) part = { 0 };

		probe_event(&part, &events[i], host);
		lacks_part |= part.state != COUNTER_OPEN;
		if (part.state == COUNTER_OPEN && events[i].pmu)
			strbuf_add_item(&pmus, "+", events[i].pmu->name);
		if (i && (part.state != COUNTER_OPEN || best->state == COUNTER_OPEN))
			continue;
		counter_release(best);
		*best = part;
		part = (struct counter){ 0 };
	}
	if (lacks_part && pmus.len)
		listing->catalog.entries.at[entry].only_on = arena_strdup(&listing->catalog.arena,
									  pmus.at);
}

/* A metric fares as the first of its events that does not open, or else as the last. */
static void probe_metric(struct listing *listing, size_t entry, struct host *host)
{
	const struct catalog_entry *listed = &listing->catalog.entries.at[entry];
	struct metric_request request = { .lists = &listed->name, .list_count = 1 };
	SCOPED(metric_plan) plan = { 0 };
	struct event_list *list = vector_add(&listing->lists);
	size_t earlier_probes = listing->probes.len;
	struct error ignored = { 0 };

	if (!metric_plan_build(&plan, &request, host, list, &ignored))
		return;
	vector_for_each(const struct event_name, name, &list->names) {
		const struct event *event = &list->events.at[name->first];

		if (listed->pmu && name->count == 1 && event->pmu &&
		    !str_equal(listed->pmu, event->pmu->name))
			continue;
		if (listing->probes.len > earlier_probes)
			counter_release(&listing->probes.at[--listing->probes.len]);
		probe_name(listing, entry, event, name->count, host);
		if (vector_last(&listing->probes)->state != COUNTER_OPEN)
			return;
	}
}

/* Fails for a name that is not whole without a unit mask or a parameter. */
static bool probe_entry(struct listing *listing, size_t entry, struct host *host)
{
	struct event_list list = { 0 };
	struct error ignored = { 0 };

	if (!event_list_parse(&list, host, listing->catalog.entries.at[entry].name, &ignored)) {
		event_list_release(&list);
		return false;
	}
	vector_push(&listing->lists, list);
	probe_name(listing, entry, list.events.at, list.events.len, host);
	return true;
}

void listing_probe(struct listing *listing, struct host *host)
{
	const struct event_kind *tried = NULL;

	for (size_t i = 0; i < listing->catalog.entries.len; i++) {
		const struct event_kind *kind = listing->catalog.entries.at[i].kind;

		if ((kind->folded && listing->folded) || (kind->tried_once && kind == tried))
			continue;
		if (listing->catalog.entries.at[i].metric)
			probe_metric(listing, i, host);
		else if (probe_entry(listing, i, host))
			tried = kind;
	}
	counters_add_notes(listing->probes.at, listing->probes.len, &listing->notes);
}

const struct counter *listing_probe_of(const struct listing *listing, size_t entry)
{
	uint32_t probe = hashmap_get(&listing->probe_by_entry, entry);

	return probe == HASHMAP_ABSENT ? NULL : &listing->probes.at[probe];
}

void listing_release(struct listing *listing)
{
	vector_for_each(struct counter, probe, &listing->probes)
		counter_release(probe);
	vector_for_each(struct event_list, list, &listing->lists)
		event_list_release(list);
	vector_release(&listing->probes);
	vector_release(&listing->lists);
	hashmap_release(&listing->probe_by_entry);
	catalog_release(&listing->catalog);
	notes_release(&listing->notes);
}
