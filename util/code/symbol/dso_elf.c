/* Names for code that is an ELF image: binaries, libraries and the vdso. */
#include "base/clock.h"
#include "base/str.h"
#include "code/elf/build_id.h"
#include "code/elf/debug_file.h"
#include "code/symbol/dso_private.h"
#include "code/symbol/elf_symbols.h"

#define DELETED_SUFFIX " (deleted)"

/* A file that was deleted while it ran may have been put back, which its identity will show. */
static struct elf_file *open_at_path(const struct dso *dso)
{
	const char *path = dso->path, *root = symbol_search_root(&dso->set->search);
	size_t length = strlen(path);

	if (str_ends_with(path, DELETED_SUFFIX))
		length -= strlen(DELETED_SUFFIX);

	OWNED_MEMORY char *plain_path = xasprintf("%s%.*s", root, (int)length, path);

	return elf_file_open(plain_path);
}

/* Sets errno, to ESTALE if a recorder found a file but could not hold the one that ran. */
static struct elf_file *open_held(const struct dso *dso)
{
	struct elf_file *held = dso_open_pinned(dso);

	if (held)
		return held;

	OWNED(elf_file) *other = open_at_path(dso);

	if (other && build_id_equal(&dso->identity.build_id, &other->build_id))
		return take(&other);
	if (other || dso->hold.mapped)
		errno = ESTALE;
	return NULL;
}

bool dso_is_recorded_file(const struct dso *dso, const struct elf_file *file)
{
	const struct dso_id *identity = &dso->identity;
	struct build_id recorded = dso_recorded_build_id(dso);

	if (recorded.size)
		return build_id_equal(&recorded, &file->build_id);

	if (file == dso->hold.mapped || file == dso->hold.copy)
		return true;

	const struct saved_dso *saved = dso_saved(dso);

	if (saved)
		identity = &saved->identity;

	uint64_t modified_ns = elf_file_modified_ns(file);
	uint64_t recording_time_ns = timespec_ns(dso->set->recording_time);

	/* A copy has an inode of its own. With no time to go by either, it is "unverified". */
	if (dso->set->search.root && !elf_file_has_inode(file, identity->device, identity->inode))
		return !identity->modified_ns || modified_ns == identity->modified_ns;
	/* Unlike the modification time, that of the last change cannot be set back, as by cp -p. */
	if (!saved && dso->set->started_ns &&
	    timespec_ns(file->status.st_ctim) > dso->set->started_ns)
		return false;
	if (identity->modified_ns ? modified_ns != identity->modified_ns :
				    recording_time_ns && modified_ns > recording_time_ns)
		return false;
	return !identity->inode || elf_file_has_inode(file, identity->device, identity->inode);
}

/* What is at the path, unless debuginfod has the recorded build and the path does not. */
static struct elf_file *open_file(struct dso *dso)
{
	if (dso->hold.was_tried)
		return open_held(dso);

	OWNED(elf_file) *file = open_at_path(dso);
	int cause = errno;

	if (file && dso_is_recorded_file(dso, file))
		return take(&file);

	struct build_id id = dso_recorded_build_id(dso);
	struct symbol_search search = dso_search(dso);
	struct elf_file *fetched = debug_file_fetch(&search, "executable", &id);

	errno = cause;
	return fetched ? fetched : take(&file);
}

struct elf_file *dso_debug_file(struct dso *dso, const struct elf_file *code)
{
	struct symbol_search search = dso_search(dso);

	if (!dso->debug_sought)
		dso->debug = debug_file_find(&search, code);
	dso->debug_sought = true;
	return elf_file_has_changed(dso->debug) ? NULL : dso->debug;
}

static void explain_unopened(struct dso *dso, int cause)
{
	struct notes *problems = &dso->problems;
	const char *path = dso->path;

	if (cause == ENOENT || cause == ENOTDIR)
		note_hint(notes_add(problems, NOTE_PARTIAL, "unnamed code", "'%s' is gone", path),
			  "put the same build back at that path, or report where it was recorded");
	else if (cause == ENOEXEC || cause == EINVAL || cause == EISDIR)
		notes_add(problems, NOTE_PARTIAL, "unnamed code", "'%s' is not an ELF file", path);
	else if (cause == ESTALE)
		note_hint(notes_add(problems, NOTE_PARTIAL, "unnamed code",
				    "'%s' has changed while it was recorded", path),
			  "%sleave it in place while it runs",
			  dso->identity.build_id.size ? "" : "link it with -Wl,--build-id, and ");
	else if (cause == EACCES)
		note_hint(notes_add(problems, NOTE_PARTIAL, "unnamed code", "you may not read '%s'",
				    path),
			  "report as a user who may");
	else
		notes_add(problems, NOTE_PARTIAL, "unnamed code", "'%s' cannot be read: %s", path,
			  strerror(cause));
}

