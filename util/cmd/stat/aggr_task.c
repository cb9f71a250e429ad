#include "cmd/stat/aggr_task.h"

#include "base/str.h"
#include "cmd/stat/aggr_task_private.h"

/* In place of the index of a task's scope. */
enum { ROW_EXCLUDED = 0, ROW_GONE = UINT32_MAX, ROW_CONTESTED = UINT32_MAX - 1 };

/* A root's reading, less what its descendants have reported. */
struct pool {
	struct task_count rest;
	uint32_t owner; /* the one row with a claim on it; ROW_GONE before the first claim */
	bool is_wanted, has_strangers; /* tasks with a row, and without, have a claim */
};

/* The work on one event. */
struct division {
	size_t event;
	bool is_exact; /* it had a counter all the time */
	VECTOR(struct pool) pools;
	struct ids pool_of_task;
	struct ids claimants; /* the tasks that reported no count */
};

static void attribution_release(struct attribution *attribution)
{
	vector_release(&attribution->row_of_task);
}

static void division_release(struct division *division)
{
	vector_release(&division->pools);
	vector_release(&division->pool_of_task);
	vector_release(&division->claimants);
}

struct counter_value share_reading(struct task_count share)
{
	/* The counters of a running task are started one CPU after another. */
	bool is_whole = share.running_ns >= share.enabled_ns - share.enabled_ns / 1000;

	return (struct counter_value){
		.status = share.running_ns || is_whole ? COUNT_COUNTED : COUNT_NOT_COUNTED,
		.value = share.value,
		.enabled_ns = is_whole ? share.running_ns : share.enabled_ns,
		.running_ns = share.running_ns,
	};
}

static uint32_t add_process_row(struct counts *counts, const struct process_entry *process)
{
	const struct exec_name *last = vector_last(&process->programs);
	const char *label = arena_printf(&counts->arena, "%s-%u", last->name, process->pid);
	struct aggr_row *scope = counts_add_scope(counts, AGGR_PROCESS, label);
	SCOPED(strbuf) earlier = { 0 };

	for (const struct exec_name *program = process->programs.at; program < last; program++)
		if (!str_equal(program->name, program[1].name))
			strbuf_add_item(&earlier, ", then ", program->name);
	if (earlier.len)
		scope->remark = arena_printf(&counts->arena, "was %s", earlier.at);
	if (last->script)
		scope->remark = arena_printf(&counts->arena, "running %s%s%s", last->script,
					     earlier.len ? "; " : "",
					     earlier.len ? scope->remark : "");
	return counts->scopes.len - 1;
}

static uint32_t add_thread_row(struct counts *counts, const struct task_entry *task)
{
	counts_add_scope(counts, AGGR_THREAD,
			 arena_printf(&counts->arena, "%s-%u", task->comm, task->tid));
	return counts->scopes.len - 1;
}

static void add_rows(struct attribution *attribution)
{
	const struct attribution_request *request = attribution->request;
	const struct task_table *task_table = attribution->task_table;
	SCOPED(ids) row_of_process = { 0 };

	vector_for_each(const struct process_entry, process, &task_table->processes)
		vector_push(&row_of_process,
			    is_followed(process, request->pattern) ? ROW_GONE : ROW_EXCLUDED);
	vector_for_each(const struct task_entry, task, &task_table->tasks) {
		/* NOLINTNEXTLINE(*NullDereference): every task has a process */
		uint32_t *shared = &row_of_process.at[task->process], row = *shared;

		if (task->exit_ns && task->exit_ns < request->start_ns)
			row = ROW_GONE;
		else if (row != ROW_EXCLUDED && request->kind == AGGR_THREAD)
			row = add_thread_row(attribution->counts, task);
		else if (row == ROW_GONE)
			row = *shared = add_process_row(attribution->counts,
							&task_table->processes.at[task->process]);
		vector_push(&attribution->row_of_task, row);
	}
	attribution->row_end = attribution->counts->scopes.len;
	counts_add_scope(attribution->counts, AGGR_UNATTRIBUTED, NULL);
}

/* If it is not known which root a task descends from, then no root's reading is known apart. */
static void merge_pools(struct division *division)
{
	struct task_count *sum = &division->pools.at[0].rest;

	for (; division->pools.len > 1; division->pools.len--) {
		const struct task_count *more = &vector_last(&division->pools)->rest;

		sum->value += more->value;
		sum->running_ns += more->running_ns;
		sum->enabled_ns += more->enabled_ns;
	}
	vector_for_each(uint32_t, pool, &division->pool_of_task)
		*pool = 0;
}

