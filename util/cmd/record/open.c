/* Opens a sampler's events, with fallbacks, describes them in an evlist, and maps the rings. */
#include "cmd/record/open.h"

#include "pmu/counter/group.h"
#include "pmu/counter/open.h"
#include "pmu/host/perf_fd.h"
#include "pmu/host/process.h"
#include "pmu/target/executable.h"

/* State that is needed only until every event is open. */
struct opening {
	struct sampler *sampler;
	const struct sampler_request *request;
	struct target *target;
	struct host *host;
	size_t counters_left; /* at most */
	bool reads_groups; /* :S is in force */
	bool group_read_failed;
	/* The hardware events that cpu-clock stands in for, and why. */
	struct strbuf replaced_names, replaced_reason;
	const char *last_replaced;
	bool replaced_user, replaced_kernel; /* whether any replaced event covers it */
};

static void opening_release(struct opening *opening)
{
	strbuf_release(&opening->replaced_names);
	strbuf_release(&opening->replaced_reason);
}

/* Appends the events' counters, open or not, and returns the first. */
static struct counter *add_counters(struct opening *opening, const struct event *events,
				    struct perf_event_attr *attrs, size_t count)
{
	struct sampler *sampler = opening->sampler;

	opening->counters_left -= count;
	for (size_t i = 0; i < count; i++)
		vector_push(&sampler->counters, (struct counter){ 0 });

	struct counter *first = sampler->counters.at + sampler->counters.len - count;

	groups_open(first,
		    &(struct groups_request){ events, attrs, count, opening->counters_left,
					      .per_cpu = true, opening->target, opening->host },
		    &sampler->caveats);
	return first;
}

/* Whether the event is in a group that has :S, and more than one event. */
static bool is_in_read_group(const struct event *events, size_t count, size_t index)
{
	size_t leader = events[index].leader;

	for (size_t i = leader + 1; events[leader].reads_group && i < count; i++)
		if (events[i].leader == leader)
			return true;
	return false;
}

static struct counter *add_sampled(struct opening *opening, const struct event *events,
				   size_t count)
{
	OWNED_MEMORY struct perf_event_attr *attrs = xcalloc(count, sizeof(*attrs));
	OWNED_MEMORY struct notes *notes = xcalloc(count, sizeof(*notes));

	for (size_t i = 0; i < count; i++) {
		attrs[i] = attr_for_sampling(&opening->request->attr, &events[i], &notes[i]);
		if (opening->reads_groups && is_in_read_group(events, count, i))
			attrs[i] = events[i].leader == i ? attr_for_leader(attrs[i]) :
							   attr_for_member(attrs[i]);
	}

	struct counter *first = add_counters(opening, events, attrs, count);

	for (size_t i = 0; i < count; i++) {
		if (first[i].state == COUNTER_OPEN && !attr_is_member(&attrs[i]))
			notes_append(&opening->sampler->caveats, &notes[i]);
		notes_release(&notes[i]);
	}
	return first;
}

/*
 * Whether cpu-clock may replace an event that did not open. If a PMU lacks just that event, the
 * user should pick another. But cycles that need not be precise always fall back, because some
 * virtual PMUs count and cannot sample.
 */
static bool can_be_replaced(const struct counter *counter, struct host *host)
{
	const struct event *event = counter->event;
	bool is_like_time = event_is(event, PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES) &&
			    (!event->attr.precise_ip || event->precise_max);

	return counter->state == COUNTER_UNSUPPORTED && !counter->has_no_cpu &&
	       event_is_hardware(event) && (is_like_time || !host_has_core_pmu(host));
}

static void remove_counter(struct sampler *sampler, struct counter *counter)
{
	counter_release(counter);
	memmove(counter, counter + 1,
		(size_t)(vector_last(&sampler->counters) - counter) * sizeof(*counter));
	sampler->counters.len--;
}

