#include "cmd/record/follow_exec.h"

#include "base/hashmap.h"
#include "base/str.h"

#define MOST_PROGRAMS_LISTED 20

struct known_program {
	struct program program;
	bool matches;
};

/* Programs are interned, so that a build's thousands of compilers cost one match and no memory. */
struct follower {
	const struct pattern *pattern;
	const struct target *target;
	struct interner keys; /* a name, a path, a script and the flags, with NULs between */
	VECTOR(struct known_program) programs; /* by key */
	struct map program_by_pid;
	struct map early_by_pid; /* as far as the previews tell */
	bool has_matched;
};

struct follower *follower_new(const struct pattern *pattern, const struct target *target)
{
	struct follower *follower = xcalloc(1, sizeof(*follower));

	follower->pattern = pattern;
	follower->target = target;
	return follower;
}

void follower_free(struct follower *follower)
{
	if (!follower)
		return;
	interner_release(&follower->keys);
	vector_release(&follower->programs);
	map_release(&follower->program_by_pid);
	map_release(&follower->early_by_pid);
	free(follower);
}

/* The known program's strings are parts of its key, so they outlive the caller's. */
static uint32_t intern_program(struct follower *follower, struct program program)
{
	SCOPED(strbuf) key = { 0 };

	strbuf_printf(&key, "%s%c%s%c%s%c%d%d", program.name, '\0',
		      program.path ? program.path : "", '\0', program.script ? program.script : "",
		      '\0', program.name_is_cut, program.script_is_unread);

	uint32_t index = intern_bytes(&follower->keys, key.at, key.len);

	if (index < follower->programs.len)
		return index;
	program.name = interner_get(&follower->keys, index);

	const char *path = program.name + strlen(program.name) + 1;

	program.path = program.path ? path : NULL;
	program.script = program.script ? path + strlen(path) + 1 : NULL;
	vector_push(&follower->programs,
		    (struct known_program){ program,
					    pattern_matches(follower->pattern, &program) });
	return index;
}

static const struct known_program *find(const struct follower *follower, const struct map *by_pid,
					uint32_t pid)
{
	uint32_t index = map_get(by_pid, pid);

	return index == MAP_ABSENT ? NULL : &follower->programs.at[index];
}

static bool is_exec(const struct record *record)
{
	return record->type == PERF_RECORD_COMM && record->misc & PERF_RECORD_MISC_COMM_EXEC;
}

static bool is_user_mapping(const struct record *record)
{
	return (record->type == PERF_RECORD_MMAP || record->type == PERF_RECORD_MMAP2) &&
	       record_cpumode(record) == PERF_RECORD_MISC_USER;
}

static struct program program_started(const struct follower *follower, const struct record *exec,
				      struct arena *arena)
{
	struct program program = program_from_exec(exec->comm, arena);
	const char *command = target_program(follower->target);

	if (command && exec->pid == (uint32_t)target_pid(follower->target))
		program_complete_name(&program, command, arena);
	return program;
}

/* A script's arguments are in place only some time after the record of its exec. */
void follower_preview(struct follower *follower, const struct record *record)
{
	const struct known_program *early = find(follower, &follower->early_by_pid, record->pid);
	SCOPED(arena) arena = { 0 };
	struct program program;

	if (is_exec(record))
		program = program_started(follower, record, &arena);
	else if (is_user_mapping(record) && early &&
		 (early->program.name_is_cut || early->program.script_is_unread))
		program = early->program;
	else
		return;
	program_look_up_name(&program, (pid_t)record->pid, &arena);
	map_put(&follower->early_by_pid, record->pid, intern_program(follower, program));
}

static void run_program(struct follower *follower, uint32_t pid, struct program program,
			struct arena *arena)
{
	const struct known_program *early = find(follower, &follower->early_by_pid, pid);

	if (early && !early->program.name_is_cut)
		program_complete_name(&program, early->program.name, arena);
	if (early && program.script_is_unread && str_equal(early->program.name, program.name)) {
		program.script = early->program.script;
		program.script_is_unread = early->program.script_is_unread;
	}

	uint32_t index = intern_program(follower, program);

	map_put(&follower->program_by_pid, pid, index);
	follower->has_matched |= follower->programs.at[index].matches;
}

static void apply_fork(struct follower *follower, const struct record *record)
{
	uint32_t parent = map_get(&follower->program_by_pid, record->parent.pid);

	if (parent == MAP_ABSENT)
		map_remove(&follower->program_by_pid, record->pid);
	else
		map_put(&follower->program_by_pid, record->pid, parent);
}

void follower_apply(struct follower *follower, const struct record *record)
{
	const struct known_program *known = find(follower, &follower->program_by_pid, record->pid);
	bool was_running = !record->time_ns, is_leader = record->pid == record->tid;
	SCOPED(arena) arena = { 0 };

	if (was_running) {
		if (record->type == PERF_RECORD_COMM && !known &&
		    target_kind(follower->target) != TARGET_COMMAND)
			run_program(follower, record->pid,
				    program_of_process((pid_t)record->tid, record->comm, &arena),
				    &arena);
	} else if (record->type == PERF_RECORD_FORK && is_leader) {
		apply_fork(follower, record);
	} else if (is_exec(record)) {
		run_program(follower, record->pid, program_started(follower, record, &arena),
			    &arena);
	} else if (is_user_mapping(record) && known && !known->program.path) {
		struct program program = known->program;

		program_add_mapping(&program, record->mapping.path, &arena);
		run_program(follower, record->pid, program, &arena);
	}
}

bool follower_keeps(const struct follower *follower, uint32_t pid)
{
	const struct known_program *known = find(follower, &follower->program_by_pid, pid);

	return known && known->matches;
}

bool follower_has_matched(const struct follower *follower)
{
	return follower->has_matched;
}

/* A program with no path is one in the middle of its exec, or a thread of the kernel's. */
static void list_programs(const struct follower *follower, struct strbuf *list)
{
	size_t count = 0;

	vector_for_each(const struct known_program, known, &follower->programs) {
		if (!known->program.path || count++ >= MOST_PROGRAMS_LISTED)
			continue;
		if (list->len)
			strbuf_add_text(list, ", ");
		program_describe(&known->program, list);
	}
	if (count > MOST_PROGRAMS_LISTED)
		strbuf_printf(list, " and %zu more", count - MOST_PROGRAMS_LISTED);
}

void follower_explain(const struct follower *follower, struct notes *notes)
{
	SCOPED(strbuf) list = { 0 };

	if (!follower->has_matched) {
		list_programs(follower, &list);
		notes_add(notes, "no program matches '%s'%s%s", pattern_text(follower->pattern),
			  list.len ? "; these ran: " : "", strbuf_text(&list));
	}
	vector_for_each(const struct known_program, known, &follower->programs) {
		if (known->program.path && known->program.name_is_cut && !known->matches)
			program_explain_cut_name(&known->program, notes);
		if (known->program.path && known->program.script_is_unread &&
		    !follower->has_matched)
			notes_add(notes, UNREAD_SCRIPT_NOTE);
	}
}
