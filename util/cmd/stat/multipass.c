/* stat --no-multiplex: runs the command once for each set of events that fits the PMU. */
#include "cmd/stat/multipass.h"

#include "base/str.h"
#include "pmu/counter/group_probe.h"

/* Each pass is a list of indexes into the names. */
VECTOR_TYPE(passes, struct ids);

static void passes_release(struct passes *passes)
{
	vector_for_each(struct ids, pass, passes)
		vector_release(pass);
	vector_release(passes);
}

struct pass_planner {
	const struct event_list *events;
	struct groups_request request;
	struct passes *passes;
};

/* Events compete for counters if this returns the same PMU for them. */
static const struct pmu *own_pmu(const struct event *event)
{
	return pmu_is_tied_to_cpus(event->pmu) ? event->pmu : NULL;
}

static bool fits_pmu(const struct pass_planner *planner, const struct ids *pass,
		     const struct pmu *pmu)
{
	const struct event_list *list = planner->events;
	SCOPED(ids) members = { 0 };

	vector_for_each(const uint32_t, index, pass) {
		const struct event_name *name = &list->names.at[*index];

		name_events_for_each(i, name)
			if (event_is_hardware(&list->events.at[i]) &&
			    own_pmu(&list->events.at[i]) == pmu)
				vector_push(&members, i);
	}

	struct group_probe probe = group_probe(&planner->request,
					       (struct group_members){ members.at, members.len },
					       pmu);

	return !probe.fails_to_open && !probe.is_starved;
}

/* Adds the names from `begin` up to `end`, and returns whether they fit. */
static bool extend_pass(const struct pass_planner *planner, struct ids *pass, size_t begin,
			size_t end)
{
	const struct event_list *list = planner->events;
	const struct event_name *last = &list->names.at[end - 1];
	const struct event *tried = NULL;

	for (size_t i = begin; i < end; i++)
		vector_push(pass, i);
	for (size_t i = list->names.at[begin].first; i < last->first + last->count; i++) {
		const struct event *event = &list->events.at[i];

		if (!event_is_hardware(event) || (tried && own_pmu(tried) == own_pmu(event)))
			continue;
		if (!fits_pmu(planner, pass, own_pmu(event)))
			return false;
		tried = event;
	}
	return true;
}

static void place_together(const struct pass_planner *planner, size_t begin, size_t end)
{
	vector_for_each(struct ids, pass, planner->passes) {
		if (extend_pass(planner, pass, begin, end))
			return;
		pass->len -= end - begin;
	}

	struct ids *pass = vector_add(planner->passes);

	for (size_t i = begin; i < end; i++)
		vector_push(pass, i);
}

static void place_group(const struct pass_planner *planner, size_t begin, size_t end)
{
	const struct event_list *list = planner->events;
	SCOPED(ids) alone = { 0 };

	if (!list->events.at[list->names.at[begin].first].weak_group ||
	    extend_pass(planner, &alone, begin, end))
		place_together(planner, begin, end);
	else
		for (size_t i = begin; i < end; i++)
			place_together(planner, i, i + 1);
}

/* Whether a group has events both before name `first` and from it on. */
static bool group_spans(const struct event_list *list, size_t first)
{
	for (size_t i = list->names.at[first].first; i < list->events.len; i++)
		if (list->events.at[i].leader < list->names.at[first].first)
			return true;
	return false;
}

/* Plans the groups that hold a wanted name. */
static void plan_passes(struct passes *passes, const struct event_list *list, const bool *is_wanted,
			struct host *host)
{
	size_t count = list->events.len;
	OWNED_MEMORY struct perf_event_attr *attrs = xcalloc(count, sizeof(*attrs));
	struct pass_planner planner = { list,
					{ list->events.at, attrs, count, .host = host },
					passes };

	for (size_t i = 0; i < count; i++)
		attrs[i] = counting_attr(&list->events.at[i]);
	for (size_t begin = 0, end = 1; begin < list->names.len; begin = end++) {
		while (end < list->names.len && group_spans(list, end))
			end++;
		if (memchr(is_wanted + begin, 1, end - begin))
			place_group(&planner, begin, end);
	}
}

/* Fills `part`, which borrows its strings, and `origins` with each event's index in `whole`. */
static void select_events(const struct event_list *whole, const struct ids *pass,
			  struct event_list *part, struct ids *origins)
{
	notes_append(&part->notes, &whole->notes);
	vector_for_each(const uint32_t, index, pass) {
		struct event_name name = whole->names.at[*index];

		name_events_for_each(i, &name) {
			struct event event = whole->events.at[i];
			size_t leader = 0;

			vector_push(origins, i);
			while (whole->events.at[origins->at[leader]].leader != event.leader)
				leader++;
			event.leader = leader;
			vector_push(&part->events, event);
		}
		name.first = part->events.len - name.count;
		vector_push(&part->names, name);
	}
}

