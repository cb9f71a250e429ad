/* Names for code that was made at run time, from the map that its runtime wrote. */
#include "base/file.h"
#include "symbol/jit_map.h"
#include "symbol/module_private.h"

#define MAP_MAX_GIB 1

struct module *modules_intern_jit(struct modules *modules, uint32_t pid, struct module *parent)
{
	uint64_t key = map_key(pid, parent ? parent->id : 0);
	uint32_t id = map_get(&modules->jit_ids, key);

	if (id != MAP_ABSENT)
		return modules_get(modules, id);

	struct module *module = modules_intern(modules, "//anon",
					       &(struct file_identity){ .inode = key }, false);

	/* Saved names go by path and identity, and a process may have several of these. */
	module->identity = (struct file_identity){ .inode = parent ? parent->jit.pid : 0 };
	module->path = arena_printf(&modules->arena, "/tmp/perf-%u.map", pid);
	module->name = arena_printf(&modules->arena, "[JIT] tid %u", pid);
	module->jit = (struct jit_source){ pid, geteuid(), module->path, parent };
	map_put(&modules->jit_ids, key, module->id);
	return module;
}

uint32_t module_jit_pid(const struct module *module)
{
	return module->jit.pid;
}

void module_set_jit_map(struct module *module, const char *path, uid_t owner)
{
	module->jit.path = arena_strdup(&module->set->arena, path);
	module->jit.owner = owner;
}

/* Anyone may write to /tmp, so only the owner and root are believed. */
static bool is_believed(const struct jit_source *source, const struct stat *status)
{
	return status->st_uid == source->owner || status->st_uid == 0;
}

/* Sets errno. */
static bool read_map(const struct jit_source *source, struct arena *arena, struct jit_lines *lines)
{
	struct stat status, link;
	OWNED_FD int fd = file_open_regular(source->path, &status);
	SCOPED(strbuf) text = { 0 };

	if (fd < 0 || lstat(source->path, &link) != 0)
		return false;
	if (!is_believed(source, &status) || !is_believed(source, &link)) {
		errno = EPERM;
		return false;
	}
	if (status.st_size > (off_t)MAP_MAX_GIB << 30) {
		errno = EFBIG;
		return false;
	}
	/* Files in /proc claim to be empty, and some never end. */
	if (status.st_size && !fd_read_all(fd, &text))
		return false;
	jit_map_parse(strbuf_text(&text), text.len, arena, lines);
	return true;
}

static void explain_unread(struct module *module, int cause)
{
	struct notes *problems = &module->problems;
	const char *path = module->path;

	if (cause == ENOENT)
		note_hint(notes_add(problems, "it was made at run time, and there is no '%s'",
				    path),
			  "have the runtime write that map, as with 'node --perf-basic-prof', "
			  "'python -X perf' or 'java -XX:+UnlockDiagnosticVMOptions "
			  "-XX:+DumpPerfMapAtExit'");
	else if (cause == EPERM)
		notes_add(problems, "'%s' belongs to another user", path);
	else if (cause == EFBIG)
		note_hint(notes_add(problems, "'%s' is larger than the limit of %d GiB", path,
				    MAP_MAX_GIB),
			  "keep its last lines, or have the runtime list less, as with "
			  "'node --perf-basic-prof-only-functions'");
	else if (cause == EINVAL || cause == EISDIR)
		notes_add(problems, "'%s' is not a regular file", path);
	else
		notes_add(problems, "'%s' cannot be read: %s", path, strerror(cause));
}

static uint64_t map_stamp(const struct jit_source *source)
{
	struct stat status;

	if (stat(source->path, &status) != 0)
		return 0;
	return hash_u64(map_key(status.st_mtim.tv_sec, status.st_mtim.tv_nsec)) + status.st_size;
}

bool module_jit_is_stale(const struct module *module)
{
	return module->jit.pid && module->loaded && module->jit.stamp != map_stamp(&module->jit);
}

void module_forget_jit(struct module *module)
{
	if (!module->jit.pid || !module->loaded)
		return;
	symtab_release(&module->symtab);
	arena_release(&module->made_names);
	notes_release(&module->problems);
	module->symtab = (struct symtab){ 0 };
	module->made_names = (struct arena){ 0 };
	module->loaded = module->missed = false;
}

void module_load_jit(struct module *module)
{
	const struct module *parent = module->jit.parent;
	struct jit_lines lines = { 0 };

	if (!module->jit.pid) {
		notes_add(&module->problems, "the code in %s was made at run time", module->name);
		return;
	}
	module->jit.stamp = map_stamp(&module->jit);
	/* A child need not repeat what it inherited, and its own lines come later. */
	if (parent)
		read_map(&parent->jit, &module->made_names, &lines);
	if (read_map(&module->jit, &module->made_names, &lines) || lines.len)
		notes_add(&module->problems, "no line of '%s' covers it", module->path);
	else
		explain_unread(module, errno);
	jit_map_add(&module->symtab, &lines);
	vector_release(&lines);
}
