/* Names for code that is an ELF image: binaries, libraries and the vdso. */
#include "base/clock.h"
#include "base/str.h"
#include "code/symbol/build_id.h"
#include "code/symbol/debug_file.h"
#include "code/symbol/dso_private.h"
#include "code/symbol/elf_symbols.h"

#define DELETED_SUFFIX " (deleted)"

/* A file that was deleted while it ran may have been put back, which its identity will show. */
static struct elf_file *open_at_path(const struct module *module)
{
	const char *path = module->path, *root = symbol_search_root(&module->set->search);
	size_t length = strlen(path);

	if (str_ends_with(path, DELETED_SUFFIX))
		length -= strlen(DELETED_SUFFIX);

	OWNED_MEMORY char *plain_path = xasprintf("%s%.*s", root, (int)length, path);

	return elf_file_open(plain_path);
}

/* Sets errno, to ESTALE if a recorder found a file but could not hold the one that ran. */
static struct elf_file *open_held(const struct module *module)
{
	struct elf_file *held = module_open_held(module);

	if (held)
		return held;

	OWNED(elf_file) *other = open_at_path(module);

	if (other && build_id_equal(&module->identity.build_id, &other->build_id))
		return take(&other);
	if (other || module->hold.mapped)
		errno = ESTALE;
	return NULL;
}

bool module_is_recorded_file(const struct module *module, const struct elf_file *file)
{
	const struct file_identity *identity = &module->identity;
	struct build_id recorded = module_recorded_build_id(module);

	if (recorded.size)
		return build_id_equal(&recorded, &file->build_id);

	if (file == module->hold.mapped || file == module->hold.copy)
		return true;

	const struct saved_module *saved = module_saved(module);

	if (saved)
		identity = &saved->identity;

	uint64_t modified_ns = elf_file_modified_ns(file);
	uint64_t recording_time_ns = timespec_ns(module->set->recording_time);

	/* A copy has an inode of its own. With no time to go by either, it is "unverified". */
	if (module->set->search.root &&
	    !elf_file_has_inode(file, identity->device, identity->inode))
		return !identity->modified_ns || modified_ns == identity->modified_ns;
	/* Unlike the modification time, that of the last change cannot be set back, as by cp -p. */
	if (!saved && module->set->started_ns &&
	    timespec_ns(file->status.st_ctim) > module->set->started_ns)
		return false;
	if (identity->modified_ns ? modified_ns != identity->modified_ns :
				    recording_time_ns && modified_ns > recording_time_ns)
		return false;
	return !identity->inode || elf_file_has_inode(file, identity->device, identity->inode);
}

/* What is at the path, unless debuginfod has the recorded build and the path does not. */
static struct elf_file *open_file(struct module *module)
{
	if (module->hold.was_tried)
		return open_held(module);

	OWNED(elf_file) *file = open_at_path(module);
	int cause = errno;

	if (file && module_is_recorded_file(module, file))
		return take(&file);

	struct build_id id = module_recorded_build_id(module);
	struct symbol_search search = module_search(module);
	struct elf_file *fetched = debug_file_fetch(&search, "executable", &id);

	errno = cause;
	return fetched ? fetched : take(&file);
}

struct elf_file *module_debug_file(struct module *module, const struct elf_file *code)
{
	struct symbol_search search = module_search(module);

	if (!module->debug_sought)
		module->debug = debug_file_find(&search, code);
	module->debug_sought = true;
	return elf_file_has_changed(module->debug) ? NULL : module->debug;
}

static void explain_unopened(struct module *module, int cause)
{
	struct notes *problems = &module->problems;
	const char *path = module->path;

	if (cause == ENOENT || cause == ENOTDIR)
		note_hint(notes_add(problems, "'%s' is gone", path),
			  "put the same build back at that path, or report where it was recorded");
	else if (cause == ENOEXEC || cause == EINVAL || cause == EISDIR)
		notes_add(problems, "'%s' is not an ELF file", path);
	else if (cause == ESTALE)
		note_hint(notes_add(problems, "'%s' has changed while it was recorded", path),
			  "%sleave it in place while it runs",
			  module->identity.build_id.size ? "" :
							   "link it with -Wl,--build-id, and ");
	else if (cause == EACCES)
		note_hint(notes_add(problems, "you may not read '%s'", path),
			  "report as a user who may");
	else
		notes_add(problems, "'%s' cannot be read: %s", path, strerror(cause));
}