static void merge_counts(struct counts *whole, const struct counts *part, const struct ids *origins)
{
	for (size_t i = 0; i < origins->len; i++) {
		struct count_facts *facts = &whole->facts[origins->at[i]];

		*facts = part->facts[i];
		facts->reason = arena_strdup(&whole->arena, facts->reason);
		facts->covers = arena_strdup(&whole->arena, facts->covers);
	}
	vector_for_each(const struct aggr_row, from, &part->rows) {
		struct aggr_row *to = counts_total(whole), *end = to + whole->rows.len;

		while (from->label && to < end && !(to->label && str_equal(to->label, from->label)))
			to++;
		if (to == end)
			to = counts_add_row(whole, from->mode, from->label);
		to->cpu_count = from->cpu_count;
		for (size_t i = 0; i < origins->len; i++)
			to->raw[origins->at[i]] = from->raw[i];
	}
	notes_append(&whole->notes, &part->notes);
}

static bool run_pass(struct run_request request, const struct ids *pass, struct host *host,
		     struct run_result *result, struct error *err)
{
	SCOPED(event_list) events = { 0 };
	SCOPED(ids) origins = { 0 };
	SCOPED(run_result) part = { 0 };
	struct target_outcome *outcome = &result->counts.outcome;

	select_events(request.counters.events, pass, &events, &origins);
	request.counters.events = &events;
	request.counters.metrics = NULL;
	request.keeps_input = true;

	bool ran = run_count(&request, host, &part, err);

	result->launch_status = part.launch_status;
	result->stop_signal = part.stop_signal;
	if (!ran)
		return false;
	merge_counts(&result->counts, &part.counts, &origins);
	if (!result->counts.partial)
		result->counts.partial = arena_strdup(&result->counts.arena, part.counts.partial);
	if (!result->subject.len) {
		strbuf_add_text(&result->subject, part.subject.at);
		*outcome = part.counts.outcome;
	}
	outcome->exit_status = part.counts.outcome.exit_status;
	outcome->signal = part.counts.outcome.signal;
	return true;
}

/* Opens all events once, so that an error shows before the first pass runs. */
static bool check_request(const struct run_request *request, struct host *host, struct error *err)
{
	OWNED(target) *target = target_new(&request->target, host, err);
	OWNED(stat_counters) *counters =
		target ? stat_counters_new(&request->counters, target, host, err) : NULL;

	return counters != NULL;
}

bool multipass_begin(struct multipass *multipass, struct error *err)
{
	const struct event_list *events = multipass->request->counters.events;
	struct counts *counts = &multipass->result->counts;

	run_result_release(multipass->result);
	if (!check_request(multipass->request, multipass->host, err))
		return false;
	counts_init(counts, events);
	for (size_t i = 0; i < events->events.len; i++)
		counts->facts[i] = (struct count_facts){
			.reason = "it was left out of a run whose bottleneck was elsewhere",
			.is_unplanned = true,
		};
	return true;
}

static bool run_passes(struct multipass *multipass, const struct passes *passes, struct error *err)
{
	static const struct count_facts not_reached = {
		.reason = "an earlier run of the command failed or was stopped",
	};
	struct run_result *result = multipass->result;
	const struct event_list *events = result->counts.events;
	struct run_request each = *multipass->request;

	each.producer.count = NULL;
	multipass->planned += passes->len;
	vector_for_each(const struct ids, pass, passes) {
		vector_for_each(const uint32_t, name, pass)
			name_events_for_each(i, &events->names.at[*name])
				result->counts.facts[i] = not_reached;
		if (result->counts.outcome.exit_status || result->stop_signal)
			continue;
		multipass->done++;
		if (!run_pass(each, pass, multipass->host, result, err))
			return false;
	}
	return true;
}

bool multipass_add(struct multipass *multipass, const bool *is_wanted, struct error *err)
{
	SCOPED(passes) passes = { 0 };

	plan_passes(&passes, multipass->request->counters.events, is_wanted, multipass->host);
	return run_passes(multipass, &passes, err);
}

void multipass_end(const struct multipass *multipass)
{
	struct counts *counts = &multipass->result->counts;
	size_t done = multipass->done, planned = multipass->planned;

	if (multipass->result->stop_signal)
		notes_add(&counts->notes, NOTE_WRONG, "interrupted", "stopped in run %zu of %zu",
			  done, planned);
	else if (counts->outcome.exit_status)
		notes_add(&counts->notes, NOTE_WRONG, "failed run",
			  "run %zu of %zu failed with status %d", done, planned,
			  counts->outcome.exit_status);
	if (done > 1)
		notes_add(&counts->notes, NOTE_INFO, "several runs",
			  "the events took %zu runs of the command{, so figures that combine "
			  "them assume that the runs were alike; the times are those of the "
			  "first|, which are taken to be alike}",
			  done);
}

bool multipass_count(const struct run_request *request, struct host *host,
		     struct run_result *result, struct error *err)
{
	const struct event_list *events = request->counters.events;
	OWNED_MEMORY bool *all = xcalloc(events->names.len, sizeof(*all));
	struct multipass multipass = { request, host, result };
	struct run_request each = *request;
	SCOPED(passes) passes = { 0 };

	each.producer.count = NULL;
	memset(all, true, events->names.len);
	plan_passes(&passes, events, all, host);
	if (passes.len <= 1) {
		if (!run_count(&each, host, result, err))
			return false;
		notes_add(&result->counts.notes, NOTE_DETAIL, "several runs",
			  "the events fit the counters together, so no extra run was needed");
		return true;
	}
	if (!multipass_begin(&multipass, err) || !run_passes(&multipass, &passes, err))
		return false;
	multipass_end(&multipass);
	return true;
}
