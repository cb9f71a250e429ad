/* Merges callgrind's dumps into tasks across forks, execs and threads. */
#include "cmd/simulate/merge_dumps.h"

#include <signal.h>

#include "base/file.h"
#include "base/str.h"
#include "cmd/simulate/dump.h"
#include "cmd/simulate/load_map.h"
#include "cmd/simulate/toggle.h"
#include "cmd/simulate/valgrind.h"

#define NAME_WORDS_MAX 8
/* A dump takes about 20 bytes for each distinct instruction that ran. */
#define DUMP_MAX_GIB 1
/* valgrind tells no thread ids. These are above any that Linux gives out. */
#define FIRST_MADE_UP_TID 5000000u
#define UNSEEN_THREADS                                                                             \
	"valgrind sees threads start only through glibc's symbols, so those that ran in turn may " \
	"be shown as one, and a forked child may repeat their costs"

/* A process between two execs. */
struct image {
	bool is_forked; /* it began with a copy of its parent's costs that were not yet dumped */
	size_t first_task;
	uint32_t threads;
	struct hashmap task_of_thread; /* by valgrind's thread numbers, which it reuses */
	uint32_t command, executable;
	enum trigger first_trigger;
	uint64_t first_block, last_block, instructions;
};

struct dump_merge {
	struct simulation *simulation;
	const struct simulation_request *request;
	struct interner commands;
	struct hashmap executable_of_command; /* for a child that runs only a library's code */
	struct load_map load_map;
	bool marks_threads; /* valgrind found the function in which threads start */
	uint32_t made_up_tids;
	uint64_t all_costs; /* of every kind and task, so that no later sum can wrap around */
	struct strbuf text;

	/* The state of the current process. */
	const struct dump_process *process;
	uint32_t images;
	struct image image;
	bool has_ended, is_at_exec, began_forked, lacks_blocks;
};

static void dump_merge_release(struct dump_merge *merge)
{
	interner_release(&merge->commands);
	hashmap_release(&merge->executable_of_command);
	hashmap_release(&merge->image.task_of_thread);
	load_map_release(&merge->load_map);
	strbuf_release(&merge->text);
}

static void mark_partial(struct simulation *simulation, const char *reason, const char *hint)
{
	struct note *note = notes_add(&simulation->notes, NOTE_WRONG, "partial result",
				      "the result is partial: %s", reason);

	if (hint)
		note_hint(note, "%.*s", (int)strcspn(hint, (char[]){ ERROR_HINT_END, 0 }), hint);
	if (!simulation->partial_reason)
		simulation->partial_reason = arena_strdup(&simulation->arena, reason);
}

/* callgrind joins the words with spaces, which a path may hold too. */
static const char *first_word(const char *command, const char *program, struct arena *arena)
{
	size_t length = 0;
	struct stat status;

	for (int words = 0; words < NAME_WORDS_MAX && command[length]; words++) {
		length += 1 + strcspn(command + length + 1, " ");

		const char *path = arena_strndup(arena, command, length);

		if ((stat(path, &status) == 0 && S_ISREG(status.st_mode)) ||
		    (program && str_ends_with(program, path + strspn(path, "./"))))
			return path;
	}
	return arena_strndup(arena, command, strcspn(command, " "));
}

static int compare_sites(const void *left, const void *right)
{
	const struct simulated_site *a = left, *b = right;

	return a->object != b->object ? COMPARE(a->object, b->object) :
					COMPARE(a->elf_vaddr, b->elf_vaddr);
}

static void merge_sites(struct simulated_task *task)
{
	size_t kept = 0;

	vector_sort(&task->sites, compare_sites);
	vector_for_each(const struct simulated_site, site, &task->sites) {
		if (kept && compare_sites(&task->sites.at[kept - 1], site) == 0)
			costs_add(&task->sites.at[kept - 1].costs, &site->costs);
		else
			task->sites.at[kept++] = *site;
	}
	task->sites.len = kept;
}

/* The log of a process's program with this index; empty if there is none. */
static const char *read_log(const struct dump_process *process, size_t index, struct strbuf *log)
{
	if (!file_read(index < process->logs.len ? process->logs.at[index] : process->log, log))
		strbuf_truncate(log, 0);
	return strbuf_text(log);
}

