/* Splits the total of each event into rows for threads or processes. */
#include "cmd/stat/aggr_task.h"

#include "base/str.h"
#include "cmd/stat/aggr_task_private.h"

/* Special values of a task's row index. */
enum { ROW_EXCLUDED = 0, ROW_NONE = UINT32_MAX, ROW_AMBIGUOUS = UINT32_MAX - 1 };

/* An opened task's count, less what its descendants have reported. */
struct residual {
	struct task_count left;
	uint32_t owner; /* the only row that it can belong to; ROW_NONE at first */
	bool has_included, has_excluded; /* it holds work of matching tasks; of others */
};

/* The state of splitting one event. */
struct event_split {
	size_t event;
	bool is_exact; /* the event was never multiplexed */
	VECTOR(struct residual) residuals;
	struct ids residual_of_task;
	struct ids unreported; /* the tasks that reported no complete count */
};

static void attribution_release(struct attribution *attribution)
{
	vector_release(&attribution->row_of_task);
}

static void event_split_release(struct event_split *split)
{
	vector_release(&split->residuals);
	vector_release(&split->residual_of_task);
	vector_release(&split->unreported);
}

struct counter_value task_count_raw(struct task_count count)
{
	/* The counters of a running task are started one CPU after another. */
	bool is_whole = count.running_ns >= count.enabled_ns - count.enabled_ns / 1000;

	return (struct counter_value){
		.status = count.running_ns || is_whole ? COUNT_COUNTED : COUNT_NOT_COUNTED,
		.value = count.value,
		.enabled_ns = is_whole ? count.running_ns : count.enabled_ns,
		.running_ns = count.running_ns,
	};
}

static uint32_t add_process_row(struct counts *counts, const struct process_entry *process)
{
	const struct exec_name *last = vector_last(&process->programs);
	const char *label = arena_printf(&counts->arena, "%s-%u", last->name, process->pid);
	struct aggr_row *aggr = counts_add_row(counts, AGGR_PROCESS, label);
	SCOPED(strbuf) earlier = { 0 };

	for (const struct exec_name *program = process->programs.at; program < last; program++)
		if (!str_equal(program->name, program[1].name))
			strbuf_add_item(&earlier, ", then ", program->name);
	if (earlier.len)
		aggr->remark = arena_printf(&counts->arena, "was %s", earlier.at);
	if (last->script)
		aggr->remark = arena_printf(&counts->arena, "running %s%s%s", last->script,
					    earlier.len ? "; " : "",
					    earlier.len ? aggr->remark : "");
	return counts->rows.len - 1;
}

static uint32_t add_thread_row(struct counts *counts, const struct task_entry *task)
{
	counts_add_row(counts, AGGR_THREAD,
		       arena_printf(&counts->arena, "%s-%u", task->comm, task->tid));
	return counts->rows.len - 1;
}

static void add_rows(struct attribution *attribution)
{
	const struct task_aggr_request *request = attribution->request;
	const struct task_table *task_table = attribution->task_table;
	SCOPED(ids) row_of_process = { 0 };

	vector_for_each(const struct process_entry, process, &task_table->processes)
		vector_push(&row_of_process,
			    is_followed(process, request->pattern) ? ROW_NONE : ROW_EXCLUDED);
	vector_for_each(const struct task_entry, task, &task_table->tasks) {
		/* NOLINTNEXTLINE(*NullDereference): every task has a process */
		uint32_t *shared = &row_of_process.at[task->process], row = *shared;

		if (task->exit_ns && task->exit_ns < request->start_ns)
			row = ROW_NONE;
		else if (row != ROW_EXCLUDED && request->mode == AGGR_THREAD)
			row = add_thread_row(attribution->counts, task);
		else if (row == ROW_NONE)
			row = *shared = add_process_row(attribution->counts,
							&task_table->processes.at[task->process]);
		vector_push(&attribution->row_of_task, row);
	}
	attribution->row_end = attribution->counts->rows.len;
	counts_add_row(attribution->counts, AGGR_UNATTRIBUTED, NULL);
	if (request->pattern && attribution->row_end == 1)
		attribution_note_no_match(attribution);
}