/* Returns false if only the exported functions are known. */
static bool add_symbols(struct dso *dso)
{
	const struct elf_file *code = dso->code;

	dso->names_file = code;
	if (elf_symbols_add(&dso->symtab, code, SHT_SYMTAB, code))
		return true;
	if (dso_debug_file(dso, code) &&
	    elf_symbols_add(&dso->symtab, dso->debug, SHT_SYMTAB, code)) {
		dso->names_file = dso->debug;
		return true;
	}
	elf_symbols_add(&dso->symtab, code, SHT_DYNSYM, code);
	dso->embedded = debug_file_open_embedded(code, &dso->problems);
	return dso->embedded && elf_symbols_add(&dso->symtab, dso->embedded, SHT_SYMTAB, code);
}

void dso_load_elf(struct dso *dso)
{
	OWNED(elf_file) *file = open_file(dso);

	if (!file) {
		explain_unopened(dso, errno);
		return;
	}
	if (!dso_is_recorded_file(dso, file)) {
		note_hint(notes_add(&dso->problems, NOTE_PARTIAL, "unnamed code",
				    "'%s' has changed since the recording", dso->path),
			  "record again, or put the recorded build back at that path");
		return;
	}
	dso->code = take(&file);
	if (!add_symbols(dso))
		note_hint(notes_add(&dso->problems, NOTE_PARTIAL, "unnamed code",
				    "'%s' is stripped", dso->path),
			  "install its debug symbols (a -dbgsym, -dbg or -debuginfo package), "
			  "or build it without stripping");
}

bool dso_check_files(struct dso *dso)
{
	if (!dso->is_overwritten &&
	    (elf_file_has_changed(dso->code) || elf_file_has_changed(dso->names_file))) {
		dso->is_overwritten = dso->missed = true;
		notes_release(&dso->problems);
		explain_unopened(dso, ESTALE);
	}
	return dso_check_source(dso) && !dso->is_overwritten;
}

void dsos_check_files(struct dsos *dsos)
{
	vector_for_each(struct dso *, dso, &dsos->all)
		dso_check_files(*dso);
}

struct build_id dso_local_file_id(struct dso *dso)
{
	OWNED(elf_file) *file = open_file(dso);

	return file && dso_is_recorded_file(dso, file) ? file->build_id : (struct build_id){ 0 };
}

static struct elf_file *open_vdso(const struct dso *dso)
{
	return str_equal(dso->path, VDSO_PATH) ? elf_file_open_vdso() : NULL;
}

/* The vdso is part of the kernel, whose build id may stand in for its own. */
static bool is_recorded_vdso(const struct dso *dso, const struct elf_file *file)
{
	struct build_id recorded = dso_recorded_build_id(dso);

	return recorded.size ? build_id_equal(&recorded, &file->build_id) :
			       dsos_recorded_on_this_kernel(dso->set);
}

struct elf_file *dso_open_code(struct dso *dso)
{
	OWNED(elf_file) *file = NULL;

	if (dso->kind == DSO_VDSO) {
		file = open_vdso(dso);
		return file && is_recorded_vdso(dso, file) ? take(&file) : NULL;
	}
	if (dso->kind == DSO_ELF)
		file = open_file(dso);
	return file && dso_is_recorded_file(dso, file) ? take(&file) : NULL;
}

void dso_load_vdso(struct dso *dso)
{
	OWNED(elf_file) *file = dso_open_code(dso);

	if (!file) {
		notes_add(&dso->problems, NOTE_PARTIAL, "unnamed code",
			  "the recorded vdso is not known to be this kernel's 64-bit one");
		return;
	}
	dso->code = take(&file);
	if (!add_symbols(dso))
		notes_add(&dso->problems, NOTE_PARTIAL, "unnamed code",
			  "the vdso is stripped of all but its entry points");
}

struct build_id dso_local_vdso_id(struct dso *dso)
{
	OWNED(elf_file) *file = open_vdso(dso);

	return file ? file->build_id : (struct build_id){ 0 };
}