/* Matches logs by name, not by index: if pmt is slow to rename one, an exec overwrites it. */
static void add_load_addresses(struct dump_merge *merge)
{
	uint32_t command = merge->image.command;
	SCOPED(strbuf) text = { 0 };

	for (size_t i = 0; i <= merge->process->logs.len; i++) {
		const char *log = read_log(merge->process, i, &text);
		SCOPED(strbuf) program = { 0 };

		valgrind_logged_program(log, &program);

		const char *rest = str_after(interner_get(&merge->commands, command),
					     strbuf_text(&program));

		if (rest && (!*rest || *rest == ' '))
			load_map_add_log(&merge->load_map, command, log,
					 &merge->simulation->objects);
	}
}

static void finish_sites(struct dump_merge *merge)
{
	struct simulation *simulation = merge->simulation;
	const struct image *image = &merge->image;

	add_load_addresses(merge);
	for (size_t i = image->first_task; i < simulation->tasks.len; i++) {
		load_map_apply(&merge->load_map, image->command, &simulation->objects,
			       &simulation->tasks.at[i]);
		merge_sites(&simulation->tasks.at[i]);
	}
}

static void finish_image(struct dump_merge *merge)
{
	struct simulation *simulation = merge->simulation;
	struct image *image = &merge->image;

	if (image->executable == HASHMAP_ABSENT)
		image->executable = hashmap_get(&merge->executable_of_command, image->command);
	else
		hashmap_put(&merge->executable_of_command, image->command, image->executable);

	const char *program = image->executable == HASHMAP_ABSENT ?
				      NULL :
				      interner_get(&simulation->objects, image->executable);
	const char *named = first_word(interner_get(&merge->commands, image->command), program,
				       &simulation->arena);

	for (size_t i = image->first_task; i < simulation->tasks.len; i++) {
		struct simulated_task *task = &simulation->tasks.at[i];

		task->program = program ? program : named;
		if (!str_equal(str_basename(task->program), str_basename(named)))
			task->script = named;
	}
	/* callgrind numbers the blocks that run even while it collects no costs. */
	merge->lacks_blocks |= image->last_block > image->first_block + image->instructions &&
			       !merge->request->target->no_inherit;
	if (merge->request->with_sites)
		finish_sites(merge);
	hashmap_release(&image->task_of_thread);
}

static void start_image(struct dump_merge *merge, const struct dump *dump)
{
	if (merge->images) {
		if (merge->image.threads > 1 && !merge->request->target->no_inherit)
			mark_partial(
				merge->simulation,
				"valgrind drops the costs of a process's other threads at an exec",
				"they are kept if threads are not told apart");
		finish_image(merge);
	}
	merge->images++;
	merge->began_forked |= dump->first_block != 0;
	merge->image = (struct image){
		.is_forked = dump->first_block != 0,
		.first_task = merge->simulation->tasks.len,
		.command = intern_string(&merge->commands, dump->command),
		.executable = HASHMAP_ABSENT,
		.first_trigger = valgrind_trigger(dump->trigger),
		.first_block = dump->first_block,
	};
}

static uint32_t start_thread(struct dump_merge *merge, uint32_t valgrind_number)
{
	struct simulation *simulation = merge->simulation;
	uint32_t task = (uint32_t)simulation->tasks.len;
	uint32_t pid = merge->process->pid;
	uint32_t tid = merge->image.threads++ ? FIRST_MADE_UP_TID + merge->made_up_tids++ : pid;

	vector_push(&simulation->tasks, (struct simulated_task){ .pid = pid, .tid = tid });
	hashmap_put(&merge->image.task_of_thread, valgrind_number, task);
	return task;
}

static void add_costs(struct dump_merge *merge, uint32_t index, const struct dump *dump)
{
	struct simulated_task *task = &merge->simulation->tasks.at[index];

	costs_add(&task->costs, &dump->costs);
	if (merge->request->with_sites)
		vector_for_each(const struct simulated_site, site, &dump->sites)
			vector_push(&task->sites, *site);
}

/*
 * A dump at the start of a thread holds what the last thread of that number left. In a forked
 * process, a number that has not started there holds the costs of one of the parent's threads.
 */
static void add_to_thread(struct dump_merge *merge, const struct dump *dump, enum trigger trigger)
{
	const struct image *image = &merge->image;
	uint32_t task = hashmap_get(&image->task_of_thread, dump->thread);
	bool starts = trigger == TRIGGER_THREAD;

	merge->marks_threads |= starts;
	if (task != HASHMAP_ABSENT) {
		add_costs(merge, task, dump);
		if (starts)
			start_thread(merge, dump->thread);
	} else if (image->is_forked && starts) {
		start_thread(merge, dump->thread);
	} else if (!image->is_forked || !image->threads || !merge->marks_threads) {
		if (image->threads && !merge->marks_threads)
			notes_add(&merge->simulation->notes, NOTE_WRONG, "merged threads",
				  UNSEEN_THREADS);
		add_costs(merge, start_thread(merge, dump->thread), dump);
	} else if (image->first_trigger == TRIGGER_END) {
		mark_partial(merge->simulation,
			     "the child of a threaded process died of a signal, so its costs "
			     "may be those of one of its parent's threads",
			     "they are exact if threads are not told apart");
	}
}

