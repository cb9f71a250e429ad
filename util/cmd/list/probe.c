/* Opens each listed event to see whether it works here. */
#include "cmd/list/probe.h"

#include "base/str.h"
#include "pmu/counter/open.h"
#include "pmu/counter/open_error.h"
#include "pmu/event/parse_events.h"
#include "pmu/metric/plan.h"

static void probe_event(struct counter *probe, const struct event *event, struct host *host)
{
	counter_probe(probe, event, host);
	/* A kernel-only event that fell back to user mode could never count anything. */
	if (probe->fell_back_to_user && event_is_kernel_only(event)) {
		struct permissions permissions = permissions_read();
		struct open_error open_error = diagnose_user_only(&permissions);

		probe->fell_back_to_user = false;
		probe->state = open_error.state;
		probe->reason = open_error.reason;
		probe->hint = open_error.hint;
		probe->reason_id = open_error.id;
	}
	/* The hint for an unknown event suggests 'pmt list', which is running already. */
	if (id_is(probe->reason_id, ID_NO_SUCH_EVENT))
		free(take(&probe->hint));
}

/* On a hybrid CPU a name opens if it does on any core PMU; `only_on` then lists those PMUs. */
static void probe_name(struct probed_catalog *probed, size_t entry, const struct event *events,
		       size_t count, struct host *host)
{
	struct counter *best = vector_add(&probed->probes);
	SCOPED(strbuf) pmus = { 0 };
	bool lacks_part = false;

	hashmap_put(&probed->probe_by_entry, entry, (uint32_t)probed->probes.len - 1);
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
		probed->catalog.entries.at[entry].only_on = arena_strdup(&probed->catalog.arena,
									 pmus.at);
}

/* A metric has the status of its first event that does not open, or else of its last. */
static void probe_metric(struct probed_catalog *probed, size_t entry, struct host *host)
{
	const struct catalog_entry *listed = &probed->catalog.entries.at[entry];
	struct metric_request request = { .lists = &listed->name, .list_count = 1 };
	SCOPED(metric_plan) plan = { 0 };
	struct event_list *list = vector_add(&probed->lists);
	size_t earlier_probes = probed->probes.len;
	struct error ignored = { 0 };

	if (!metric_plan_build(&plan, &request, host, list, &ignored))
		return;
	vector_for_each(const struct event_name, name, &list->names) {
		const struct event *event = &list->events.at[name->first];

		if (listed->pmu && name->count == 1 && event->pmu &&
		    !str_equal(listed->pmu, event->pmu->name))
			continue;
		if (probed->probes.len > earlier_probes)
			counter_release(&probed->probes.at[--probed->probes.len]);
		probe_name(probed, entry, event, name->count, host);
		if (vector_last(&probed->probes)->state != COUNTER_OPEN)
			return;
	}
}

/* Fails for a name that needs a unit mask or a parameter. */
static bool probe_entry(struct probed_catalog *probed, size_t entry, struct host *host)
{
	struct event_list list = { 0 };
	struct error ignored = { 0 };

	if (!event_list_parse(&list, host, probed->catalog.entries.at[entry].name, &ignored)) {
		event_list_release(&list);
		return false;
	}
	vector_push(&probed->lists, list);
	probe_name(probed, entry, list.events.at, list.events.len, host);
	return true;
}

void probed_catalog_probe(struct probed_catalog *probed, struct host *host)
{
	const struct event_kind *tried = NULL;

	for (size_t i = 0; i < probed->catalog.entries.len; i++) {
		const struct event_kind *kind = probed->catalog.entries.at[i].kind;

		if ((kind->folded && probed->folded) || (kind->tried_once && kind == tried))
			continue;
		if (probed->catalog.entries.at[i].metric)
			probe_metric(probed, i, host);
		else if (probe_entry(probed, i, host))
			tried = kind;
	}
	counters_add_notes(probed->probes.at, probed->probes.len, &probed->notes);
}

const struct counter *probed_catalog_counter(const struct probed_catalog *probed, size_t entry)
{
	uint32_t probe = hashmap_get(&probed->probe_by_entry, entry);

	return probe == HASHMAP_ABSENT ? NULL : &probed->probes.at[probe];
}

void probed_catalog_release(struct probed_catalog *probed)
{
	vector_for_each(struct counter, probe, &probed->probes)
		counter_release(probe);
	vector_for_each(struct event_list, list, &probed->lists)
		event_list_release(list);
	vector_release(&probed->probes);
	vector_release(&probed->lists);
	hashmap_release(&probed->probe_by_entry);
	catalog_release(&probed->catalog);
	notes_release(&probed->notes);
}
