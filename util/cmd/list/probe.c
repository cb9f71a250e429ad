/* Opens each listed event to see whether it works here. */
#include "cmd/list/probe.h"

#include "base/str.h"
#include "pmu/counter/open.h"
#include "pmu/counter/open_error.h"
#include "pmu/event/parse_events.h"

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

/* On a hybrid CPU a name opens if it does on any core PMU. Returns those PMUs, or NULL for all. */
static const char *probe_name(struct probed_catalog *probed, const struct event *events,
			      size_t count, struct host *host)
{
	struct counter *best = vector_add(&probed->probes);
	SCOPED(strbuf) pmus = { 0 };
	bool lacks_part = false;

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
	return lacks_part && pmus.len ? arena_strdup(&probed->catalog.arena, pmus.at) : NULL;
}

/* Opens each event of all metrics once. */
static void survey_metrics(struct probed_catalog *probed, struct host *host)
{
	struct metric_request request = { .is_survey = true };
	struct event_list *list = vector_add(&probed->lists);
	struct error ignored = { 0 };

	probed->has_survey = true;
	probed->first_surveyed = probed->probes.len;
	if (!metric_plan_build(&probed->survey, &request, host, list, &ignored))
		probed->survey.chosen.len = 0;
	vector_for_each(const struct event_name, name, &list->names)
		vector_push(&probed->surveyed_only_on,
			    probe_name(probed, &list->events.at[name->first], name->count, host));
}

/* A metric has the status of its first event that does not open, or else of its last. */
static void probe_metric(struct probed_catalog *probed, size_t entry, struct host *host)
{
	struct catalog_entry *listed = &probed->catalog.entries.at[entry];
	SCOPED(ids) names = { 0 };

	if (!probed->has_survey)
		survey_metrics(probed, host);
	vector_for_each(const struct chosen_metric, chosen, &probed->survey.chosen) {
		if (chosen->metric != listed->metric ||
		    (chosen->pmu && !str_equal(chosen->pmu, listed->pmu)))
			continue;
		listed->defect = chosen_metric_defect(chosen);
		metric_plan_add_names(&probed->survey, chosen, &names);
	}
	vector_for_each(const uint32_t, name, &names) {
		if (probed->surveyed_only_on.at[*name])
			listed->only_on = probed->surveyed_only_on.at[*name];
		hashmap_put(&probed->probe_by_entry, entry, probed->first_surveyed + *name);
		if (probed->probes.at[probed->first_surveyed + *name].state != COUNTER_OPEN)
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
	hashmap_put(&probed->probe_by_entry, entry, probed->probes.len);
	probed->catalog.entries.at[entry].only_on = probe_name(probed, list.events.at,
							       list.events.len, host);
	return true;
}

/* The survey also tried the events of metrics that are not listed. */
static void add_notes(struct probed_catalog *probed)
{
	OWNED_MEMORY struct counter *shown = xcalloc(probed->probes.len, sizeof(*shown));
	SCOPED(hashmap) seen = { 0 };

	for (size_t i = 0; i < probed->catalog.entries.len; i++) {
		uint32_t probe = hashmap_get(&probed->probe_by_entry, i);

		if (probe != HASHMAP_ABSENT)
			shown[hashmap_intern(&seen, probe, seen.len)] = probed->probes.at[probe];
	}
	counters_add_notes(shown, seen.len, &probed->notes);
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
	add_notes(probed);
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
	metric_plan_release(&probed->survey);
	strings_release(&probed->surveyed_only_on);
	hashmap_release(&probed->probe_by_entry);
	catalog_release(&probed->catalog);
	notes_release(&probed->notes);
}
