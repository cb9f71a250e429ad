/* Finds a process's executable and script from its comm, its mappings and /proc. */
#include "pmu/target/exec_name.h"

#include <limits.h>

#include "base/file.h"
#include "base/str.h"
#include "pmu/host/process.h"

/* The kernel puts a script after its interpreter, and after that one's option if it has any. */
#define LAST_SCRIPT_ARGUMENT 2

/* Known interpreters, and their options that take code instead of a file, as in sh -c. */
static const struct interpreter {
	const char *name, *inline_options;
} interpreters[] = {
	{ "sh", "cs" },	  { "bash", "cs" },   { "dash", "cs" }, { "ksh", "cs" },
	{ "zsh", "cs" },  { "python", "cm" }, { "perl", "eE" }, { "ruby", "e" },
	{ "node", "ep" }, { "php", "r" },     { "lua", "e" },
};

static const struct interpreter *find_interpreter(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(interpreters); i++) {
		const char *version = str_after(name, interpreters[i].name);

		if (version && !version[strspn(version, "0123456789.")])
			return &interpreters[i];
	}
	return NULL;
}

static void find_script(struct exec_name *exec, const struct strbuf *words, struct arena *arena)
{
	const struct interpreter *interpreter = find_interpreter(exec->name);

	/* The arguments may be those of the next exec, or not yet in place. */
	if (!interpreter || !words->len || !str_equal(str_basename(words->at), exec->name))
		return;
	exec->script_is_unread = false;
	for (size_t at = strlen(words->at) + 1; at < words->len; at += strlen(words->at + at) + 1) {
		const char *word = words->at + at;

		if (word[0] != '-') {
			exec->script = arena_strdup(arena, str_basename(word));
			return;
		}
		if (word[1] != '-' && (!word[1] || strpbrk(word, interpreter->inline_options)))
			return;
	}
}

struct exec_name exec_name_from_exec(const char *comm, struct arena *arena)
{
	return (struct exec_name){ .name = arena_strdup(arena, comm),
				   .name_is_cut = strlen(comm) == COMM_SIZE - 1,
				   .script_is_unread = find_interpreter(comm) != NULL };
}

void exec_name_complete(struct exec_name *exec, const char *path, struct arena *arena)
{
	if (!exec->name_is_cut || !str_after(str_basename(path), exec->name))
		return;
	exec->name = arena_strdup(arena, str_basename(path));
	exec->name_is_cut = false;
}

void exec_name_add_mapping(struct exec_name *exec, const char *path, struct arena *arena)
{
	static const char deleted[] = " (deleted)";

	if (exec->path || path[0] != '/' || path[1] == '/')
		return;
	exec->path = arena_strndup(
		arena, path, strlen(path) - (str_ends_with(path, deleted) ? strlen(deleted) : 0));
	exec_name_complete(exec, exec->path, arena);
}

void exec_name_look_up(struct exec_name *exec, pid_t pid, struct arena *arena)
{
	if (!exec->name_is_cut && !exec->script_is_unread)
		return;

	OWNED_MEMORY char *path = xasprintf("/proc/%d/cmdline", pid);
	SCOPED(strbuf) words = { 0 };

	if (!file_read(path, &words))
		return;
	find_script(exec, &words, arena);
	for (size_t i = 0, at = 0; i <= LAST_SCRIPT_ARGUMENT && at < words.len; i++) {
		exec_name_complete(exec, words.at + at, arena);
		at += strlen(words.at + at) + 1;
	}
}

struct exec_name exec_name_of_process(pid_t tid, const char *comm, struct arena *arena)
{
	OWNED_MEMORY char *link = xasprintf("/proc/%d/exe", tid);
	char path[PATH_MAX] = "";
	/* It may have renamed itself, so the comm counts only if the arguments bear it out. */
	struct exec_name exec = { .name = arena_strdup(arena, comm), .name_is_cut = true };

	exec_name_look_up(&exec, tid, arena);
	if (readlink(link, path, sizeof(path) - 1) > 0)
		exec_name_add_mapping(&exec, path, arena);
	if (exec.name_is_cut && exec.path)
		exec.name = str_basename(exec.path);
	exec.name_is_cut = false;
	return exec;
}

void exec_name_describe(const struct exec_name *exec, struct strbuf *out)
{
	if (exec->script)
		strbuf_printf(out, "%s (%s)", exec->script, exec->path ? exec->path : exec->name);
	else if (!exec->path || str_equal(str_basename(exec->path), exec->name))
		strbuf_add_text(out, exec->path ? exec->path : exec->name);
	else
		strbuf_printf(out, "%s (%s)", exec->name, exec->path);
}

void exec_name_note_cut(const struct exec_name *exec, struct notes *notes)
{
	notes_add(notes, NOTE_PARTIAL, "unread name",
		  "'%s' ended before pmt could read the rest of its name{, and this much "
		  "does not match}",
		  exec->name);
}