static void find_pools(const struct attribution *attribution, struct division *division)
{
	const struct task_table *task_table = attribution->task_table;
	SCOPED(hashmap) pool_of_root = { 0 };
	bool has_orphan = false;

	vector_for_each(const struct opened_task, root,
			&attribution->request->roots[division->event]) {
		hashmap_put(&pool_of_root, hashmap_get(&task_table->first_task_by_tid, root->tid),
			    division->pools.len);
		vector_push(&division->pools, (struct pool){ root->share, ROW_GONE });
	}
	for (uint32_t i = 0; i < task_table->tasks.len; i++) {
		uint32_t pool = hashmap_get(&pool_of_root, i),
			 parent = task_table->tasks.at[i].parent;

		if (pool == HASHMAP_ABSENT && parent < i)
			pool = division->pool_of_task.at[parent];
		/* NOLINTNEXTLINE(*NullDereference): there is a row for each task */
		has_orphan |= pool == HASHMAP_ABSENT && attribution->row_of_task.at[i] != ROW_GONE;
		vector_push(&division->pool_of_task, pool);
	}
	if (has_orphan)
		merge_pools(division);
}

static void credit(const struct attribution *attribution, const struct division *division,
		   uint32_t row, struct task_count share)
{
	if (row == ROW_EXCLUDED || row == ROW_GONE)
		return;
	if (division->is_exact)
		share.enabled_ns = share.running_ns;

	struct counter_value reading = share_reading(share);

	counter_value_add(reading_at(attribution, row, division->event), &reading);
}

static void deduct(struct task_count *rest, const struct task_count *part)
{
	rest->value -= MIN(rest->value, part->value);
	rest->running_ns -= MIN(rest->running_ns, part->running_ns);
	rest->enabled_ns -= MIN(rest->enabled_ns, part->enabled_ns);
}

/* A CPU's missing record held nothing, if the others account for all the task's time. */
static bool is_complete(const struct task_count *share, const struct pool *pool)
{
	return share->cpu_count &&
	       (share->cpu_count >= pool->rest.cpu_count || share->running_ns >= share->enabled_ns);
}

/* A shadow has its turns on the PMU at other times than its root, so only estimates compare. */
static struct task_count as_seen_by(const struct counter_value *total,
				    const struct task_count *shadow)
{
	struct counter_value reading = share_reading(*shadow);
	double running = (double)total->running_ns / (double)total->enabled_ns;

	return (struct task_count){ (uint64_t)((double)counter_value_scaled(&reading) * running),
				    (uint64_t)((double)shadow->enabled_ns * running),
				    shadow->enabled_ns };
}

/* Moves what a task's shadow has counted to its row. Returns whether that is all its work. */
static bool settle_shadow(const struct attribution *attribution, struct division *division,
			  uint32_t index)
{
	const struct task_entry *task = &attribution->task_table->tasks.at[index];
	const struct task_count *share = &task->shares[division->event];
	struct task_count *rest = &division->pools.at[division->pool_of_task.at[index]].rest;
	struct task_count part = *share;
	bool ran_throughout = share->running_ns >= share->enabled_ns;

	if (!share->running_ns)
		return share->cpu_count && ran_throughout && !task->was_reached_late;
	/* On a PMU of some CPUs only, both miss the same time. */
	if (!division->is_exact && rest->cpu_count == attribution->request->cpu_count)
		part = as_seen_by(reading_at(attribution, 0, division->event), share);
	deduct(rest, &part);
	credit(attribution, division, attribution->row_of_task.at[index], *share);
	/* The two sets are not started at the same instant, and a count needs a time. */
	if (!rest->running_ns || !rest->enabled_ns)
		rest->running_ns = rest->enabled_ns = rest->value != 0;
	return !task->was_reached_late && (ran_throughout || !division->is_exact);
}