/* On a hybrid CPU, drops an event on the kinds of core that lack it or are not measured. */
static void remove_missing_parts(struct sampler *sampler, bool strict)
{
	struct counter *counters = sampler->counters.at;
	size_t count = sampler->counters.len, placed = 0;
	SCOPED(ids) missing = { 0 };

	for (size_t i = 0; i < count; i++)
		placed += !counters[i].has_no_cpu;
	for (uint32_t i = 0; i < count; i++) {
		const struct counter *counter = &counters[i];
		bool is_part = counter->event->continues_term ||
			       (i + 1 < count && counter[1].event->continues_term);

		if (counter->state != COUNTER_UNSUPPORTED || !placed)
			continue;
		if (is_part && counter->has_no_cpu) {
			vector_push(&missing, i);
		} else if (!strict && counter->has_no_cpu) {
			counters_add_notes(counter, 1, &sampler->caveats);
			vector_push(&missing, i);
		} else if (!strict && counter_has_open_sibling(counters, count, i)) {
			counter_note_unsupported_pmu(counter, &sampler->caveats);
			vector_push(&missing, i);
		}
	}
	while (missing.len)
		remove_counter(sampler, &counters[missing.at[--missing.len]]);
}

static void replace_counter(struct opening *opening, struct counter *counter)
{
	/* On a hybrid CPU, the events of one name share its string. */
	if (counter->event->name != opening->last_replaced)
		strbuf_add_item(&opening->replaced_names, ",", counter->event->name);
	opening->last_replaced = counter->event->name;
	if (!opening->replaced_reason.len)
		strbuf_add_text(&opening->replaced_reason, counter->reason);
	opening->replaced_user |= !counter->event->attr.exclude_user;
	opening->replaced_kernel |= !counter->event->attr.exclude_kernel;
	remove_counter(opening->sampler, counter);
}

/* A name for a sum or difference of counters can be counted, but not sampled. */
static bool check_single_terms(const struct event_list *list, struct error *err)
{
	vector_for_each(const struct event_name, name, &list->names) {
		for (size_t i = name->first + 1; i < name->first + name->count; i++) {
			if (list->events.at[i].continues_term)
				continue;
			error_set(err, 0, "'%s' combines several counters, so it cannot be sampled",
				  name->text);
			return error_hint(err,
					  "count it with 'pmt stat', or sample one of the events "
					  "that 'pmt list --explain %s' shows",
					  name->spec);
		}
	}
	return true;
}

/* Opens the events with leader sampling, if some ask for it and all of those open. */
static bool open_with_leaders(struct opening *opening)
{
	const struct event_list *list = opening->request->events;
	struct sampler *sampler = opening->sampler;
	SCOPED(notes) before = { 0 };
	bool is_wanted = false;

	for (size_t i = 0; i < list->events.len; i++)
		is_wanted |= is_in_read_group(list->events.at, list->events.len, i);
	if (!is_wanted)
		return false;
	notes_append(&before, &sampler->caveats);
	opening->reads_groups = true;
	add_sampled(opening, list->events.at, list->events.len);
	opening->reads_groups = false;
	opening->group_read_failed = notes_find(&sampler->caveats, "split group");
	for (size_t i = 0; i < list->events.len; i++)
		opening->group_read_failed |= sampler->counters.at[i].state != COUNTER_OPEN &&
					      !sampler->counters.at[i].has_no_cpu;
	if (!opening->group_read_failed)
		return true;
	while (sampler->counters.len)
		counter_release(&sampler->counters.at[--sampler->counters.len]);
	opening->counters_left += list->events.len;
	notes_release(&sampler->caveats);
	sampler->caveats = before;
	before = (struct notes){ 0 };
	return false;
}

static void note_leader_sampling(const struct opening *opening)
{
	struct sampler *sampler = opening->sampler;

	if (opening->group_read_failed && sampler->counters.len > 1)
		notes_add(&sampler->caveats, NOTE_INFO, "no leader sampling",
			  "each event is sampled by itself: the kernel refused leader sampling{%s}",
			  sampler->counters.at->attr.inherit ?
				  ", which before Linux 6.12 needs --no-inherit or -a" :
				  "");
	vector_for_each(const struct counter, counter, &sampler->counters) {
		const struct perf_event_attr *attr = &counter->attr;

		if ((attr_reads_group(attr) || attr_is_member(attr)) && attr_is_clock(attr) &&
		    attr->exclude_kernel)
			notes_add(&sampler->caveats, NOTE_PARTIAL, "kernel time",
				  "%s includes kernel time{, which goes to the next sample in user "
				  "space: a clock that is read in a group counts in both modes}",
				  counter->event->name);
	}
}

