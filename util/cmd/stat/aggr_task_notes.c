/* Notes on what the rows of threads and processes leave out. */
#include "base/str.h"
#include "cmd/stat/aggr_task_private.h"

#define MOST_NAMES_LISTED 40

static void suggest_ptrace(const struct attribution *attribution, struct note *note)
{
	note_hint(note, "%s --ptrace for exact rows; sanitizers and debuggers fail under it",
		  attribution->request->is_attached ? "launch the program under pmt with" : "add");
}

static void note_fallback(const struct attribution *attribution)
{
	struct notes *notes = &attribution->counts->notes;
	bool is_traced = attribution->request->is_traced;

	if (attribution->has_ambiguous && is_traced)
		notes_add(notes, NOTE_DETAIL, "unattributed row",
			  "the unattributed row has the kernel's work on each new task before "
			  "its first instruction");
	else if (attribution->has_ambiguous)
		suggest_ptrace(
			attribution,
			notes_add(notes, NOTE_PARTIAL, "partial rows",
				  "{this kernel reports no counts of exiting tasks (Linux 5.13 to "
				  "6.18), so|on this kernel,} without --ptrace a new task's row is "
				  "partial{: its first moments, and all of a very short task, are "
				  "unattributed}"));
	if (attribution->has_ambiguous && attribution->request->lacked_descriptors)
		note_hint(notes_add(notes, NOTE_PARTIAL, "too many tasks",
				    "too many tasks ran at once for each to have counters"),
			  "count fewer events, or raise the hard 'ulimit -n'");
	if (attribution->was_multiplexed)
		note_hint(notes_add(notes, NOTE_INFO, "doubled counters",
				    "%s, counts by task take two hardware counters for each event",
				    is_traced ? "with --ptrace" : "on this kernel"),
			  "count fewer events for exact counts");
}

void attribution_note_unattributed(const struct attribution *attribution)
{
	const struct task_aggr_request *request = attribution->request;
	struct notes *notes = &attribution->counts->notes;
	bool is_unexplained = attribution->has_ambiguous && !request->uses_fallback;
	size_t alive = 0;

	vector_for_each(const struct task_entry, task, &attribution->task_table->tasks)
		alive += !task->exit_ns && task->parent != NO_TASK;
	if (request->uses_fallback)
		note_fallback(attribution);
	if (request->lost_tasks || request->lost_counts)
		note_hint(
			notes_add(notes, NOTE_WRONG, "lost tasks",
				  "tasks came and went {faster than pmt could read of them, so "
				  "some|too fast:} rows may be missing{, misnamed or unattributed| "
				  "or misnamed}"),
			"count fewer events, or raise 'ulimit -l' to let pmt have larger rings");
	else if (is_unexplained && alive)
		suggest_ptrace(
			attribution,
			notes_add(
				notes, NOTE_PARTIAL, "live tasks",
				"%zu new task%s had not exited{, and only an exit sets a task's "
				"count apart from its ancestor's: the unattributed row has both|, "
				"so some counts are unattributed}",
				alive, plural(alive)));
	else if (is_unexplained)
		notes_add(notes, NOTE_PARTIAL, "unattributed counts",
			  "some tasks reported no count: their work is unattributed");
	if (attribution->includes_excluded)
		notes_add(notes, NOTE_PARTIAL, "other processes",
			  "the {unattributed row, and so the total,|total} includes processes "
			  "that do not match '%s'",
			  pattern_text(request->pattern));
}

static void list_programs(const struct task_table *task_table, struct strbuf *list)
{
	SCOPED(interner) seen = { 0 };

	vector_for_each(const struct process_entry, process, &task_table->processes) {
		vector_for_each(const struct exec_name, program, &process->programs) {
			SCOPED(strbuf) text = { 0 };

			exec_name_describe(program, &text);
			intern_string(&seen, text.at);
		}
	}
	for (uint32_t i = 0; i < MIN(seen.items.len, MOST_NAMES_LISTED); i++)
		strbuf_add_item(list, ", ", interner_get(&seen, i));
	if (seen.items.len > MOST_NAMES_LISTED)
		strbuf_printf(list, " and %zu more, which --per-process shows",
			      seen.items.len - MOST_NAMES_LISTED);
}

void attribution_note_no_match(const struct attribution *attribution)
{
	struct counts *counts = attribution->counts;
	const char *reason = arena_printf(&counts->arena, "no program matches '%s'",
					  pattern_text(attribution->request->pattern));
	SCOPED(strbuf) list = { 0 };

	list_programs(attribution->task_table, &list);
	notes_add(&counts->notes, NOTE_WRONG, "no match", "%s; these ran: %s", reason,
		  strbuf_text(&list));
	for (size_t i = 0; i < counts->events->events.len; i++) {
		if (raw_at(attribution, 0, i)->status != COUNT_COUNTED)
			continue;
		*raw_at(attribution, 0, i) = (struct counter_value){ .status = COUNT_NOT_COUNTED };
		counts->facts[i].reason = reason;
		counts->facts[i].reason_id = "no match";
	}
}

void attribution_note_cut_names(const struct attribution *attribution)
{
	const struct pattern *pattern = attribution->request->pattern;
	bool seeks_script = attribution->row_end == 1, has_unread_script = false;

	vector_for_each(const struct process_entry, process, &attribution->task_table->processes) {
		const struct exec_name *program = vector_last(&process->programs);
		bool has_row = is_followed(process, pattern);

		if (program->name_is_cut && !has_row)
			exec_name_note_cut(program, &attribution->counts->notes);
		seeks_script |= has_row && program->script;
		has_unread_script |= !has_row && program->script_is_unread;
	}
	if (seeks_script && has_unread_script)
		notes_add(&attribution->counts->notes, NOTE_PARTIAL, "unread name",
			  UNREAD_SCRIPT_NOTE);
}