/* If a task's opened ancestor is unknown, the residuals cannot be told apart. */
static void merge_residuals(struct event_split *split)
{
	struct task_count *sum = &split->residuals.at[0].left;

	for (; split->residuals.len > 1; split->residuals.len--) {
		const struct task_count *more = &vector_last(&split->residuals)->left;

		sum->value += more->value;
		sum->running_ns += more->running_ns;
		sum->enabled_ns += more->enabled_ns;
	}
	vector_for_each(uint32_t, residual, &split->residual_of_task)
		*residual = 0;
}

static void find_residuals(const struct attribution *attribution, struct event_split *split)
{
	const struct task_table *task_table = attribution->task_table;
	SCOPED(hashmap) residual_of_opened = { 0 };
	bool has_orphan = false;

	vector_for_each(const struct opened_task, task,
			&attribution->request->opened[split->event]) {
		hashmap_put(&residual_of_opened,
			    hashmap_get(&task_table->first_task_by_tid, task->tid),
			    split->residuals.len);
		vector_push(&split->residuals, (struct residual){ task->count, ROW_NONE });
	}
	for (uint32_t i = 0; i < task_table->tasks.len; i++) {
		uint32_t residual = hashmap_get(&residual_of_opened, i),
			 parent = task_table->tasks.at[i].parent;

		if (residual == HASHMAP_ABSENT && parent < i)
			residual = split->residual_of_task.at[parent];
		/* NOLINTNEXTLINE(*NullDereference): there is a row for each task */
		has_orphan |= residual == HASHMAP_ABSENT &&
			      attribution->row_of_task.at[i] != ROW_NONE;
		vector_push(&split->residual_of_task, residual);
	}
	if (has_orphan)
		merge_residuals(split);
}

static void add_to_row(const struct attribution *attribution, const struct event_split *split,
		       uint32_t row, struct task_count count)
{
	if (row == ROW_EXCLUDED || row == ROW_NONE)
		return;
	if (split->is_exact)
		count.enabled_ns = count.running_ns;

	struct counter_value raw = task_count_raw(count);

	counter_value_add(raw_at(attribution, row, split->event), &raw);
}

static void deduct(struct task_count *left, const struct task_count *part)
{
	left->value -= MIN(left->value, part->value);
	left->running_ns -= MIN(left->running_ns, part->running_ns);
	left->enabled_ns -= MIN(left->enabled_ns, part->enabled_ns);
}

/* A missing CPU's READ record held nothing if the other CPUs account for all the task's time. */
static bool is_complete(const struct task_count *count, const struct residual *residual)
{
	return count->cpu_count && (count->cpu_count >= residual->left.cpu_count ||
				    count->running_ns >= count->enabled_ns);
}

/* Converts a fallback count to the total's running ratio: the two are multiplexed separately. */
static struct task_count scale_like_total(const struct counter_value *total,
					  const struct task_count *count)
{
	struct counter_value raw = task_count_raw(*count);
	double running = (double)total->running_ns / (double)total->enabled_ns;

	return (struct task_count){ (uint64_t)((double)counter_value_scaled(&raw) * running),
				    (uint64_t)((double)count->enabled_ns * running),
				    count->enabled_ns };
}

/* Moves a task's fallback count to its row. Returns whether that covers all of the task's work. */
static bool assign_fallback_count(const struct attribution *attribution, struct event_split *split,
				  uint32_t index)
{
	const struct task_entry *task = &attribution->task_table->tasks.at[index];
	const struct task_count *count = &task->counts[split->event];
	struct task_count *left = &split->residuals.at[split->residual_of_task.at[index]].left;
	struct task_count part = *count;
	bool ran_throughout = count->running_ns >= count->enabled_ns;

	if (!count->running_ns)
		return count->cpu_count && ran_throughout && !task->was_opened_late;
	/* On a PMU of only some CPUs, both counters miss the same time. */
	if (!split->is_exact && left->cpu_count == attribution->request->cpu_count)
		part = scale_like_total(raw_at(attribution, 0, split->event), count);
	deduct(left, &part);
	add_to_row(attribution, split, attribution->row_of_task.at[index], *count);
	/* The counters start at different instants, and a value needs a time above 0. */
	if (!left->running_ns || !left->enabled_ns)
		left->running_ns = left->enabled_ns = left->value != 0;
	return !task->was_opened_late && (ran_throughout || !split->is_exact);
}