static bool open_requested(struct opening *opening, struct error *err)
{
	const struct event_list *list = opening->request->events;
	struct sampler *sampler = opening->sampler;

	if (!check_single_terms(list, err))
		return false;
	if (!open_with_leaders(opening))
		add_sampled(opening, list->events.at, list->events.len);
	remove_missing_parts(sampler, opening->request->strict);
	for (size_t next = 0; next < sampler->counters.len;) {
		struct counter *counter = &sampler->counters.at[next];

		if (counter->state == COUNTER_OPEN)
			next++;
		else if (!opening->request->strict && can_be_replaced(counter, opening->host))
			replace_counter(opening, counter);
		else
			return counter_error(counter, err);
	}
	note_leader_sampling(opening);
	return true;
}

/* Returns the one cpu-clock that replaces hardware events. The user may have asked for it too. */
static const struct counter *open_fallback(struct opening *opening)
{
	struct sampler *sampler = opening->sampler;
	bool user = opening->replaced_user, kernel = opening->replaced_kernel;
	const char *name = !kernel ? "cpu-clock:u" : !user ? "cpu-clock:k" : "cpu-clock";

	vector_for_each(const struct counter, counter, &sampler->counters) {
		const struct event *event = counter->event;

		if (event_is(event, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK) &&
		    event->attr.exclude_user != user && event->attr.exclude_kernel != kernel)
			return counter;
	}
	opening->counters_left++;
	sampler->fallback = event_software(name, PERF_COUNT_SW_CPU_CLOCK, user, kernel);
	return add_sampled(opening, &sampler->fallback, 1);
}

/* A switch happens in the kernel, so with exclude_kernel there are SWITCH records, no samples. */
static bool open_switches(struct opening *opening, struct error *err)
{
	struct sampler *sampler = opening->sampler;
	bool hidden = sampler->counters.at[WALL_TIME_EVENT].attr.exclude_kernel;

	sampler->switches = event_software("context-switches", PERF_COUNT_SW_CONTEXT_SWITCHES, true,
					   !hidden);
	sampler->switches.attr.sample_period = 1;
	sampler->switches.attr.context_switch = 1;

	const struct counter *counter = add_sampled(opening, &sampler->switches, 1);

	if (counter->state != COUNTER_OPEN)
		return counter_error(counter, err);
	if (hidden)
		note_hint(
			notes_add(&sampler->caveats, NOTE_PARTIAL, "no off-CPU stacks",
				  "off-CPU time is per thread, with no stacks{: this user may not "
				  "sample the kernel, where threads block}"),
			"record as root, or after 'sudo sysctl kernel.perf_event_paranoid=1'");
	if (target_is_system_wide(opening->target))
		notes_add(&sampler->caveats, NOTE_DETAIL, "earlier waits",
			  "a thread's off-CPU time counts only from when it first ran");
	else if (!hidden && target_kind(opening->target) != TARGET_COMMAND)
		notes_add(&sampler->caveats, NOTE_DETAIL, "earlier waits",
			  "a wait that began before the recording has no stack");
	return true;
}

/* Switches become samples of the clock, so the file lists their own event as a dummy. */
static void describe_for_waits(const struct perf_event_attr *raw, struct perf_event_attr *recorded,
			       struct strbuf *name)
{
	if (raw->config == PERF_COUNT_SW_CONTEXT_SWITCHES) {
		recorded->config = PERF_COUNT_SW_DUMMY;
	} else if (raw->config == PERF_COUNT_SW_CPU_CLOCK) {
		strbuf_truncate(name, 0);
		strbuf_add_text(name, WALL_TIME_NAME);
	}
}

/* The sampled code may have been mapped on any CPU, and by any thread of its process. */
static void list_wider_targets(const struct opening *opening, struct open_targets *targets)
{
	const struct cpuset *online = host_online_cpus(opening->host);
	SCOPED(ids) tids = { 0 };

	if (target_is_system_wide(opening->target)) {
		vector_push(&tids, NO_ID);
	} else {
		const struct target_threads *threads = target_threads(opening->target);

		vector_for_each(const struct target_thread, thread, threads)
			if (thread == threads->at || thread->pid != thread[-1].pid)
				process_list_threads((uint32_t)thread->pid, &tids);
	}
	vector_for_each(const uint32_t, tid, &tids)
		vector_for_each(const int, cpu, online)
			vector_push(targets, (struct open_target){ (pid_t)*tid, *cpu });
}

