/* Finds the file that a binary was mapped from, and checks that it is the recorded build. */
#include "base/clock.h"
#include "base/str.h"
#include "code/elf/build_id.h"
#include "code/elf/debug_file.h"
#include "code/symbol/binary.h"

#define DELETED_SUFFIX " (deleted)"

/* A file that was deleted while it ran may have been put back, which its identity will show. */
static struct elf_file *open_at_path(const struct binary *binary)
{
	const char *path = binary->dso.path, *root = symbol_search_root(&binary->dso.set->search);
	size_t length = strlen(path);

	if (str_ends_with(path, DELETED_SUFFIX))
		length -= strlen(DELETED_SUFFIX);

	OWNED_MEMORY char *plain_path = xasprintf("%s%.*s", root, (int)length, path);

	return elf_file_open(plain_path);
}

/* NULL if no file is pinned, or its contents may not be those that ran. */
static struct elf_file *open_pinned(const struct binary *binary)
{
	const struct pinned_files *pinned = &binary->pinned;

	if (!pinned->mapped || pinned->is_ambiguous)
		return NULL;
	if (pinned->copy)
		return elf_file_share(pinned->copy);
	return elf_file_has_changed(pinned->mapped) ? NULL : elf_file_share(pinned->mapped);
}

/* Sets errno, to ESTALE if a recorder found a file but could not pin the one that ran. */
static struct elf_file *open_for_recorder(const struct binary *binary)
{
	struct elf_file *pinned = open_pinned(binary);

	if (pinned)
		return pinned;

	OWNED(elf_file) *other = open_at_path(binary);

	if (other && build_id_equal(&binary->dso.identity.build_id, &other->build_id))
		return take(&other);
	if (other || binary->pinned.mapped)
		errno = ESTALE;
	return NULL;
}

bool binary_is_recorded_file(const struct binary *binary, const struct elf_file *file)
{
	const struct dso_id *identity = &binary->dso.identity;
	struct build_id recorded = dso_recorded_build_id(&binary->dso);

	if (recorded.size)
		return build_id_equal(&recorded, &file->build_id);

	if (file == binary->pinned.mapped || file == binary->pinned.copy)
		return true;

	const struct embedded_dso *embedded = dso_embedded(&binary->dso);

	if (embedded)
		identity = &embedded->identity;

	uint64_t modified_ns = elf_file_modified_ns(file);
	uint64_t recording_time_ns = timespec_ns(binary->dso.set->recording_time);

	/* A copy has an inode of its own. With no time to go by either, it is "unverified". */
	if (binary->dso.set->search.root &&
	    !elf_file_has_inode(file, identity->device, identity->inode))
		return !identity->modified_ns || modified_ns == identity->modified_ns;
	/* Unlike the modification time, that of the last change cannot be set back, as by cp -p. */
	if (!embedded && binary->dso.set->started_ns &&
	    timespec_ns(file->status.st_ctim) > binary->dso.set->started_ns)
		return false;
	if (identity->modified_ns ? modified_ns != identity->modified_ns :
				    recording_time_ns && modified_ns > recording_time_ns)
		return false;
	return !identity->inode || elf_file_has_inode(file, identity->device, identity->inode);
}

struct elf_file *binary_open_file(struct binary *binary)
{
	if (binary->pinned.was_tried)
		return open_for_recorder(binary);

	OWNED(elf_file) *file = open_at_path(binary);
	int cause = errno;

	if (file && binary_is_recorded_file(binary, file))
		return take(&file);

	struct build_id id = dso_recorded_build_id(&binary->dso);
	struct symbol_search search = binary_search(binary);
	struct elf_file *fetched = debug_file_fetch(&search, "executable", &id);

	errno = cause;
	return fetched ? fetched : take(&file);
}

uint64_t binary_pinned_time_ns(const struct binary *binary)
{
	const struct pinned_files *pinned = &binary->pinned;

	return pinned->mapped && !pinned->is_ambiguous ? elf_file_modified_ns(pinned->mapped) :
							 MODIFIED_UNKNOWABLE;
}

bool dso_symbols_are_stale(const struct dso *dso)
{
	const struct elf_file *code = dso_is_file(dso) ? binary_of(dso)->code : NULL;

	return code && dso_embedded(dso) && !binary_is_recorded_file(binary_of(dso), code);
}
