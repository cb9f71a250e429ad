#include "symbol/source.h"

#include <elfutils/libdwelf.h>

#include "base/str.h"
#include "symbol/build_id.h"
#include "symbol/debug_file.h"
#include "symbol/dwarf_index.h"
#include "symbol/module_private.h"

struct module_source {
	struct elf_file *code, *alternate_file;
	Dwarf *dwarf, *alternate;
	struct dwarf_index *index; /* NULL without usable DWARF */
	const struct saved_module *saved; /* if its frames stand in for the file */
	VECTOR(struct source_frame) recalled;
	struct notes problems;
};

static bool has_dwarf(const struct elf_file *file)
{
	return elf_file_section(file, ".debug_info") || elf_file_section(file, ".zdebug_info");
}

/* libdw inflates every section that it knows at once, so those of no use here are hidden. */
static Dwarf *begin_dwarf(struct elf_file *file)
{
	static const char *const unused[] = {
		".debug_loc",	  ".debug_loclists", ".debug_macro",
		".debug_macinfo", ".debug_aranges",  ".debug_pubnames"
	};

	for (size_t i = 0; i < ARRAY_SIZE(unused); i++) {
		Elf_Scn *section = elf_file_section(file, unused[i]);
		GElf_Shdr header;

		if (section && gelf_getshdr(section, &header) && header.sh_flags & SHF_COMPRESSED) {
			header.sh_type = SHT_NOBITS;
			gelf_update_shdr(section, &header);
		}
	}
	return dwarf_begin_elf(file->elf, DWARF_C_READ, NULL);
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
		source->alternate = begin_dwarf(source->alternate_file);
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

static void load_source(struct module *module)
{
	struct module_source *source = module->source = xcalloc(1, sizeof(*source));
	struct elf_file *file = source->code = module_open_code(module);
	const struct saved_module *saved = file ? NULL : module_saved(module);

	if (saved && module_source_was_left_out(module))
		explain_absent_file(module, "inlined functions and source lines");
	else if (saved && saved->frame_count)
		source->saved = saved;
	if (file && !has_dwarf(file))
		file = module_debug_file(module, file);
	if (!file || !has_dwarf(file))
		return;
	source->dwarf = begin_dwarf(file);
	if (source->dwarf && !attach_alternate(module, file))
		return;

	Dwarf_CU *first;

	if (source->dwarf &&
	    dwarf_get_units(source->dwarf, NULL, &first, NULL, NULL, NULL, NULL) == 0)
		source->index = dwarf_index_new(source->dwarf, code_start(source->code),
						&source->problems);
	else
		note_hint(notes_add(&source->problems,
				    "libdw cannot read the debug information of '%s'",
				    module->path),
			  "if it is compressed with zstd, run objcopy --decompress-debug-sections");
}

static bool recall_frames(struct module_source *source, uint64_t file_offset)
{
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

struct source_frames module_find_source(struct module *module, uint64_t file_offset,
					bool with_lines)
{
	static const struct source_frame unknown;

	if (!module->source)
		load_source(module);
	if (module->source->saved && recall_frames(module->source, file_offset))
		return (struct source_frames){ module->source->recalled.at,
					       module->source->recalled.len };
	if (with_lines && !module->source->code && !module->source->problems.len)
		explain_absent_file(module, "source lines");
	if (module->source->code && module->source->index) {
		vector_for_each(const struct elf_segment, segment,
				&module->source->code->segments) {
			uint64_t distance = file_offset - segment->file_offset;

			if (distance < segment->size)
				return dwarf_index_find(module->source->index,
							segment->elf_vaddr + distance, with_lines);
		}
	}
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
