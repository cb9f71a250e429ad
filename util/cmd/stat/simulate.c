/* Turns a run under callgrind into counts, for --simulate. */
#include "cmd/stat/simulate.h"

#include <stdio.h>

#include "base/str.h"
#include "cmd/simulate/run.h"
#include "cmd/stat/aggr_task.h"
#include "cmd/stat/warnings.h"

/* Returns, for each event, the set of callgrind's costs that it adds up, or 0. */
static unsigned *choose_costs(struct counts *counts)
{
	const struct event_list *list = counts->events;
	unsigned *sets = arena_alloc(&counts->arena, list->events.len * sizeof(*sets));

	for (size_t i = 0; i < list->events.len; i++) {
		const struct event *event = &list->events.at[i];
		struct count_facts *facts = &counts->facts[i];

		sets[i] = simulated_costs_of(event, &facts->reason);
		counts_total(counts)->raw[i].status = sets[i] ? COUNT_COUNTED : COUNT_UNSUPPORTED;
		facts->user_only = !event->attr.exclude_kernel;
		/* One model stands for every core PMU of a hybrid CPU. */
		if (event->continues_term)
			sets[i] = 0;
	}
	return sets;
}

static void note_unsupported(struct counts *counts)
{
	const struct event_list *list = counts->events;

	for (size_t i = 0; i < list->events.len; i++) {
		const char *reason = counts->facts[i].reason;
		SCOPED(strings) names = { 0 };
		SCOPED(strbuf) text = { 0 };

		if (!reason || counts_total(counts)->raw[i].status == COUNT_COUNTED)
			continue;
		for (size_t j = 0; j < list->events.len; j++)
			if (counts->facts[j].reason && str_equal(counts->facts[j].reason, reason))
				strings_add_once(&names, list->events.at[j].name);
		note_join_names(&names, &text);
		notes_add(&counts->notes, NOTE_PARTIAL, "not simulated", "%s %s", text.at, reason);
	}
}

static void add_program(struct process_entry *process, struct exec_name program)
{
	const struct exec_name *last = process->programs.len ? vector_last(&process->programs) :
							       NULL;

	if (!last || !str_equal(last->path, program.path) || !str_equal(last->name, program.name))
		vector_push(&process->programs, program);
}

static void fill_task_table(struct task_table *task_table, const struct simulation *simulation,
			    const unsigned *sets)
{
	SCOPED(hashmap) processes = { 0 };
	SCOPED(hashmap) threads = { 0 };

	vector_for_each(const struct simulated_task, part, &simulation->tasks) {
		struct exec_name program = simulated_task_program(part);

		if (hashmap_get(&processes, part->pid) == HASHMAP_ABSENT) {
			hashmap_put(&processes, part->pid, task_table->processes.len);
			vector_push(&task_table->processes,
				    (struct process_entry){ .pid = part->pid,
							    .began_as_fork = part->pid !=
									     simulation->pid });
		}
		if (hashmap_get(&threads, part->tid) == HASHMAP_ABSENT) {
			hashmap_put(&threads, part->tid, task_table->tasks.len);
			*vector_add(&task_table->tasks) = (struct task_entry){
				.tid = part->tid,
				.process = hashmap_get(&processes, part->pid),
				.counts = arena_alloc(&task_table->arena,
						      task_table->event_count *
							      sizeof(struct task_count)),
			};
		}

		struct task_entry *task = &task_table->tasks.at[hashmap_get(&threads, part->tid)];

		add_program(&task_table->processes.at[task->process], program);
		snprintf(task->comm, sizeof(task->comm), "%s", program.name);
		for (size_t i = 0; i < task_table->event_count; i++)
			task->counts[i].value += costs_sum(&part->costs, sets[i]);
	}
}

/* Fails if no event can be simulated, before the slow run starts. */
static bool check_worth_running(const struct counts *counts, bool strict, struct error *err)
{
	bool counts_any = false;

	vector_for_each(const struct event_name, name, &counts->events->names)
		counts_any |= counts_total_value(counts, name).status == COUNT_COUNTED;
	if (!counts->events->names.len)
		error_set(err, 0, "there is no event to simulate, and a simulation tells no time");
	else if ((counts_any && !strict) || counts_check_complete(counts, err))
		return true;
	return error_hint(err, SIMULATED_EVENTS_HINT);
}

static void take_counts(struct counts *counts, const struct simulation *simulation,
			const struct task_aggr *aggr, const unsigned *sets)
{
	SCOPED(task_table) task_table = { .event_count = counts->events->events.len };

	counts->outcome = simulation->outcome;
	counts->simulation = arena_strdup(&counts->arena,
					  notes_find(&simulation->notes, ID_CACHE_MODEL)->text);
	notes_append(&counts->notes, &simulation->notes);
	if (simulation->partial_reason) {
		counts->partial = arena_printf(&counts->arena, "the result is partial: %s",
					       simulation->partial_reason);
		notes_add(&counts->notes, NOTE_WRONG, "partial result", "%s", counts->partial);
	}
	notes_append(&counts->notes, &counts->events->notes);
	note_unsupported(counts);
	for (size_t i = 0; i < task_table.event_count; i++) {
		simulated_costs_add_notes(sets[i], &counts->notes);
		if (sets[i] && !simulation->tasks.len) {
			counts_total(counts)->raw[i].status = COUNT_NOT_COUNTED;
			counts->facts[i].reason = counts->partial;
			counts->facts[i].reason_id = "partial result";
		}
	}
	fill_task_table(&task_table, simulation, sets);
	counts_sum_tasks(counts, &(struct task_aggr_request){ .mode = aggr->mode,
							      .pattern = aggr->pattern,
							      .task_table = &task_table });
}

static bool count(const struct run_request *request, struct host *host, struct run_result *result,
		  struct error *err)
{
	const struct cache_config *caches = request->producer.context;
	struct simulation_request wanted = {
		.target = &request->target,
		.caches = *caches,
		.with_threads = request->counters.task_aggr.mode == AGGR_THREAD,
	};
	SCOPED(simulation) simulation = { 0 };

	run_result_release(result);
	counts_init(&result->counts, request->counters.events);

	const unsigned *sets = choose_costs(&result->counts);

	if (!check_worth_running(&result->counts, request->counters.strict, err))
		return false;

	bool has_run = simulation_run(&simulation, &wanted, host, err);

	result->stop_signal = simulation.stop_signal;
	result->launch_status = simulation.launch_status;
	if (!has_run)
		return false;
	strbuf_add_char(&result->subject, '\'');
	strbuf_add_command(&result->subject, request->target.argv);
	strbuf_add_char(&result->subject, '\'');
	take_counts(&result->counts, &simulation, &request->counters.task_aggr, sets);
	return true;
}

struct count_producer simulated_counting(const struct cache_config *caches)
{
	return (struct count_producer){ count, caches };
}
