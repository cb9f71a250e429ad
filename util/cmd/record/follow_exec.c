/* The stage of --follow-exec: drops the samples of processes whose program does not match. */
#include "base/hashmap.h"
#include "base/str.h"
#include "cmd/record/stage.h"

#define MOST_PROGRAMS_LISTED 20

struct known_program {
	struct exec_name program;
	bool matches;
};

/* Programs are interned, so that a build's thousands of compilers cost one match and no memory. */
struct follow_exec {
	const struct pattern *pattern;
	const struct target *target;
	struct interner keys; /* a name, a path, a script and the flags, with NULs between */
	VECTOR(struct known_program) programs; /* by key */
	struct hashmap program_by_pid;
	struct hashmap early_by_pid; /* as far as the previews tell */
	bool has_matched;
};

static void *follow_exec_create(struct stage_context *context)
{
	if (!context->pattern)
		return NULL;

	struct follow_exec *follow_exec = xcalloc(1, sizeof(*follow_exec));

	*follow_exec = (struct follow_exec){ context->pattern, context->sampler->target };
	context->follow_exec = follow_exec;
	return follow_exec;
}

static void follow_exec_destroy(void *state)
{
	struct follow_exec *follow_exec = state;

	interner_release(&follow_exec->keys);
	vector_release(&follow_exec->programs);
	hashmap_release(&follow_exec->program_by_pid);
	hashmap_release(&follow_exec->early_by_pid);
	free(follow_exec);
}

/* The known program's strings are parts of its key, so they outlive the caller's. */
static uint32_t intern_program(struct follow_exec *follow_exec, struct exec_name program)
{
	SCOPED(strbuf) key = { 0 };

	strbuf_printf(&key, "%s%c%s%c%s%c%d%d", program.name, '\0',
		      program.path ? program.path : "", '\0', program.script ? program.script : "",
		      '\0', program.name_is_cut, program.script_is_unread);

	uint32_t index = intern_bytes(&follow_exec->keys, key.at, key.len);

	if (index < follow_exec->programs.len)
		return index;
	program.name = interner_get(&follow_exec->keys, index);

	const char *path = program.name + strlen(program.name) + 1;

	program.path = program.path ? path : NULL;
	program.script = program.script ? path + strlen(path) + 1 : NULL;
	vector_push(&follow_exec->programs,
		    (struct known_program){ program,
					    pattern_matches(follow_exec->pattern, &program) });
	return index;
}

static const struct known_program *find(const struct follow_exec *follow_exec,
					const struct hashmap *by_pid, uint32_t pid)
{
	uint32_t index = hashmap_get(by_pid, pid);

	return index == HASHMAP_ABSENT ? NULL : &follow_exec->programs.at[index];
}

static bool is_user_mapping(const struct record *record)
{
	return (record->type == PERF_RECORD_MMAP || record->type == PERF_RECORD_MMAP2) &&
	       record_cpumode(record) == PERF_RECORD_MISC_USER;
}

static struct exec_name program_started(const struct follow_exec *follow_exec,
					const struct record *exec, struct arena *arena)
{
	struct exec_name program = exec_name_from_exec(exec->comm, arena);
	const char *command = target_program(follow_exec->target);

	if (command && exec->pid == (uint32_t)target_pid(follow_exec->target))
		exec_name_complete(&program, command, arena);
	return program;
}

/* Reads /proc while the process lives. A script's arguments appear only after its exec record. */
static void follow_exec_preview(void *state, const struct record *record)
{
	struct follow_exec *follow_exec = state;
	const struct known_program *early = find(follow_exec, &follow_exec->early_by_pid,
						 record->pid);
	SCOPED(arena) arena = { 0 };
	struct exec_name program;

	if (record_is_exec(record))
		program = program_started(follow_exec, record, &arena);
	else if (is_user_mapping(record) && early &&
		 (early->program.name_is_cut || early->program.script_is_unread))
		program = early->program;
	else
		return;
	exec_name_look_up(&program, (pid_t)record->pid, &arena);
	hashmap_put(&follow_exec->early_by_pid, record->pid, intern_program(follow_exec, program));
}

static void run_program(struct follow_exec *follow_exec, uint32_t pid, struct exec_name program,
			struct arena *arena)
{
	const struct known_program *early = find(follow_exec, &follow_exec->early_by_pid, pid);