/* Returns false if only the exported functions are known. */
static bool add_symbols(struct module *module)
{
	const struct elf_file *code = module->code;

	module->names_file = code;
	if (elf_symbols_add(&module->symtab, code, SHT_SYMTAB, code))
		return true;
	if (module_debug_file(module, code) &&
	    elf_symbols_add(&module->symtab, module->debug, SHT_SYMTAB, code)) {
		module->names_file = module->debug;
		return true;
	}
	elf_symbols_add(&module->symtab, code, SHT_DYNSYM, code);
	module->embedded = debug_file_open_embedded(code, &module->problems);
	return module->embedded &&
	       elf_symbols_add(&module->symtab, module->embedded, SHT_SYMTAB, code);
}

void module_load_file(struct module *module)
{
	OWNED(elf_file) *file = open_file(module);

	if (!file) {
		explain_unopened(module, errno);
		return;
	}
	if (!module_is_recorded_file(module, file)) {
		note_hint(notes_add(&module->problems, "'%s' has changed since the recording",
				    module->path),
			  "record again, or put the recorded build back at that path");
		return;
	}
	module->code = take(&file);
	if (!add_symbols(module))
		note_hint(notes_add(&module->problems, "'%s' is stripped", module->path),
			  "install its debug symbols (a -dbgsym, -dbg or -debuginfo package), "
			  "or build it without stripping");
}

bool module_check_files(struct module *module)
{
	if (!module->is_overwritten &&
	    (elf_file_has_changed(module->code) || elf_file_has_changed(module->names_file))) {
		module->is_overwritten = module->missed = true;
		notes_release(&module->problems);
		explain_unopened(module, ESTALE);
	}
	return module_check_source(module) && !module->is_overwritten;
}

void modules_check_files(struct modules *modules)
{
	vector_for_each(struct module *, module, &modules->all)
		module_check_files(*module);
}

struct build_id module_local_file_id(struct module *module)
{
	OWNED(elf_file) *file = open_file(module);

	return file && module_is_recorded_file(module, file) ? file->build_id :
							       (struct build_id){ 0 };
}

static struct elf_file *open_vdso(const struct module *module)
{
	return str_equal(module->path, VDSO_PATH) ? elf_file_open_vdso() : NULL;
}

/* The vdso is part of the kernel, whose build id may stand in for its own. */
static bool is_recorded_vdso(const struct module *module, const struct elf_file *file)
{
	struct build_id recorded = module_recorded_build_id(module);

	return recorded.size ? build_id_equal(&recorded, &file->build_id) :
			       modules_recorded_on_this_kernel(module->set);
}

struct elf_file *module_open_code(struct module *module)
{
	OWNED(elf_file) *file = NULL;

	if (module->kind == MODULE_VDSO) {
		file = open_vdso(module);
		return file && is_recorded_vdso(module, file) ? take(&file) : NULL;
	}
	if (module->kind == MODULE_FILE)
		file = open_file(module);
	return file && module_is_recorded_file(module, file) ? take(&file) : NULL;
}

void module_load_vdso(struct module *module)
{
	OWNED(elf_file) *file = module_open_code(module);

	if (!file) {
		notes_add(&module->problems,
			  "the recorded vdso is not known to be this kernel's 64-bit one");
		return;
	}
	module->code = take(&file);
	if (!add_symbols(module))
		notes_add(&module->problems, "the vdso is stripped of all but its entry points");
}

struct build_id module_local_vdso_id(struct module *module)
{
	OWNED(elf_file) *file = open_vdso(module);

	return file ? file->build_id : (struct build_id){ 0 };
}