static bool read_dump(struct dump_merge *merge, const char *path, struct dump *dump,
		      struct error *err)
{
	uint64_t sum = merge->all_costs;
	struct stat status;

	if (stat(path, &status) == 0 && status.st_size > (off_t)DUMP_MAX_GIB << 30)
		return error_set(err, 0, "it is larger than the limit of %d GiB", DUMP_MAX_GIB);
	if (!file_read(path, &merge->text))
		return error_set(err, 0, "%s", strerror(errno));
	if (!dump_parse(dump, merge->text.at, merge->text.len, &merge->simulation->objects, err))
		return false;
	for (unsigned cost = 0; cost < COST_COUNT; cost++)
		if (__builtin_add_overflow(sum, dump->costs.of[cost], &sum))
			return error_set(err, 0, "its costs are too large to add up");
	merge->all_costs = sum;
	return true;
}

static bool add_dump(struct dump_merge *merge, const char *path, struct error *err)
{
	SCOPED(dump) dump = { 0 };
	struct image *image = &merge->image;

	if (!read_dump(merge, path, &dump, err))
		return false;

	enum trigger trigger = valgrind_trigger(dump.trigger);

	/* At the end, each thread has a dump of the same span. */
	if (!merge->images || (!dump.first_block && !merge->has_ended))
		start_image(merge, &dump);
	if (image->executable == HASHMAP_ABSENT)
		image->executable = dump.executable;
	add_to_thread(merge, &dump, trigger);
	image->last_block = dump.last_block;
	image->instructions += dump.costs.of[COST_FETCHES];
	merge->has_ended = trigger == TRIGGER_END;
	merge->is_at_exec = trigger == TRIGGER_EXEC;
	return true;
}

/* Returns false, with the first error, if a dump could not be used. */
static bool add_dumps(struct dump_merge *merge, const struct dump_process *process,
		      uint32_t *programs, struct error *err)
{
	struct stat status;
	bool ends_unnumbered = stat(process->unnumbered, &status) == 0 && status.st_size;
	bool is_whole = true;

	merge->process = process;
	merge->images = 0;
	merge->has_ended = merge->is_at_exec = merge->began_forked = false;
	merge->lacks_blocks = false;
	for (size_t i = 0; is_whole && i < process->dumps.len; i++)
		is_whole = add_dump(merge, process->dumps.at[i], err);
	if (is_whole && ends_unnumbered)
		is_whole = add_dump(merge, process->unnumbered, err);
	if (merge->images)
		finish_image(merge);
	*programs = process->closings - ends_unnumbered;
	return is_whole;
}

static void diagnose_missing_end(const struct dump_merge *merge, const struct dump_process *process,
				 const char *program, struct error *failure)
{
	const struct target_outcome *outcome = &merge->simulation->outcome;
	bool is_command = process->pid == merge->simulation->pid;

	if (process->outlived) {
		error_set(failure, 0, "'%s' outlived the command, so its costs are missing",
			  program);
		error_hint(failure,
			   "have the command wait for it: valgrind ends it at its next fork "
			   "or exec");
	} else if (merge->is_at_exec && access(process->log, F_OK) != 0 &&
		   !(is_command && outcome->signal)) {
		error_set(failure, 0, "valgrind could not start the program that '%s' executed",
			  program);
		error_hint(failure, "its reason is on stderr; it needs TMPDIR, if set, to be an "
				    "absolute path");
	} else if (is_command && outcome->signal != SIGKILL) {
		error_set(failure, 0, "valgrind ended with status %d, without the costs of '%s'",
			  outcome->exit_status, program);
		error_hint(failure, "'valgrind --tool=callgrind COMMAND' shows why");
	} else {
		error_set(failure, 0, "'%s' was killed before valgrind could write its costs",
			  program);
		error_hint(failure,
			   "SIGKILL, which the out-of-memory killer sends too, leaves none; "
			   "stop it with SIGTERM");
	}
}

/* Returns true if a log shows a failure. Sets `program` to the last that a log names. */
static bool diagnose_logs(const struct dump_process *process, struct strbuf *program,
			  struct error *failure)
{
	SCOPED(strbuf) text = { 0 };