static void assign_reported(const struct attribution *attribution, struct event_split *split)
{
	for (uint32_t i = 0; i < attribution->task_table->tasks.len; i++) {
		const struct task_count *count =
			&attribution->task_table->tasks.at[i].counts[split->event];
		uint32_t row = attribution->row_of_task.at[i];

		if (row == ROW_NONE)
			continue;

		struct residual *residual = &split->residuals.at[split->residual_of_task.at[i]];

		if (attribution->request->uses_fallback) {
			if (assign_fallback_count(attribution, split, i))
				continue;
		} else if (is_complete(count, residual)) {
			deduct(&residual->left, count);
			add_to_row(attribution, split, row, *count);
			continue;
		}
		vector_push(&split->unreported, i);
		residual->owner = residual->owner == ROW_NONE || residual->owner == row ?
					  row :
					  ROW_AMBIGUOUS;
		residual->has_included |= row != ROW_EXCLUDED;
		residual->has_excluded |= row == ROW_EXCLUDED;
	}
}

static void mark_partial(struct counts *counts, uint32_t row)
{
	static const char mark[] = "partial";
	const char **remark = &counts->rows.at[row].remark;

	if (!*remark)
		*remark = mark;
	else if (!str_after(*remark, mark))
		*remark = arena_printf(&counts->arena, "%s; %s", mark, *remark);
}

static void assign_residuals(struct attribution *attribution, struct event_split *split)
{
	struct counter_value *unattributed = raw_at(attribution, attribution->row_end,
						    split->event);

	unattributed->status = COUNT_COUNTED;
	vector_for_each(struct residual, residual, &split->residuals) {
		/* The residual may also hold the work of unknown tasks. */
		if (attribution->request->lost_tasks ||
		    (residual->owner == ROW_NONE && residual->left.value)) {
			residual->owner = ROW_AMBIGUOUS;
			residual->has_included |= !attribution->request->pattern;
		}
		if (residual->owner != ROW_AMBIGUOUS) {
			add_to_row(attribution, split, residual->owner, residual->left);
		} else if (residual->has_included) {
			add_to_row(attribution, split, attribution->row_end, residual->left);
			attribution->has_ambiguous = true;
			attribution->includes_excluded |= residual->has_excluded;
		}
	}
	/* A row with part of its count in an ambiguous residual must not look complete. */
	vector_for_each(const uint32_t, task, &split->unreported) {
		/* NOLINTNEXTLINE(*NullDereference): there is a row for each task */
		uint32_t row = attribution->row_of_task.at[*task];
		struct counter_value *known = raw_at(attribution, row, split->event);

		if (row == ROW_EXCLUDED ||
		    split->residuals.at[split->residual_of_task.at[*task]].owner != ROW_AMBIGUOUS)
			continue;
		if (attribution->request->uses_fallback) {
			if (known->enabled_ns)
				mark_partial(attribution->counts, row);
			continue;
		}
		if (known->enabled_ns)
			counter_value_add(unattributed, known);
		*known = (struct counter_value){ .status = COUNT_NOT_COUNTED };
	}
}

static void split_by_task(struct attribution *attribution, size_t event)
{
	struct counter_value *total = raw_at(attribution, 0, event);
	struct count_facts *facts = &attribution->counts->facts[event];
	SCOPED(event_split) split = { event, .is_exact = total->running_ns >= total->enabled_ns };
	struct counter_value sum = { .status = COUNT_COUNTED };

	find_residuals(attribution, &split);
	assign_reported(attribution, &split);
	assign_residuals(attribution, &split);
	facts->reason = split.is_exact ? "its count is in the unattributed row" :
					 "it never had a counter, or its count is unattributed";
	for (size_t row = 1; row <= attribution->row_end; row++) {
		const struct counter_value *part = raw_at(attribution, row, event);

		if (part->enabled_ns)
			counter_value_add(&sum, part);
	}
	/* Each task is scaled by its own times, and the total must be the sum of that. */
	if (attribution->request->pattern || attribution->request->uses_fallback || !split.is_exact)
		*total = sum;
	attribution->was_multiplexed |= !split.is_exact;
	if (total->status != COUNT_COUNTED)
		facts->reason = "no hardware counter was free";
}

static void set_rows(const struct attribution *attribution, size_t event, enum count_status status)
{
	for (size_t row = 1; row <= attribution->row_end; row++)
		raw_at(attribution, row, event)->status = status;
}

