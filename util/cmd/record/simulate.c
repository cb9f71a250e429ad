/* Turns the counts of a finished simulation into records, for record --simulate. */
#include "cmd/record/simulate.h"

#include <stdio.h>

#include "base/str.h"
#include "cmd/record/attr.h"
#include "cmd/record/fake_maps.h"
#include "pmu/host/process.h"

struct replayed_event {
	unsigned costs;
	uint64_t total;
};

struct replay {
	struct record_source source;
	struct replay_request given;
	const struct evlist *evlist;
	VECTOR(struct replayed_event) events;
	struct fake_maps maps;
	VECTOR(const struct simulated_task *) tasks; /* those that are kept */

	size_t next_task, next_site;
	const struct simulated_task *task;
	struct record origin; /* the fields that the task's records share */
	struct hashmap mapped; /* the object at the start of each mapping since the last exec */
	VECTOR(struct record) queue;
	size_t next_queued;
	char comm[COMM_SIZE];
	struct strbuf bytes;
};

static void add_event(struct replay *replay, const struct event_name *name, struct evlist *evlist)
{
	const struct event *event = &replay->given.events->events.at[name->first];
	const char *reason;
	struct perf_event_attr attr = attr_for_simulation(event);
	uint32_t index = evlist_add(evlist, &attr, name->text);

	evlist_add_id(evlist, index, index + 1);
	evlist->events.at[index].origin = replay->given.simulation->partial_reason ?
						  ORIGIN_SIMULATED_PART :
						  ORIGIN_SIMULATED;
	vector_push(&replay->events, (struct replayed_event){ simulated_costs_of(event, &reason) });
}

static void choose_tasks(struct replay *replay, struct notes *notes)
{
	const struct pattern *pattern = replay->given.pattern;
	SCOPED(strings) others = { 0 };
	SCOPED(strbuf) list = { 0 };

	vector_for_each(const struct simulated_task, task, &replay->given.simulation->tasks) {
		struct exec_name program = simulated_task_program(task);

		if (!pattern || pattern_matches(pattern, &program))
			vector_push(&replay->tasks, task);
		else
			strings_add_once(&others, program.name);
	}
	if (!pattern)
		return;
	note_join_names(&others, &list);
	if (replay->tasks.len || !others.len)
		notes_add(notes, NOTE_INFO, "chosen programs",
			  "only programs that match '%s' were recorded", pattern_text(pattern));
	else
		notes_add(notes, NOTE_WRONG, "no match", "no program matches '%s'; these ran: %s",
			  pattern_text(pattern), strbuf_text(&list));
}

static struct record *enqueue(struct replay *replay, uint32_t type)
{
	vector_push(&replay->queue, replay->origin);
	vector_last(&replay->queue)->type = type;
	return vector_last(&replay->queue);
}

static bool share_program(const struct simulated_task *a, const struct simulated_task *b)
{
	return a->pid == b->pid && str_equal(a->program, b->program) &&
	       str_equal(simulated_task_program(a).name, simulated_task_program(b).name);
}

static void enqueue_task(struct replay *replay, const struct simulated_task *task)
{
	uint32_t pid = task->pid;

	snprintf(replay->comm, sizeof(replay->comm), "%s", simulated_task_program(task).name);
	replay->origin = (struct record){
		.misc = PERF_RECORD_MISC_USER, .pid = pid, .tid = pid, .cpu = NO_ID
	};
	if (!replay->task || !share_program(replay->task, task)) {
		struct record *exec = enqueue(replay, PERF_RECORD_COMM);

		exec->misc |= PERF_RECORD_MISC_COMM_EXEC;
		exec->comm = replay->comm;
		hashmap_clear(&replay->mapped);
	}
	if (task->tid != pid) {
		replay->origin.tid = task->tid;
		enqueue(replay, PERF_RECORD_COMM)->comm = replay->comm;
	}
	replay->task = task;
	replay->next_site = 0;
}

static void enqueue_site(struct replay *replay, const struct simulated_site *site)
{
	struct mapping mapping;
	uint64_t ip = fake_maps_place(&replay->maps, site, &mapping);

	if (hashmap_get(&replay->mapped, mapping.start) != site->object) {
		hashmap_put(&replay->mapped, mapping.start, site->object);
		enqueue(replay, PERF_RECORD_MMAP2)->mapping = mapping;
	}
	vector_for_each(struct replayed_event, event, &replay->events) {
		uint64_t count = costs_sum(&site->costs, event->costs);

		if (!count)
			continue;

		struct record *record = enqueue(replay, PERF_RECORD_SAMPLE);

		record->event = event - replay->events.at;
		record->sample = (struct sample){ .ip = ip, .period = count };
		event->total += count;
	}
}

static enum record_source_result next_record(struct record_source *source, struct record *record,
					     struct error *err)
{
	struct replay *replay = CONTAINER_OF(source, struct replay, source);

	(void)err;
	while (replay->next_queued == replay->queue.len) {
		replay->next_queued = replay->queue.len = 0;
		if (replay->task && replay->next_site < replay->task->sites.len)
			enqueue_site(replay, &replay->task->sites.at[replay->next_site++]);
		else if (replay->next_task < replay->tasks.len)
			enqueue_task(replay, replay->tasks.at[replay->next_task++]);
		else
			return SOURCE_END;
	}
	*record = replay->queue.at[replay->next_queued++];
	replay->bytes.len = 0;
	evlist_encode_record(replay->evlist, record, &replay->bytes);
	record->bytes = (const uint8_t *)replay->bytes.at;
	record->size = replay->bytes.len;
	return SOURCE_RECORD;
}

bool replay_check_events(const struct event_list *events, struct error *err)
{
	vector_for_each(const struct event_name, name, &events->names) {
		const char *reason;

		if (simulated_costs_of(&events->events.at[name->first], &reason))
			continue;
		error_set(err, 0, "%s %s", name->text, reason);
		return error_hint(err, SIMULATED_EVENTS_HINT);
	}
	return true;
}

struct replay *replay_new(const struct replay_request *request, struct evlist *evlist,
			  struct notes *notes)
{
	const struct simulation *simulation = request->simulation;
	struct replay *replay = xcalloc(1, sizeof(*replay));

	replay->source.next = next_record;
	replay->given = *request;
	replay->evlist = evlist;
	fake_maps_init(&replay->maps, &simulation->objects);
	vector_for_each(const struct event_name, name, &request->events->names)
		add_event(replay, name, evlist);

	notes_append(notes, &simulation->notes);
	vector_for_each(const struct replayed_event, event, &replay->events)
		simulated_costs_add_notes(event->costs, notes);
	choose_tasks(replay, notes);
	fake_maps_add_notes(&replay->maps, request->started_ns, notes);
	return replay;
}

void replay_free(struct replay *replay)
{
	if (!replay)
		return;
	vector_release(&replay->events);
	fake_maps_release(&replay->maps);
	vector_release(&replay->tasks);
	hashmap_release(&replay->mapped);
	vector_release(&replay->queue);
	strbuf_release(&replay->bytes);
	free(replay);
}

struct record_source *replay_source(struct replay *replay)
{
	return &replay->source;
}

uint64_t replay_total(const struct replay *replay, uint32_t event)
{
	return replay->events.at[event].total;
}