	for (size_t i = 0; i <= process->logs.len; i++) {
		const char *log = read_log(process, i, &text);

		valgrind_logged_program(log, program);
		if (valgrind_diagnose(log, strbuf_text(program), failure))
			return true;
	}
	return false;
}

/* Returns false if the process's costs are not all there, exactly once. */
static bool add_process(struct dump_merge *merge, const struct dump_process *process,
			struct error *failure)
{
	SCOPED(strbuf) last = { 0 };
	uint32_t programs;
	bool is_whole = add_dumps(merge, process, &programs, failure);
	bool is_command = process->pid == merge->simulation->pid;

	if (diagnose_logs(process, &last, failure))
		return false;

	const char *program = last.len ? last.at : merge->request->target->argv[0];

	if (!is_whole && !process->outlived) {
		error_prefix(failure, "cannot use valgrind's output for '%s'", program);
		return error_hint(failure, "TMPDIR may be full, the process was killed, or a path "
					   "holds a newline");
	}
	if (!merge->has_ended) {
		diagnose_missing_end(merge, process, program, failure);
		return false;
	}
	if (merge->lacks_blocks) {
		error_set(failure, 0,
			  "callgrind did not count part of '%s', as after CALLGRIND_TOGGLE_COLLECT",
			  program);
		return error_hint(failure, CLIENT_REQUEST_HINT);
	}
	if (programs == merge->images && merge->began_forked != is_command)
		return true;
	error_set(failure, 0,
		  "'%s' began with a fork or exec that valgrind did not see coming, so costs "
		  "before it are missing or counted twice",
		  program);
	return error_hint(failure, "valgrind needs the C library's functions, by name: link "
				   "dynamically, or do not strip");
}

static void keep_first_threads(struct simulation *simulation)
{
	size_t kept = 0;

	vector_for_each(struct simulated_task, task, &simulation->tasks) {
		if (task->tid == task->pid)
			simulation->tasks.at[kept++] = *task;
		else
			vector_release(&task->sites);
	}
	simulation->tasks.len = kept;
}

void simulation_check_objects(struct simulation *simulation)
{
	for (uint32_t i = 0; i < simulation->objects.items.len; i++) {
		const char *path = interner_get(&simulation->objects, i);

		if (file_holds_toggle_request(path))
			mark_partial(simulation,
				     arena_printf(&simulation->arena,
						  "'%s' can turn callgrind's counting off with "
						  "CALLGRIND_TOGGLE_COLLECT, which leaves no trace",
						  path),
				     CLIENT_REQUEST_HINT);
	}
}

static void note_survivors(struct simulation *simulation, const struct survivors *survivors)
{
	SCOPED(strbuf) text = { 0 };

	survivors_describe(survivors, &text);
	mark_partial(simulation, text.at, NULL);
}

bool simulation_merge_dumps(struct simulation *simulation, const struct simulation_request *request,
			    const struct dump_dir *dump_dir, struct error *err)
{
	SCOPED(dump_merge) merge = { .simulation = simulation, .request = request };
	bool no_inherit = request->target->no_inherit;
	struct error failure;

	if (!dump_dir->processes.len && !simulation->outcome.signal) {
		error_set(err, 0, "valgrind could not start '%s'", request->target->argv[0]);
		return error_hint(err, "its reason is above; it runs no setuid or setcap program");
	}
	if (!dump_dir->processes.len)
		mark_partial(simulation, "valgrind was stopped before the command began", NULL);
	if (dump_dir->survivors.count && !no_inherit)
		note_survivors(simulation, &dump_dir->survivors);
	vector_for_each(const struct dump_process, process, &dump_dir->processes) {
		bool is_command = process->pid == simulation->pid;

		if ((no_inherit && !is_command) || add_process(&merge, process, &failure))
			continue;
		if (is_command && !simulation->tasks.len && !simulation->outcome.signal) {
			*err = failure;
			return false;
		}
		mark_partial(simulation, failure.message, *failure.hints ? failure.hints : NULL);
	}
	if (dump_dir->fell_behind)
		mark_partial(simulation, "valgrind overwrote output before pmt could take it",
			     "run it again, and do not suspend pmt");
	if (no_inherit)
		keep_first_threads(simulation);
	else if (merge.made_up_tids)
		notes_add(&simulation->notes, NOTE_DETAIL, "thread ids",
			  "valgrind tells no thread ids, so those from %u up are made up",
			  FIRST_MADE_UP_TID);
	return true;
}