static bool open_wider_tracker(struct opening *opening, struct perf_event_attr attr)
{
	struct sampler *sampler = opening->sampler;
	SCOPED(open_targets) targets = { 0 };
	struct counter tracker;

	list_wider_targets(opening, &targets);
	if (!targets.len)
		return false;
	attr.disabled = 1;
	attr.inherit = !open_targets_are_system_wide(&targets);
	if (counter_open(&tracker, &(struct counter_request){ &sampler->tracker, attr, &targets },
			 opening->host)) {
		vector_push(&sampler->counters, tracker);
		return true;
	}
	notes_add(&sampler->caveats, NOTE_PARTIAL, "unnamed code",
		  "code that is loaded from other %s will be unnamed{: %s}",
		  attr.inherit ? "threads" : "CPUs", tracker.reason);
	counter_release(&tracker);
	return false;
}

static bool open_tracker(struct opening *opening, struct error *err)
{
	struct event *event = &opening->sampler->tracker;

	*event = event_software("dummy:u", PERF_COUNT_SW_DUMMY, true, false);

	struct perf_event_attr attr = attr_for_tracker(event);

	if ((target_is_system_wide(opening->target) ||
	     target_kind(opening->target) == TARGET_THREADS) &&
	    open_wider_tracker(opening, attr))
		return true;

	const struct counter *counter = add_counters(opening, event, &attr, 1);

	return counter->state == COUNTER_OPEN || counter_error(counter, err);
}

/* The parts of a hybrid CPU's event are separate profiles, so each needs a name of its own. */
static void name_event(const struct event_list *list, const struct event *event,
		       struct strbuf *text)
{
	vector_for_each(const struct event_name, name, &list->names) {
		const struct event *first = &list->events.at[name->first];

		if (name->count > 1 && event >= first && event < first + name->count &&
		    event->pmu) {
			strbuf_printf(text, "%s/%s/", event->pmu->name, event->name);
			return;
		}
	}
	strbuf_add_text(text, event->name);
}

static bool describe_counter(struct evlist *evlist, const struct counter *counter,
			     const struct perf_event_attr *attr, const char *name,
			     struct error *err)
{
	uint32_t event = evlist_add(evlist, attr, name);

	vector_for_each(const struct counter_fd, counter_fd, &counter->fds) {
		uint64_t id;

		if (!perf_fd_id(counter_fd->fd, &id))
			return error_set(err, errno, "cannot identify the event '%s'",
					 counter->event->name);
		evlist_add_id(evlist, event, id);
	}
	return true;
}

static bool describe_events(const struct opening *opening, struct evlist *evlist, struct error *err)
{
	struct evlist *raw_evlist = &opening->sampler->raw_evlist;

	vector_for_each(const struct counter, counter, &opening->sampler->counters) {
		struct perf_event_attr recorded = attr_as_recorded(counter->attr);
		SCOPED(strbuf) name = { 0 };

		name_event(opening->request->events, counter->event, &name);
		if (opening->sampler->off_cpu)
			describe_for_waits(&counter->attr, &recorded, &name);
		if (!describe_counter(evlist, counter, &recorded, name.at, err))
			return false;

		const struct evsel *event = vector_last(&evlist->events);
		uint32_t index = evlist_add(raw_evlist, &counter->attr, name.at);

		vector_for_each(const uint64_t, id, &event->ids)
			evlist_add_id(raw_evlist, index, *id);
	}
	vector_for_each(const struct helper_event, helper, &opening->sampler->helpers) {
		const struct counter *counter = &helper->counter;

		if (!describe_counter(raw_evlist, counter, &counter->attr, NULL, err))
			return false;
	}
	return true;
}

static void open_helpers(const struct opening *opening)
{
	struct sampler *sampler = opening->sampler;
	struct sample_rate rate = opening->request->attr.rate;

	helper_events_open(&sampler->helpers,
			   &(struct helper_events_request){ sampler->counters.at,
							    sampler_sampled_count(sampler),
							    !rate.frequency_hz && !rate.period,
							    opening->target, opening->host });
}

struct note *sampler_note_substitution(const struct evsel *event, struct notes *notes)
{
	OWNED_MEMORY char *fact = xasprintf("sampling %s instead of %s", event->name,
					    event->requested);
	OWNED_MEMORY char *text = xasprintf("%s: %s", fact, event->substitution_reason);

	return notes_add(notes, NOTE_PARTIAL, "substituted event", "{%s|%s}", text,
			 strlen(text) > BRIEF_COLUMNS ? fact : text);
}

