/* Finds the debug file and the symbols of an ELF image. */
#include "code/symbol/binary.h"

#include "code/elf/debug_file.h"
#include "code/symbol/elf_symbols.h"

struct symbol_search binary_search(struct binary *binary)
{
	struct symbol_search search = binary->dso.set->search;

	search.failures = &binary->fetch_failures;
	return search;
}

struct elf_file *binary_debug_file(struct binary *binary, const struct elf_file *code)
{
	struct symbol_search search = binary_search(binary);

	if (!binary->debug_sought)
		binary->debug = debug_file_find(&search, code);
	binary->debug_sought = true;
	return elf_file_has_changed(binary->debug) ? NULL : binary->debug;
}

bool binary_add_symbols(struct binary *binary)
{
	const struct elf_file *code = binary->code;

	binary->names_file = code;
	if (elf_symbols_add(&binary->dso.symtab, code, SHT_SYMTAB, code))
		return true;
	if (binary_debug_file(binary, code) &&
	    elf_symbols_add(&binary->dso.symtab, binary->debug, SHT_SYMTAB, code)) {
		binary->names_file = binary->debug;
		return true;
	}
	elf_symbols_add(&binary->dso.symtab, code, SHT_DYNSYM, code);
	binary->minidebug = debug_file_open_minidebug(code, &binary->dso.problems);
	return binary->minidebug &&
	       elf_symbols_add(&binary->dso.symtab, binary->minidebug, SHT_SYMTAB, code);
}

void binary_explain_unopened(struct binary *binary, int cause)
{
	const char *path = binary->dso.path;

	if (cause == ENOENT || cause == ENOTDIR)
		note_hint(dso_add_problem(&binary->dso, "'%s' is gone", path),
			  "put the same build back at that path, or report where it was recorded");
	else if (cause == ENOEXEC || cause == EINVAL || cause == EISDIR)
		dso_add_problem(&binary->dso, "'%s' is not an ELF file", path);
	else if (cause == ESTALE)
		note_hint(dso_add_problem(&binary->dso, "'%s' has changed while it was recorded",
					  path),
			  "%sleave it in place while it runs",
			  binary->dso.identity.build_id.size ? "" :
							       "link it with -Wl,--build-id, and ");
	else if (cause == EACCES)
		note_hint(dso_add_problem(&binary->dso, "you may not read '%s'", path),
			  "report as a user who may");
	else
		dso_add_problem(&binary->dso, "'%s' cannot be read: %s", path, strerror(cause));
}

void binary_release(struct binary *binary)
{
	elf_file_free(binary->code);
	elf_file_free(binary->debug);
	elf_file_free(binary->minidebug);
	elf_file_free(binary->pinned.mapped);
	elf_file_free(binary->pinned.copy);
	elf_file_free(binary->pinned.supplement);
	notes_release(&binary->fetch_failures);
}