/* For an event that is not counted by task, such as an uncore one or one taken from rusage. */
static void leave_unattributed(struct attribution *attribution, size_t event)
{
	struct counts *counts = attribution->counts;
	struct count_facts *facts = &counts->facts[event];
	struct counter_value *total = raw_at(attribution, 0, event);

	/* An unsupported value is hidden in a row if the total has a count. */
	set_rows(attribution, event, facts->source ? COUNT_NOT_COUNTED : COUNT_UNSUPPORTED);
	facts->reason = facts->source ?
				"the kernel is excluded, so only the sum over all tasks is known" :
				"its PMU cannot tell tasks apart";
	if (attribution->request->pattern && facts->source)
		*total = (struct counter_value){ .status = COUNT_NOT_COUNTED };
	else
		notes_add(
			&counts->notes, NOTE_PARTIAL, "unattributed counts",
			"%s {is all unattributed: %s|has only a total, and no count for each task}",
			counts->events->events.at[event].name, facts->reason);
	*raw_at(attribution, attribution->row_end, event) = *total;
}

struct ranked {
	int64_t count;
	size_t row;
	struct aggr_row aggr;
};

static int compare_ranked(const void *left, const void *right)
{
	const struct ranked *a = left, *b = right;

	return a->count != b->count ? COMPARE(b->count, a->count) : COMPARE(a->row, b->row);
}

/* Sorts by the first event that any row has a count of. */
static void sort_rows(struct counts *counts, size_t row_end)
{
	if (!counts->events->names.len)
		return;

	OWNED_MEMORY struct ranked *ranks = xcalloc(row_end, sizeof(*ranks));
	bool any_counted = false;

	for (size_t i = 0; i < counts->events->names.len && !any_counted; i++) {
		for (size_t row = 1; row < row_end; row++) {
			const struct aggr_row *aggr = &counts->rows.at[row];
			struct stat_value value = counts_value(counts, aggr,
							       &counts->events->names.at[i]);
			bool counted = value.status == COUNT_COUNTED;

			ranks[row] = (struct ranked){ counted ? value.count : INT64_MIN, row,
						      *aggr };
			any_counted |= counted;
		}
	}
	qsort(ranks + 1, row_end - 1, sizeof(*ranks), compare_ranked);
	for (size_t row = 1; row < row_end; row++)
		counts->rows.at[row] = ranks[row].aggr;
}

static bool has_unattributed(const struct attribution *attribution)
{
	for (size_t i = 0; i < attribution->counts->events->events.len; i++)
		if (raw_at(attribution, attribution->row_end, i)->enabled_ns)
			return true;
	return attribution->has_ambiguous;
}

static void split_event(struct attribution *attribution, size_t event)
{
	enum count_status status = raw_at(attribution, 0, event)->status;

	if (status != COUNT_COUNTED)
		set_rows(attribution, event, status);
	else if (attribution->counts->facts[event].source ||
		 !attribution->request->opened[event].len)
		leave_unattributed(attribution, event);
	else
		split_by_task(attribution, event);
}

void counts_aggregate_tasks(struct counts *counts, const struct task_aggr_request *request)
{
	SCOPED(attribution) attribution = { request, request->task_table, counts };

	add_rows(&attribution);
	for (size_t i = 0; i < counts->events->events.len; i++)
		split_event(&attribution, i);
	if (!has_unattributed(&attribution))
		counts->rows.len--;
	sort_rows(counts, attribution.row_end);
	attribution_note_unattributed(&attribution);
	if (request->pattern)
		attribution_note_cut_names(&attribution);
}

void counts_sum_tasks(struct counts *counts, const struct task_aggr_request *request)
{
	SCOPED(attribution) attribution = { request, request->task_table, counts };

	add_rows(&attribution);
	for (size_t event = 0; event < counts->events->events.len; event++) {
		set_rows(&attribution, event, raw_at(&attribution, 0, event)->status);
		for (size_t i = 0; i < request->task_table->tasks.len; i++) {
			uint64_t value = request->task_table->tasks.at[i].counts[event].value;
			/* NOLINTNEXTLINE(*NullDereference): there is a row for each task */
			uint32_t row = attribution.row_of_task.at[i];

			if (row == ROW_EXCLUDED)
				continue;
			raw_at(&attribution, row, event)->value += value;
			raw_at(&attribution, 0, event)->value += value;
		}
	}
	sort_rows(counts, attribution.row_end);
	counts->rows.len = request->mode == AGGR_GLOBAL ? 1 : attribution.row_end;
}