static void settle_reported(const struct attribution *attribution, struct division *division)
{
	for (uint32_t i = 0; i < attribution->task_table->tasks.len; i++) {
		const struct task_count *share =
			&attribution->task_table->tasks.at[i].shares[division->event];
		uint32_t row = attribution->row_of_task.at[i];

		if (row == ROW_GONE)
			continue;

		struct pool *pool = &division->pools.at[division->pool_of_task.at[i]];

		if (attribution->request->is_shadowed) {
			if (settle_shadow(attribution, division, i))
				continue;
		} else if (is_complete(share, pool)) {
			deduct(&pool->rest, share);
			credit(attribution, division, row, *share);
			continue;
		}
		vector_push(&division->claimants, i);
		pool->owner = pool->owner == ROW_GONE || pool->owner == row ? row : ROW_CONTESTED;
		pool->is_wanted |= row != ROW_EXCLUDED;
		pool->has_strangers |= row == ROW_EXCLUDED;
	}
}

static void mark_partial(struct counts *counts, uint32_t row)
{
	static const char mark[] = "partial";
	const char **remark = &counts->scopes.at[row].remark;

	if (!*remark)
		*remark = mark;
	else if (!str_after(*remark, mark))
		*remark = arena_printf(&counts->arena, "%s; %s", mark, *remark);
}

static void settle_rest(struct attribution *attribution, struct division *division)
{
	struct counter_value *unattributed = reading_at(attribution, attribution->row_end,
							division->event);

	unattributed->status = COUNT_COUNTED;
	vector_for_each(struct pool, pool, &division->pools) {
		/* Tasks of which nothing is known have a claim too. */
		if (attribution->request->lost_tasks ||
		    (pool->owner == ROW_GONE && pool->rest.value)) {
			pool->owner = ROW_CONTESTED;
			pool->is_wanted |= !attribution->request->pattern;
		}
		if (pool->owner != ROW_CONTESTED) {
			credit(attribution, division, pool->owner, pool->rest);
		} else if (pool->is_wanted) {
			credit(attribution, division, attribution->row_end, pool->rest);
			attribution->has_contest = true;
			attribution->includes_strangers |= pool->has_strangers;
		}
	}
	/* What is known of a row in doubt would pass for all of it. */
	vector_for_each(const uint32_t, task, &division->claimants) {
		/* NOLINTNEXTLINE(*NullDereference): there is a row for each task */
		uint32_t row = attribution->row_of_task.at[*task];
		struct counter_value *known = reading_at(attribution, row, division->event);

		if (row == ROW_EXCLUDED ||
		    division->pools.at[division->pool_of_task.at[*task]].owner != ROW_CONTESTED)
			continue;
		if (attribution->request->is_shadowed) {
			if (known->enabled_ns)
				mark_partial(attribution->counts, row);
			continue;
		}
		if (known->enabled_ns)
			counter_value_add(unattributed, known);
		*known = (struct counter_value){ .status = COUNT_NOT_COUNTED };
	}
}

static void divide_by_task(struct attribution *attribution, size_t event)
{
	struct counter_value *total = reading_at(attribution, 0, event);
	struct count_facts *facts = &attribution->counts->facts[event];
	SCOPED(division) division = { event, .is_exact = total->running_ns >= total->enabled_ns };
	struct counter_value sum = { .status = COUNT_COUNTED };

	find_pools(attribution, &division);
	settle_reported(attribution, &division);
	settle_rest(attribution, &division);
	facts->reason = division.is_exact ? "its count is in the unattributed row" :
					    "it never had a counter, or its count is unattributed";
	for (size_t row = 1; row <= attribution->row_end; row++) {
		const struct counter_value *part = reading_at(attribution, row, event);

		if (part->enabled_ns)
			counter_value_add(&sum, part);
	}
	/* Each task is scaled by its own times, and the total must be the sum of that. */
	if (attribution->request->pattern || attribution->request->is_shadowed ||
	    !division.is_exact)
		*total = sum;
	attribution->was_multiplexed |= !division.is_exact;
	if (total->status != COUNT_COUNTED)
		facts->reason = "no hardware counter was free";
}

static void set_rows(const struct attribution *attribution, size_t event, enum count_status status)
{
	for (size_t row = 1; row <= attribution->row_end; row++)
		reading_at(attribution, row, event)->status = status;
}

