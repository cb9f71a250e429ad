#include "cmd/stat/simulate.h"

#include <stdio.h>

#include "base/str.h"
#include "cmd/stat/aggr_task.h"
#include "cmd/stat/warnings.h"

/* The set of costs that each event adds up, or 0. */
static unsigned *choose_costs(struct counts *counts)
{
	const struct event_list *list = counts->events;
	unsigned *sets = arena_alloc(&counts->arena, list->events.len * sizeof(*sets));

	for (size_t i = 0; i < list->events.len; i++) {
		const struct event *event = &list->events.at[i];
		struct count_facts *facts = &counts->facts[i];

		sets[i] = simulated_costs_of(event, &facts->reason);
		counts_total(counts)->readings[i].status = sets[i] ? READING_COUNTED :
								     READING_UNSUPPORTED;
		facts->user_only = !event->attr.exclude_kernel;
		/* One model stands for every kind of core of a hybrid CPU. */
		if (event->continues_term)
			sets[i] = 0;
	}
	return sets;
}

static void explain_unsupported(struct counts *counts)
{
	const struct event_list *list = counts->events;

	for (size_t i = 0; i < list->events.len; i++) {
		const char *reason = counts->facts[i].reason;
		SCOPED(strings) names = { 0 };
		SCOPED(strbuf) text = { 0 };

		if (!reason || counts_total(counts)->readings[i].status == READING_COUNTED)
			continue;
		for (size_t j = 0; j < list->events.len; j++)
			if (counts->facts[j].reason && str_equal(counts->facts[j].reason, reason))
				strings_add_once(&names, list->events.at[j].name);
		note_join_names(&names, &text);
		notes_add(&counts->notes, "%s %s", text.at, reason);
	}
}

static void add_program(struct ledger_process *process, struct program program)
{
	const struct program *last = process->programs.len ? vector_last(&process->programs) : NULL;

	if (!last || !str_equal(last->path, program.path) || !str_equal(last->name, program.name))
		vector_push(&process->programs, program);
}

static void fill_ledger(struct ledger *ledger, const struct simulation *simulation,
			const unsigned *sets)
{
	SCOPED(map) processes = { 0 };
	SCOPED(map) threads = { 0 };

	vector_for_each(const struct simulated_task, part, &simulation->tasks) {
		struct program program = simulated_task_program(part);

		if (map_get(&processes, part->pid) == MAP_ABSENT) {
			map_put(&processes, part->pid, ledger->processes.len);
			vector_push(&ledger->processes,
				    (struct ledger_process){ .pid = part->pid,
							     .began_as_fork = part->pid !=
									      simulation->pid });
		}
		if (map_get(&threads, part->tid) == MAP_ABSENT) {
			map_put(&threads, part->tid, ledger->tasks.len);
			*vector_add(&ledger->tasks) = (struct ledger_task){
				.tid = part->tid,
				.process = map_get(&processes, part->pid),
				.shares = arena_alloc(&ledger->arena,
						      ledger->event_count * sizeof(struct share)),
			};
		}

		struct ledger_task *task = &ledger->tasks.at[map_get(&threads, part->tid)];

		add_program(&ledger->processes.at[task->process], program);
		snprintf(task->comm, sizeof(task->comm), "%s", program.name);
		for (size_t i = 0; i < ledger->event_count; i++)
			task->shares[i].value += costs_sum(&part->costs, sets[i]);
	}
}

/* A simulation is too slow to be run for nothing. */
static bool check_worth_running(const struct counts *counts, bool strict, struct error *err)
{
	bool counts_any = false;

	vector_for_each(const struct event_name, name, &counts->events->names)
		counts_any |= counts_total_tally(counts, name).status == READING_COUNTED;
	if (!counts->events->names.len)
		error_set(err, 0, "there is no event to simulate, and a simulation tells no time");
	else if ((counts_any && !strict) || counts_check_complete(counts, err))
		return true;
	return error_hint(err, SIMULATED_EVENTS_HINT);
}

static void take_counts(struct counts *counts, const struct simulation *simulation,
			const struct task_division *division, const unsigned *sets)
{
	SCOPED(ledger) ledger = { .event_count = counts->events->events.len };

	counts->outcome = simulation->outcome;
	counts->simulation = arena_strdup(&counts->arena, simulation->notes.at[0].text);
	notes_append(&counts->notes, &simulation->notes);
	if (simulation->partial_reason) {
		counts->partial = arena_printf(&counts->arena, "the result is partial: %s",
					       simulation->partial_reason);
		notes_add(&counts->notes, "%s", counts->partial);
	}
	notes_append(&counts->notes, &counts->events->notes);
	explain_unsupported(counts);
	for (size_t i = 0; i < ledger.event_count; i++) {
		simulated_costs_explain(sets[i], &counts->notes);
		if (sets[i] && !simulation->tasks.len) {
			counts_total(counts)->readings[i].status = READING_NOT_COUNTED;
			counts->facts[i].reason = counts->partial;
		}
	}
	fill_ledger(&ledger, simulation, sets);
	counts_add_up(counts, &(struct attribution_request){ .kind = division->kind,
							     .pattern = division->pattern,
							     .ledger = &ledger });
}

static bool count(const struct run_request *request, struct machine *machine,
		  struct run_result *result, struct error *err)
{
	const struct geometry *geometry = request->producer.context;
	struct simulation_request wanted = {
		.target = &request->target,
		.geometry = *geometry,
		.with_threads = request->meter.task_division.kind == SCOPE_THREAD,
	};
	SCOPED(simulation) simulation = { 0 };

	run_result_release(result);
	counts_init(&result->counts, request->meter.events);

	const unsigned *sets = choose_costs(&result->counts);

	if (!check_worth_running(&result->counts, request->meter.strict, err))
		return false;

	bool has_run = simulation_run(&simulation, &wanted, machine, err);

	result->stop_signal = simulation.stop_signal;
	result->launch_status = simulation.launch_status;
	if (!has_run)
		return false;
	strbuf_add_char(&result->subject, '\'');
	strbuf_add_command(&result->subject, request->target.argv);
	strbuf_add_char(&result->subject, '\'');
	take_counts(&result->counts, &simulation, &request->meter.task_division, sets);
	return true;
}

struct count_producer simulated_counting(const struct geometry *geometry)
{
	return (struct count_producer){ count, geometry };
}
