/* Takes dated lines from a JIT map that a recorder follows, and embeds them in a recording. */
#include "code/runtime/jit_map.h"
#include "code/runtime/jit_private.h"
#include "code/symbol/dso_private.h"

void jit_process_mark_dirty(struct jit_process *process)
{
	if (!process->is_dirty && process->is_followed) {
		process->is_dirty = true;
		vector_push(&process->set->dirty, process->id);
	}
}

void jit_process_keep(struct jit_process *process, struct jit_line *line)
{
	if (line->is_embedded || !process->is_followed)
		return;
	line->is_embedded = true;
	vector_push(&process->embedded, *line);
	vector_last(&process->embedded)->name = arena_strdup(&process->dsos->arena, line->name);
	jit_process_mark_dirty(process);
}

void jit_process_set_origin(struct jit_process *process, struct jit_origin origin)
{
	process->origin = origin;
	process->has_origin = process->is_followed = true;
}

void jit_process_set_failure(struct jit_process *process, int cause)
{
	if (cause == process->failure)
		return;
	process->failure = cause;
	notes_release(&process->problems);
	if (cause)
		jit_map_explain(process->pid, cause, &process->problems);
}

static int compare_addresses(const void *left, const void *right, void *context)
{
	const struct jit_address *all = context;

	return COMPARE(all[*(const uint32_t *)left].address, all[*(const uint32_t *)right].address);
}

/* Whether the line holds an address of the list whose `unnamed_ns` is at most `time_ns`. */
static bool holds_any(struct jit_process *process, struct jit_address_list *list,
		      const struct jit_line *line, uint64_t time_ns)
{
	struct jit_address *all = process->addresses.at;
	const struct ids *ids = &list->ids;
	size_t low = 0, high = ids->len;

	if (list->sorted_len != ids->len)
		qsort_r(ids->at, ids->len, sizeof(*ids->at), compare_addresses, all);
	list->sorted_len = ids->len;
	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (all[ids->at[middle]].address < line->start)
			low = middle + 1;
		else
			high = middle;
	}
	for (; low < ids->len && all[ids->at[low]].address - line->start < line->size; low++) {
		if (all[ids->at[low]].unnamed_ns <= time_ns)
			return true;
	}
	return false;
}

bool jit_process_ran_before(struct jit_process *process, const struct jit_lines *lines,
			    uint64_t time_ns)
{
	vector_for_each(const struct jit_line, line, lines) {
		struct jit_match earlier = { 0 };

		if (!holds_any(process, &process->unnamed, line, time_ns))
			continue;
		/* If an earlier line covers the address, the samples belong to that line. */
		jit_history_match_first(&process->dated, line->start, &earlier);
		if (!earlier.len)
			return true;
	}
	return false;
}

void jit_process_add_lines(struct jit_process *process, const struct jit_lines *lines)
{
	struct jit_line *last = &process->last_line;

	vector_for_each(const struct jit_line, given, lines) {
		struct jit_line line = *given;

		line.name = arena_strdup(&process->names, line.name);
		line.number = last->number + 1;
		line.since_ns = MAX(line.since_ns, last->since_ns);
		line.by_ns = MAX(line.by_ns, last->by_ns);
		*last = line;
		jit_history_add(&process->dated, line);
		/* Embed the line if it may name a sample that was already recorded. */
		if (holds_any(process,
			      line.since_ns <= process->latest_ns ? &process->located :
								    &process->unnamed,
			      &line, UINT64_MAX))
			jit_process_keep(process, vector_last(&process->dated.lines));
	}
}

void jit_process_end(struct jit_process *process)
{
	if (!process->is_followed || process->has_ended)
		return;
	process->has_ended = true;
	for (; process && --process->users == 0; process = process->parent) {
		jit_process_name_late(process);
		if (process->parent)
			jit_process_pass_unnamed(process);
		jit_process_release_lines(process);
	}
}

static int compare_numbers(const void *left, const void *right)
{
	return COMPARE(((const struct jit_line *)left)->number,
		       ((const struct jit_line *)right)->number);
}

static void embed_process(struct jit_process *process, size_t first_line,
			  struct embedded_jits *embedded, struct arena *arena)
{
	struct embedded_jit one = { process->pid, process->started_ns, ++process->revision,
				    process->origin,
				    .line_count = process->embedded.len - first_line };

	if (process->problems.len) {
		one.problem = process->problems.at[0].text;
		one.hint = process->problems.at[0].hint;
	}
	if (one.line_count) {
		one.lines = arena_copy(arena, &process->embedded.at[first_line],
				       one.line_count * sizeof(*one.lines));
		qsort(one.lines, one.line_count, sizeof(*one.lines), compare_numbers);
	}
	process->embedded_len = process->embedded.len;
	vector_push(embedded, one);
}

static void embed_all(struct jit_set *set, struct embedded_jits *embedded, struct arena *arena)
{
	OWNED_MEMORY bool *is_needed = xcalloc(set->processes.len + 1, sizeof(*is_needed));

	vector_for_each(struct jit_process *, each, &set->processes) {
		if (!(*each)->addresses.len)
			continue;
		jit_process_name_late(*each);
		for (struct jit_process *up = *each; up && !is_needed[up->id]; up = up->parent)
			is_needed[up->id] = true;
	}
	vector_for_each(struct jit_process *, each, &set->processes) {
		if (is_needed[(*each)->id] && (*each)->is_followed)
			embed_process(*each, 0, embedded, arena);
	}
}

void dsos_embed_jit(struct dsos *dsos, bool all, struct embedded_jits *embedded,
		    struct arena *arena)
{
	struct jit_set *set = jit_set_of(dsos);

	if (all)
		embed_all(set, embedded, arena);
	vector_for_each(const uint32_t, id, &set->dirty) {
		struct jit_process *process = set->processes.at[*id];

		if (!all)
			embed_process(process, process->embedded_len, embedded, arena);
		process->is_dirty = false;
	}
	set->dirty.len = 0;
}

static void add_embedded_process(struct dsos *dsos, const struct embedded_jit *embedded)
{
	struct jit_process *process = jit_process_find(dsos, embedded->pid, embedded->started_ns);

	/* A file's trailer is read first, and is newer than what lies among the records. */
	if (embedded->revision >= process->revision) {
		process->revision = embedded->revision;
		process->has_origin = true;
		process->origin = embedded->origin;
		notes_release(&process->problems);
		if (embedded->problem)
			notes_add_copy(&process->problems, "",
				       &(struct note){ .text = (char *)embedded->problem,
						       .hint = (char *)embedded->hint });
	}
	for (size_t i = 0; i < embedded->line_count; i++) {
		struct jit_line line = embedded->lines[i];

		line.name = arena_strdup(&process->names, line.name);
		jit_history_add(&process->dated, line);
	}
}

void dsos_add_embedded_jit(struct dsos *dsos, const struct embedded_jits *embedded)
{
	struct jit_set *set = jit_set_of(dsos);

	while (set->embedded_count < embedded->len)
		add_embedded_process(dsos, &embedded->at[set->embedded_count++]);
}
