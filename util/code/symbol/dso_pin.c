/*
 * Takes hold of a binary while its process lives, so that what then befalls its path is
 * harmless.
 */
#include "base/clock.h"
#include "base/file.h"
#include "base/str.h"
#include "code/elf/debug_file.h"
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
static struct elf_file *copy_file(struct dso *dso, const struct elf_file *file, const char *path)
{
	if (is_packaged(dso->path) || file->status.st_size > LARGEST_COPY_BYTES ||
	    dso->set->copied_bytes >= ALL_COPIES_BYTES)
		return NULL;

	struct elf_file *copy = elf_file_copy(file, path);

	if (copy) {
		dso->set->copied_bytes += file->status.st_size;
		copy->path = xstrdup(file->path);
	}
	return copy;
}

/* Takes `file` over, and gives it back or a copy of it. */
static struct elf_file *copy_or_keep(struct dso *dso, struct elf_file *file)
{
	struct elf_file *copy = file ? copy_file(dso, file, file->path) : NULL;

	if (copy)
		elf_file_free(file);
	return copy ? copy : file;
}

/*
 * A build replaces or removes these along with the binary. Those of a container, which has `root`,
 * can be reached only while its process lives.
 */
static void hold_debug_files(struct dso *dso, const char *root)
{
	const struct elf_file *file = dso->hold.copy ? dso->hold.copy : dso->hold.mapped;
	struct symbol_search search = dso->set->search;
	struct stat status;
	bool is_outside = stat(dso->path, &status) == 0 && elf_file_is_as(file, &status);
	struct alternate_link link;

	if (is_outside && is_packaged(dso->path))
		return;
	if (!is_outside && access(root, F_OK) == 0)
		search.root = root;
	if (!elf_file_has_dwarf(file) && !dso->debug) {
		dso->debug = copy_or_keep(dso, debug_file_find(&search, file));
		dso->debug_sought = dso->debug != NULL;
	}
	if (dso->debug)
		file = dso->debug;
	if (debug_file_alternate_link(file, &link))
		dso->hold.supplement =
			copy_or_keep(dso, debug_file_open_alternate(&search, file, &link));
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
static bool try_to_hold(struct dso *dso, const char *path, bool is_running)
{
	OWNED(elf_file) *file = elf_file_open(path);

	if (!file || !dso_is_recorded_file(dso, file))
		return false;
	if (!dso->identity.build_id.size && !is_running &&
	    elf_file_modified_ns(file) > dso->set->holding_since_ns)
		return false;
	/* Its debug file is sought beside this, when the process may be gone. */
	free(file->path);
	file->path = xstrdup(dso->path);
	dso->hold.copy = copy_file(dso, file, path);
	dso->hold.mapped = take(&file);
	return true;
}

void dso_pin(struct dso *dso, uint32_t pid, uint64_t start, uint64_t size)
{
	struct pinned_file *hold = &dso->hold;
	bool has_build_id = dso->identity.build_id.size;

	if (dso->kind != DSO_ELF || (has_build_id && hold->mapped))
		return;

	OWNED_MEMORY char *root = xasprintf("/proc/%u/root", pid);
	OWNED_MEMORY char *inside = xasprintf("%s%s", root, dso->path);

	/* Without a build id, the mappings of the old and the new contents look the same. */
	if (hold->was_tried && !has_build_id) {
		hold->is_ambiguous |= hold->mapped && (is_overwritten(hold->mapped, inside) ||
						       is_overwritten(hold->mapped, dso->path));
		return;
	}
	hold->was_tried = true;

	/* The last two reach a deleted file. Only root may use map_files. */
	OWNED_MEMORY char *program = xasprintf("/proc/%u/exe", pid);
	OWNED_MEMORY char *range = xasprintf("/proc/%u/map_files/%llx-%llx", pid,
					     (unsigned long long)start,
					     (unsigned long long)start + size);
	const char *const paths[] = { inside, program, range, dso->path };

	for (size_t i = 0; i < ARRAY_SIZE(paths); i++) {
		if (try_to_hold(dso, paths[i], paths[i] != dso->path)) {
			hold_debug_files(dso, root);
			return;
		}
	}
}

void dsos_start_pinning(struct dsos *dsos)
{
	/* Files are stamped by the coarse clock. */
	dsos->holding_since_ns = clock_read_ns(CLOCK_REALTIME_COARSE);
}

struct elf_file *dso_open_pinned(const struct dso *dso)
{
	const struct pinned_file *hold = &dso->hold;

	if (!hold->mapped || hold->is_ambiguous)
		return NULL;
	if (hold->copy)
		return elf_file_share(hold->copy);
	return elf_file_has_changed(hold->mapped) ? NULL : elf_file_share(hold->mapped);
}

uint64_t dso_pinned_time_ns(const struct dso *dso)
{
	const struct pinned_file *hold = &dso->hold;

	return hold->mapped && !hold->is_ambiguous ? elf_file_modified_ns(hold->mapped) :
						     MODIFIED_UNKNOWABLE;
}