	if (early && !early->program.name_is_cut)
		exec_name_complete(&program, early->program.name, arena);
	if (early && program.script_is_unread && str_equal(early->program.name, program.name)) {
		program.script = early->program.script;
		program.script_is_unread = early->program.script_is_unread;
	}

	uint32_t index = intern_program(follow_exec, program);

	hashmap_put(&follow_exec->program_by_pid, pid, index);
	follow_exec->has_matched |= follow_exec->programs.at[index].matches;
}

static void apply_fork(struct follow_exec *follow_exec, const struct record *record)
{
	uint32_t parent = hashmap_get(&follow_exec->program_by_pid, record->parent.pid);

	if (parent == HASHMAP_ABSENT)
		hashmap_remove(&follow_exec->program_by_pid, record->pid);
	else
		hashmap_put(&follow_exec->program_by_pid, record->pid, parent);
}

static void track_programs(struct follow_exec *follow_exec, const struct record *record)
{
	const struct known_program *known = find(follow_exec, &follow_exec->program_by_pid,
						 record->pid);
	bool was_running = !record->time_ns, is_leader = record->pid == record->tid;
	SCOPED(arena) arena = { 0 };

	if (was_running) {
		if (record->type == PERF_RECORD_COMM && !known &&
		    target_kind(follow_exec->target) != TARGET_COMMAND)
			run_program(follow_exec, record->pid,
				    exec_name_of_process((pid_t)record->tid, record->comm, &arena),
				    &arena);
	} else if (record->type == PERF_RECORD_FORK && is_leader) {
		apply_fork(follow_exec, record);
	} else if (record_is_exec(record)) {
		run_program(follow_exec, record->pid, program_started(follow_exec, record, &arena),
			    &arena);
	} else if (is_user_mapping(record) && known && !known->program.path) {
		struct exec_name program = known->program;

		exec_name_add_mapping(&program, record->mapping.path, &arena);
		run_program(follow_exec, record->pid, program, &arena);
	}
}

bool follow_exec_keeps(const struct follow_exec *follow_exec, uint32_t pid)
{
	if (!follow_exec)
		return true;

	const struct known_program *known = find(follow_exec, &follow_exec->program_by_pid, pid);

	return known && known->matches;
}

static bool follow_exec_process(void *state, struct record *record)
{
	if (record->type == PERF_RECORD_SAMPLE || record_is_switch(record))
		return follow_exec_keeps(state, record->pid);
	track_programs(state, record);
	return true;
}

bool follow_exec_has_matched(const struct follow_exec *follow_exec)
{
	return !follow_exec || follow_exec->has_matched;
}

/* A program with no path is one in the middle of its exec, or a thread of the kernel's. */
static void list_programs(const struct follow_exec *follow_exec, struct strbuf *list)
{
	size_t count = 0;

	vector_for_each(const struct known_program, known, &follow_exec->programs) {
		if (!known->program.path || count++ >= MOST_PROGRAMS_LISTED)
			continue;
		if (list->len)
			strbuf_add_text(list, ", ");
		exec_name_describe(&known->program, list);
	}
	if (count > MOST_PROGRAMS_LISTED)
		strbuf_printf(list, " and %zu more", count - MOST_PROGRAMS_LISTED);
}

/* Notes the programs that ran if none matched, and names that were not known in full. */
static void follow_exec_add_notes(const void *state, enum note_scope scope, struct notes *notes)
{
	const struct follow_exec *follow_exec = state;
	SCOPED(strbuf) list = { 0 };

	if (scope != NOTES_ALL)
		return;
	if (!follow_exec->has_matched) {
		list_programs(follow_exec, &list);
		notes_add(notes, NOTE_WRONG, "no match", "no program matches '%s'%s%s",
			  pattern_text(follow_exec->pattern), list.len ? "; these ran: " : "",
			  strbuf_text(&list));
	}
	vector_for_each(const struct known_program, known, &follow_exec->programs) {
		if (known->program.path && known->program.name_is_cut && !known->matches)
			exec_name_note_cut(&known->program, notes);
		if (known->program.path && known->program.script_is_unread &&
		    !follow_exec->has_matched)
			notes_add(notes, NOTE_PARTIAL, "unread name", UNREAD_SCRIPT_NOTE);
	}
}

const struct stage_ops follow_exec_stage = {
	.create = follow_exec_create,
	.destroy = follow_exec_destroy,
	.preview = follow_exec_preview,
	.process = follow_exec_process,
	.add_notes = follow_exec_add_notes,
};
