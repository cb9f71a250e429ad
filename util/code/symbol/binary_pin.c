/* Keeps a binary's files mapped or copied while a recorder runs. */
#include "base/file.h"
#include "base/str.h"
#include "code/elf/debug_file.h"
#include "code/symbol/binary.h"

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

/* A copy in memory of `file`, which is at `path`. NULL if it is not worth one or has changed. */
static struct elf_file *copy_file(struct binary *binary, const struct elf_file *file,
				  const char *path)
{
	if (is_packaged(binary->dso.path) || file->status.st_size > LARGEST_COPY_BYTES ||
	    binary->dso.set->copied_bytes >= ALL_COPIES_BYTES)
		return NULL;

	struct elf_file *copy = elf_file_copy(file, path);

	if (copy) {
		binary->dso.set->copied_bytes += file->status.st_size;
		copy->path = xstrdup(file->path);
	}
	return copy;
}

/* Takes `file` over, and gives it back or a copy of it. */
static struct elf_file *copy_or_keep(struct binary *binary, struct elf_file *file)
{
	struct elf_file *copy = file ? copy_file(binary, file, file->path) : NULL;

	if (copy)
		elf_file_free(file);
	return copy ? copy : file;
}

/*
 * A build replaces or removes the debug files along with the binary. Those of a container, which
 * has `root`, can be reached only while its process lives.
 */
static void pin_debug_files(struct binary *binary, const char *root)
{
	const struct elf_file *file = binary->pinned.copy ? binary->pinned.copy :
							    binary->pinned.mapped;
	struct symbol_search search = binary->dso.set->search;
	struct stat status;
	bool is_outside = stat(binary->dso.path, &status) == 0 && elf_file_is_as(file, &status);
	struct alternate_link link;

	if (is_outside && is_packaged(binary->dso.path))
		return;
	if (!is_outside && access(root, F_OK) == 0)
		search.root = root;
	if (!elf_file_has_dwarf(file) && !binary->debug) {
		binary->debug = copy_or_keep(binary, debug_file_find(&search, file));
		binary->debug_sought = binary->debug != NULL;
	}
	if (binary->debug)
		file = binary->debug;
	if (debug_file_alternate_link(file, &link))
		binary->pinned.supplement =
			copy_or_keep(binary, debug_file_open_alternate(&search, file, &link));
}

static bool is_overwritten(const struct elf_file *file, const char *path)
{
	struct stat now;

	return stat(path, &now) == 0 && now.st_dev == file->status.st_dev &&
	       now.st_ino == file->status.st_ino && !elf_file_is_as(file, &now);
}

/*
 * Without a build id, the file must be older than the recording, unless `path` leads to the very
 * file that the process has mapped (`is_running`).
 */
static bool try_to_pin(struct binary *binary, const char *path, bool is_running)
{
	OWNED(elf_file) *file = elf_file_open(path);

	if (!file || !binary_is_recorded_file(binary, file))
		return false;
	if (!binary->dso.identity.build_id.size && !is_running &&
	    elf_file_modified_ns(file) > binary->dso.set->pinning_since_ns)
		return false;
	/* Its debug file is sought beside this, when the process may be gone. */
	free(file->path);
	file->path = xstrdup(binary->dso.path);
	binary->pinned.copy = copy_file(binary, file, path);
	binary->pinned.mapped = take(&file);
	return true;
}

void dso_pin(struct dso *dso, uint32_t pid, uint64_t start, uint64_t size)
{
	if (!dso_is_file(dso))
		return;

	struct binary *binary = binary_of(dso);
	struct pinned_files *pinned = &binary->pinned;
	bool has_build_id = dso->identity.build_id.size;

	if (has_build_id && pinned->mapped)
		return;

	OWNED_MEMORY char *root = xasprintf("/proc/%u/root", pid);
	OWNED_MEMORY char *inside = xasprintf("%s%s", root, dso->path);

	/* Without a build id, the mappings of the old and the new contents look the same. */
	if (pinned->was_tried && !has_build_id) {
		pinned->is_ambiguous |= pinned->mapped &&
					(is_overwritten(pinned->mapped, inside) ||
					 is_overwritten(pinned->mapped, dso->path));
		return;
	}
	pinned->was_tried = true;

	/* The last two reach a deleted file. Only root may use map_files. */
	OWNED_MEMORY char *program = xasprintf("/proc/%u/exe", pid);
	OWNED_MEMORY char *range = xasprintf("/proc/%u/map_files/%llx-%llx", pid,
					     (unsigned long long)start,
					     (unsigned long long)start + size);
	const char *const paths[] = { inside, program, range, dso->path };

	for (size_t i = 0; i < ARRAY_SIZE(paths); i++) {
		if (try_to_pin(binary, paths[i], paths[i] != dso->path)) {
			pin_debug_files(binary, root);
			return;
		}
	}
}