/* For a count that comes from outside the tasks' own counters. */
static void leave_undivided(struct attribution *attribution, size_t event)
{
	struct counts *counts = attribution->counts;
	struct count_facts *facts = &counts->facts[event];
	struct counter_value *total = reading_at(attribution, 0, event);

	/* A row that is unsupported where the total is not does not show. */
	set_rows(attribution, event, facts->source ? COUNT_NOT_COUNTED : COUNT_UNSUPPORTED);
	facts->reason = facts->source ?
				"the kernel is excluded, so only the sum over all tasks is known" :
				"its PMU cannot tell tasks apart";
	if (attribution->request->pattern && facts->source)
		*total = (struct counter_value){ .status = COUNT_NOT_COUNTED };
	else
		notes_add(&counts->notes, NOTE_PARTIAL, "unattributed counts",
			  "%s is all unattributed{: %s}", counts->events->events.at[event].name,
			  facts->reason);
	*reading_at(attribution, attribution->row_end, event) = *total;
}

struct ranked {
	int64_t count;
	size_t row;
	struct aggr_row scope;
};

static int compare_ranked(const void *left, const void *right)
{
	const struct ranked *a = left, *b = right;

	if (a->count != b->count)
		return a->count > b->count ? -1 : 1;
	return a->row < b->row ? -1 : 1;
}

/* By the first event that any row has a count of. */
static void sort_rows(struct counts *counts, size_t row_end)
{
	if (!counts->events->names.len)
		return;

	OWNED_MEMORY struct ranked *ranks = xcalloc(row_end, sizeof(*ranks));
	bool any_counted = false;

	for (size_t i = 0; i < counts->events->names.len && !any_counted; i++) {
		for (size_t row = 1; row < row_end; row++) {
			const struct aggr_row *scope = &counts->scopes.at[row];
			struct stat_value tally = counts_value(counts, scope,
							       &counts->events->names.at[i]);
			bool counted = tally.status == COUNT_COUNTED;

			ranks[row] = (struct ranked){ counted ? tally.count : INT64_MIN, row,
						      *scope };
			any_counted |= counted;
		}
	}
	qsort(ranks + 1, row_end - 1, sizeof(*ranks), compare_ranked);
	for (size_t row = 1; row < row_end; row++)
		counts->scopes.at[row] = ranks[row].scope;
}

static bool has_unattributed(const struct attribution *attribution)
{
	for (size_t i = 0; i < attribution->counts->events->events.len; i++)
		if (reading_at(attribution, attribution->row_end, i)->enabled_ns)
			return true;
	return attribution->has_contest;
}

static void divide(struct attribution *attribution, size_t event)
{
	enum count_status status = reading_at(attribution, 0, event)->status;

	if (status != COUNT_COUNTED)
		set_rows(attribution, event, status);
	else if (attribution->counts->facts[event].source ||
		 !attribution->request->roots[event].len)
		leave_undivided(attribution, event);
	else
		divide_by_task(attribution, event);
}

void counts_attribute(struct counts *counts, const struct attribution_request *request)
{
	SCOPED(attribution) attribution = { request, request->task_table, counts };

	add_rows(&attribution);
	if (request->pattern && attribution.row_end == 1)
		attribution_explain_no_match(&attribution);
	for (size_t i = 0; i < counts->events->events.len; i++)
		divide(&attribution, i);
	if (!has_unattributed(&attribution))
		counts->scopes.len--;
	sort_rows(counts, attribution.row_end);
	attribution_explain_contest(&attribution);
	if (request->pattern)
		attribution_explain_cut_names(&attribution);
}

void counts_add_up(struct counts *counts, const struct attribution_request *request)
{
	SCOPED(attribution) attribution = { request, request->task_table, counts };

	add_rows(&attribution);
	if (request->pattern && attribution.row_end == 1)
		attribution_explain_no_match(&attribution);
	for (size_t event = 0; event < counts->events->events.len; event++) {
		set_rows(&attribution, event, reading_at(&attribution, 0, event)->status);
		for (size_t i = 0; i < request->task_table->tasks.len; i++) {
			uint64_t value = request->task_table->tasks.at[i].shares[event].value;
			/* NOLINTNEXTLINE(*NullDereference): there is a row for each task */
			uint32_t row = attribution.row_of_task.at[i];

			if (row == ROW_EXCLUDED)
				continue;
			reading_at(&attribution, row, event)->value += value;
			reading_at(&attribution, 0, event)->value += value;
		}
	}
	sort_rows(counts, attribution.row_end);
	counts->scopes.len = request->kind == AGGR_GLOBAL ? 1 : attribution.row_end;
}