static void describe_fallback(const struct opening *opening, size_t index, struct evlist *evlist)
{
	struct evsel *event = &evlist->events.at[index];

	event->requested = arena_strdup(&evlist->arena, opening->replaced_names.at);
	event->substitution_reason = arena_strdup(&evlist->arena, opening->replaced_reason.at);

	struct note *note = sampler_note_substitution(event, &opening->sampler->advice);

	note_hint(note, "the profile shows where CPU time goes%s; --strict refuses instead",
		  event->attr.sample_type & PERF_SAMPLE_PERIOD ?
			  "" :
			  ", and the period is in nanoseconds");
}

/* Fills the counters, the tracker last, and describes them in `evlist` and in the raw evlist. */
static bool open_events(struct sampler *sampler, const struct sampler_request *request,
			struct host *host, struct evlist *evlist, struct error *err)
{
	SCOPED(opening) opening = { sampler, request, sampler->target, host };
	const struct counter *fallback = NULL;

	opening.counters_left = request->events->events.len + sampler->off_cpu + 1;
	/* The fallback is held by its address, so the counters must not move. */
	vector_reserve(&sampler->counters, opening.counters_left);
	if (!open_requested(&opening, err))
		return false;
	if (opening.replaced_names.len) {
		fallback = open_fallback(&opening);
		if (fallback->state != COUNTER_OPEN)
			return counter_error(fallback, err);
	}
	counters_add_notes(sampler->counters.at, sampler->counters.len, &sampler->caveats);
	if (sampler->off_cpu && !open_switches(&opening, err))
		return false;
	if (!open_tracker(&opening, err))
		return false;
	open_helpers(&opening);
	if (!describe_events(&opening, evlist, err))
		return false;
	if (fallback)
		describe_fallback(&opening, (size_t)(fallback - sampler->counters.at), evlist);
	return true;
}

static void note_privileged(const char *program, struct notes *notes)
{
	if (executable_is_privileged(program))
		note_hint(notes_add(notes, NOTE_WRONG, "privileged program",
				    "the kernel stops sampling at '%s'{: it is " PRIVILEGED_PROGRAM
				    "}",
				    program),
			  "run pmt as the program's user and group, or record a plain copy of it");
}

static struct sampler *open_and_map(const struct sampler_request *request, struct target *target,
				    struct host *host, struct evlist *evlist, struct error *err)
{
	OWNED(sampler) *sampler = xcalloc(1, sizeof(*sampler));

	sampler->target = target;
	sampler->evlist = evlist;
	sampler->callchain = request->attr.callchain;
	sampler->off_cpu = request->off_cpu;
	notes_append(&sampler->caveats, &request->events->notes);
	callchain_param_add_notes(request->attr.callchain, &sampler->caveats);
	note_privileged(target_program(target), &sampler->caveats);
	if (!open_events(sampler, request, host, evlist, err))
		return NULL;

	struct rings_request rings = {
		.sampled = sampler->counters.at,
		.sampled_count = sampler_sampled_count(sampler),
		.tracker = vector_last(&sampler->counters),
		.helpers = &sampler->helpers,
		.evlist = &sampler->raw_evlist,
		.sample_ring_bytes = request->ring_bytes,
	};

	sampler->rings = rings_map(&rings, host, &sampler->advice, err);
	/* The locked-memory limit may leave room for the rings without the helpers'. */
	if (!sampler->rings && sampler->helpers.len) {
		error_clear(err);
		helper_events_release(&sampler->helpers);
		sampler->rings = rings_map(&rings, host, &sampler->advice, err);
	}
	return sampler->rings ? take(&sampler) : NULL;
}

/* The size of the rings is known only once they are mapped, and that takes open events. */
struct sampler *sampler_open(const struct sampler_request *request, struct target *target,
			     struct host *host, struct evlist *evlist, struct error *err)
{
	struct sampler *sampler = open_and_map(request, target, host, evlist, err);
	struct sampler_request fitted = *request;
	uint64_t ring_bytes = sampler ? rings_status(sampler->rings)->bytes : 0;

	if (!sampler || !callchain_param_fit(&fitted.attr.callchain, ring_bytes))
		return sampler;
	sampler_free(sampler);
	evlist_release(evlist);
	sampler = open_and_map(&fitted, target, host, evlist, err);
	if (sampler)
		callchain_param_note_fit(request->attr.callchain, fitted.attr.callchain, ring_bytes,
					 rings_status(sampler->rings)->are_at_limit,
					 &sampler->caveats);
	return sampler;
}
