/*
 * Takes hold of a binary while its process lives, so that what then befalls its path is
 * harmless.
 */
#include "base/clock.h"
#include "base/file.h"
#include "base/str.h"
#include "code/symbol/debug_file.h"
#include "code/symbol/dso_private.h"

/*
 * A mapping outlives a rename or a removal, but follows a file that is overwritten in place, as by
 * cp. Package managers never do that, so only files outside their folders are worth a copy.
 */
#define LARGEST_COPY_BYTES (32 << 20)
#define ALL_COPIES_BYTES (512 << 20)

static bool is_packaged(const char *path)
{
	return str_after(path, "/usr/lib") || str_after(path, "/usr/bin/") ||
	       str_after(path, "/lib");
}

/* NULL if `file`, which is at `path`, is not worth it or has changed. */
static struct elf_file *copy_file(struct module *module, const struct elf_file *file,
				  const char *path)
{
	if (is_packaged(module->path) || file->status.st_size > LARGEST_COPY_BYTES ||
	    module->set->copied_bytes >= ALL_COPIES_BYTES)
		return NULL;

	struct elf_file *copy = elf_file_copy(file, path);

	if (copy) {
		module->set->copied_bytes += file->status.st_size;
		copy->path = xstrdup(file->path);
	}
	return copy;
}

/* Takes `file` over, and gives it back or a copy of it. */
static struct elf_file *copy_or_keep(struct module *module, struct elf_file *file)
{
	struct elf_file *copy = file ? copy_file(module, file, file->path) : NULL;

	if (copy)
		elf_file_free(file);
	return copy ? copy : file;
}

/*
 * A build replaces or removes these along with the binary. Those of a container, which has `root`,
 * can be reached only while its process lives.
 */
static void hold_debug_files(struct module *module, const char *root)
{
	const struct elf_file *file = module->hold.copy ? module->hold.copy : module->hold.mapped;
	struct symbol_search search = module->set->search;
	struct stat status;
	bool is_outside = stat(module->path, &status) == 0 && elf_file_is_as(file, &status);
	struct alternate_link link;

	if (is_outside && is_packaged(module->path))
		return;
	if (!is_outside && access(root, F_OK) == 0)
		search.root = root;
	if (!elf_file_has_dwarf(file) && !module->debug) {
		module->debug = copy_or_keep(module, debug_file_find(&search, file));
		module->debug_sought = module->debug != NULL;
	}
	if (module->debug)
		file = module->debug;
	if (debug_file_alternate_link(file, &link))
		module->hold.supplement =
			copy_or_keep(module, debug_file_open_alternate(&search, file, &link));
}

static bool is_overwritten(const struct elf_file *file, const char *path)
{
	struct stat now;

	return stat(path, &now) == 0 && now.st_dev == file->status.st_dev &&
	       now.st_ino == file->status.st_ino && !elf_file_is_as(file, &now);
}

/*
 * An inode says nothing of its contents. `is_running` vouches for them; otherwise they must be
 * older than the recording.
 */
static bool try_to_hold(struct module *module, const char *path, bool is_running)
{
	OWNED(elf_file) *file = elf_file_open(path);

	if (!file || !module_is_recorded_file(module, file))
		return false;
	if (!module->identity.build_id.size && !is_running &&
	    elf_file_modified_ns(file) > module->set->holding_since_ns)
		return false;
	/* Its debug file is sought beside this, when the process may be gone. */
	free(file->path);
	file->path = xstrdup(module->path);
	module->hold.copy = copy_file(module, file, path);
	module->hold.mapped = take(&file);
	return true;
}

void module_hold(struct module *module, uint32_t pid, uint64_t start, uint64_t size)
{
	struct hold *hold = &module->hold;
	bool has_build_id = module->identity.build_id.size;

	if (module->kind != MODULE_FILE || (has_build_id && hold->mapped))
		return;

	OWNED_MEMORY char *root = xasprintf("/proc/%u/root", pid);
	OWNED_MEMORY char *inside = xasprintf("%s%s", root, module->path);

	/* Without a build id, the mappings of the old and the new contents look the same. */
	if (hold->was_tried && !has_build_id) {
		hold->is_ambiguous |= hold->mapped && (is_overwritten(hold->mapped, inside) ||
						       is_overwritten(hold->mapped, module->path));
		return;
	}
	hold->was_tried = true;

	/* The last two reach a deleted file. Only root may use map_files. */
	OWNED_MEMORY char *program = xasprintf("/proc/%u/exe", pid);
	OWNED_MEMORY char *range = xasprintf("/proc/%u/map_files/%llx-%llx", pid,
					     (unsigned long long)start,
					     (unsigned long long)start + size);
	const char *const paths[] = { inside, program, range, module->path };

	for (size_t i = 0; i < ARRAY_SIZE(paths); i++) {
		if (try_to_hold(module, paths[i], paths[i] != module->path)) {
			hold_debug_files(module, root);
			return;
		}
	}
}

void modules_start_holding(struct modules *modules)
{
	/* Files are stamped by the coarse clock. */
	modules->holding_since_ns = clock_read_ns(CLOCK_REALTIME_COARSE);
}

struct elf_file *module_open_held(const struct module *module)
{
	const struct hold *hold = &module->hold;

	if (!hold->mapped || hold->is_ambiguous)
		return NULL;
	if (hold->copy)
		return elf_file_share(hold->copy);
	return elf_file_has_changed(hold->mapped) ? NULL : elf_file_share(hold->mapped);
}

uint64_t module_held_time_ns(const struct module *module)
{
	const struct hold *hold = &module->hold;

	return hold->mapped && !hold->is_ambiguous ? elf_file_modified_ns(hold->mapped) :
						     MODIFIED_UNKNOWABLE;
}
