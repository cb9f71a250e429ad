#include "symbol/source.h"

#include <elfutils/libdwelf.h>

#include "base/str.h"
#include "symbol/build_id.h"
#include "symbol/debug_file.h"
#include "symbol/debug_sections.h"
#include "symbol/dwarf_index.h"
#include "symbol/module_private.h"

struct module_source {
	bool file_sought;
	struct elf_file *code, *alternate_file;
	Dwarf *dwarf, *alternate;
	struct dwarf_index *index; /* NULL without usable DWARF */
	const struct saved_module *saved; /* or NULL; its frames spare reading the file */
	VECTOR(struct source_frame) recalled;
	struct notes problems;
};

static bool has_dwarf(const struct elf_file *file)
{
	return elf_file_section(file, ".debug_info") || elf_file_section(file, ".zdebug_info");
}

/* dwz moves what files share to an alternate one. Left alone, libdw would open any path for it. */
static bool attach_alternate(struct module *module, const struct elf_file *file)
{
	struct module_source *source = module->source;
	const char *name;
	const void *id_bytes;
	ssize_t id_size = dwelf_dwarf_gnu_debugaltlink(source->dwarf, &name, &id_bytes);

	if (id_size <= 0)
		return true;

	struct build_id id = build_id_from_bytes(id_bytes, (size_t)id_size);

	source->alternate_file = debug_file_open_alternate(&module->set->search, file, name, &id);
	if (source->alternate_file && !debug_file_has_alternate(source->alternate_file))
		source->alternate = debug_sections_open(source->alternate_file);
	if (source->alternate) {
		dwarf_setalt(source->dwarf, source->alternate);
		return true;
	}
	note_hint(
		notes_add(&source->problems,
			  "the debug information of '%s' needs '%s', which is gone or has changed",
			  module->path, name),
		"install the debug package that holds it");
	return false;
}

static uint64_t code_start(const struct elf_file *code)
{
	uint64_t start = UINT64_MAX;
	GElf_Shdr header;

	for (Elf_Scn *section = NULL; (section = elf_nextscn(code->elf, section));) {
		if (gelf_getshdr(section, &header) && header.sh_flags & SHF_EXECINSTR)
			start = MIN(start, header.sh_addr);
	}
	return start == UINT64_MAX ? 1 : start;
}

/* With saved names, nothing else would say that the file is missed. */
static void explain_absent_file(struct module *module, const char *missing)
{
	if (module->kind == MODULE_FILE && module_saved(module))
		note_hint(notes_add(&module->source->problems,
				    "%s need '%s', which is gone or has changed", missing,
				    module->path),
			  "put the recorded build back at that path, or %s --symfs",
			  module_recorded_build_id(module).size ? "under" : "'cp -p' it under");
}

static void load_dwarf(struct module *module)
{
	struct module_source *source = module->source;
	struct elf_file *file = source->code = module_open_code(module);

	source->file_sought = true;
	if (!file && source->saved && module_source_was_left_out(module))
		explain_absent_file(module, "inlined functions and source lines");
	if (file && !has_dwarf(file))
		file = module_debug_file(module, file);
	if (!file || !has_dwarf(file))
		return;
	source->dwarf = debug_sections_open(file);
	if (source->dwarf && !attach_alternate(module, file))
		return;

	Dwarf_CU *first;

	if (source->dwarf &&
	    dwarf_get_units(source->dwarf, NULL, &first, NULL, NULL, NULL, NULL) == 0)
		source->index = dwarf_index_new(source->dwarf, code_start(source->code),
						&source->problems);
	else
		note_hint(
			notes_add(&source->problems,
				  "the debug information of '%s' is damaged, or too new for libdw",
				  module->path),
			"build it or install it again, or add -gdwarf-4");
}

static bool recall_frames(struct module *module, uint64_t file_offset)
{
	if (!module->source) {
		module->source = xcalloc(1, sizeof(*module->source));
		module->source->saved = module_saved(module);
	}

	struct module_source *source = module->source;

	if (!source->saved || !source->saved->frame_count)
		return false;

	const struct saved_frame *at = source->saved->frames;
	const struct saved_frame *end = at + source->saved->frame_count;

	for (const struct saved_frame *high = end; at < high;) {
		const struct saved_frame *middle = at + (high - at) / 2;

		if (middle->file_offset < file_offset)
			at = middle + 1;
		else
			high = middle;
	}
	source->recalled.len = 0;
	for (; at < end && at->file_offset == file_offset; at++)
		vector_push(&source->recalled,
			    (struct source_frame){ at->function, at->path, at->line });
	return source->recalled.len != 0;
}

static bool locate_in_dwarf(struct module *module, uint64_t file_offset, uint64_t *elf_vaddr)
{
	if (!module->source->file_sought)
		load_dwarf(module);
	return module->source->index &&
	       elf_file_vaddr_of(module->source->code, file_offset, elf_vaddr);
}

void module_prepare_source(struct module *module, uint64_t file_offset, bool with_lines)
{
	uint64_t elf_vaddr;

	if (!recall_frames(module, file_offset) && locate_in_dwarf(module, file_offset, &elf_vaddr))
		dwarf_index_prepare(module->source->index, elf_vaddr, with_lines);
}

struct source_frames module_find_source(struct module *module, uint64_t file_offset,
					bool with_lines)
{
	static const struct source_frame unknown;
	uint64_t elf_vaddr;

	if (recall_frames(module, file_offset))
		return (struct source_frames){ module->source->recalled.at,
					       module->source->recalled.len };
	if (locate_in_dwarf(module, file_offset, &elf_vaddr))
		return dwarf_index_find(module->source->index, elf_vaddr, with_lines);
	if (with_lines && !module->source->code && !module->source->problems.len)
		explain_absent_file(module, "source lines");
	return (struct source_frames){ &unknown, 1 };
}

const struct note *module_source_problem(const struct module *module)
{
	return module->source && module->source->problems.len ? module->source->problems.at : NULL;
}

void module_source_free(struct module_source *source)
{
	if (!source)
		return;
	dwarf_index_free(source->index);
	dwarf_end(source->dwarf);
	dwarf_end(source->alternate);
	elf_file_free(source->alternate_file);
	elf_file_free(source->code);
	vector_release(&source->recalled);
	notes_release(&source->problems);
	free(source);
}
