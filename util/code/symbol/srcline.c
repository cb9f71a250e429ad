#include "code/symbol/srcline.h"

#include <dwarf.h>

#include "base/str.h"
#include "code/dwarf/debug_sections.h"
#include "code/dwarf/dwarf_index.h"
#include "code/symbol/dso_private.h"
#include "code/symbol/shared_code.h"

struct dso_source {
	bool file_sought, saved_sought;
	bool is_overwritten; /* one of its files is, so `index` is not used */
	struct elf_file *code;
	struct elf_file *skeleton_file; /* or NULL; with split DWARF, the file behind `dwarf` */
	char *skeleton_path;
	Dwarf *dwarf;
	struct dwz_file supplement;
	struct dwarf_index *index; /* NULL without usable DWARF */
	const struct saved_dso *saved; /* or NULL; its frames spare reading the file */
	VECTOR(struct source_frame) recalled;
	struct notes problems;
	struct notes fetch_failures; /* the causes that debuginfod gave */
	struct notes with_fetch_failure; /* the first of each of those, in one note */
};

static struct dso_source *source_of(struct dso *dso)
{
	if (!dso->source)
		dso->source = xcalloc(1, sizeof(*dso->source));
	return dso->source;
}

struct symbol_search dso_search(struct dso *dso)
{
	struct symbol_search search = dso->set->search;

	search.failures = &source_of(dso)->fetch_failures;
	return search;
}

static bool open_supplement(struct dso *dso, const struct elf_file *file)
{
	struct dso_source *source = dso->source;
	struct symbol_search search = dso_search(dso);
	const char *name;

	if (dso->hold.supplement && !elf_file_has_changed(dso->hold.supplement))
		source->supplement.file = elf_file_share(dso->hold.supplement);
	if (dwz_file_open(&source->supplement, &search, file, &name))
		return true;
	note_hint(
		notes_add(&source->problems, NOTE_PARTIAL, "debug information",
			  "the debug information of '%s' needs '%s', which is gone or has changed",
			  dso->path, name),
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
static void explain_absent_file(struct dso *dso, const char *missing)
{
	if (dso->kind == DSO_ELF && dso_saved(dso))
		note_hint(notes_add(&dso->source->problems, NOTE_PARTIAL, "debug information",
				    "%s need '%s', which is gone or has changed", missing,
				    dso->path),
			  "put the recorded build back at that path, or %s --symfs",
			  dso_recorded_build_id(dso).size ? "under" : "'cp -p' it under");
}

static bool has_split_units(Dwarf *dwarf)
{
	uint8_t type;

	for (Dwarf_CU *cu = NULL; dwarf_get_units(dwarf, cu, &cu, NULL, &type, NULL, NULL) == 0;) {
		if (type == DW_UT_skeleton)
			return true;
	}
	return false;
}

/* libdw looks for .dwo files beside the binary only if it has a descriptor of that. */
static void reopen_for_split_units(struct dso_source *source, const struct elf_file *file)
{
	OWNED_FD int fd = -1;
	OWNED(elf_file) *again = file->path ? elf_file_open_with_descriptor(file->path, &fd) : NULL;
	Dwarf *dwarf = again && elf_file_is_as(file, &again->status) ? debug_sections_open(again) :
								       NULL;

	if (!dwarf)
		return;
	elf_cntl(again->elf, ELF_C_FDREAD);
	dwarf_end(source->dwarf);
	source->dwarf = dwarf;
	source->skeleton_path = realpath(file->path, NULL);
	source->skeleton_file = take(&again);
}

static void load_dwarf(struct dso *dso)
{
	struct dso_source *source = dso->source;
	struct elf_file *file = source->code = dso_open_code(dso);

	source->file_sought = true;
	if (!file && dso_source_was_left_out(dso))
		explain_absent_file(dso, "inlined functions and source lines");
	if (file && !elf_file_has_dwarf(file))
		file = dso_debug_file(dso, file);
	if (!file || !elf_file_has_dwarf(file)) {
		if (source->code && dso_source_was_left_out(dso))
			note_hint(notes_add(&source->problems, NOTE_PARTIAL, "debug information",
					    "the debug file of '%s' is gone or has changed",
					    dso->path),
				  "put the debug file of the recorded build back");
		return;
	}
	source->dwarf = debug_sections_open(file);
	if (source->dwarf && has_split_units(source->dwarf))
		reopen_for_split_units(source, file);
	if (source->dwarf && !open_supplement(dso, file))
		return;

	Dwarf_CU *first;

	if (source->dwarf &&
	    dwarf_get_units(source->dwarf, NULL, &first, NULL, NULL, NULL, NULL) == 0)
		source->index = dwarf_index_new(source->dwarf, &source->supplement,
						code_start(source->code), &source->problems);
	else
		note_hint(
			notes_add(&source->problems, NOTE_PARTIAL, "debug information",
				  "the debug information of '%s' is damaged, or too new for libdw",
				  dso->path),
			"build it or install it again, or add -gdwarf-4");
	if (source->index)
		dwarf_index_set_path(source->index, source->skeleton_path);
}

static bool recall_frames(struct dso *dso, uint64_t file_offset)
{
	struct dso_source *source = source_of(dso);

	if (!source->saved_sought)
		source->saved = dso_saved(dso);
	source->saved_sought = true;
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
	if (!source->recalled.len)
		return false;

	struct source_frame *outermost = vector_last(&source->recalled);

	outermost->other_lines = take(&outermost->function);
	return true;
}

struct dwarf_index *dso_dwarf_at(struct dso *dso, uint64_t file_offset, uint64_t *elf_vaddr)
{
	struct dso_source *source = source_of(dso);

	if (!source->file_sought)
		load_dwarf(dso);
	return source->index && !source->is_overwritten &&
			       elf_file_vaddr_of(source->code, file_offset, elf_vaddr) ?
		       source->index :
		       NULL;
}

void dso_prepare_source(struct dso *dso, uint64_t file_offset, bool with_lines)
{
	uint64_t elf_vaddr;

	if (!recall_frames(dso, file_offset) && dso_dwarf_at(dso, file_offset, &elf_vaddr))
		dwarf_index_prepare(dso->source->index, elf_vaddr, with_lines);
}

struct source_frames dso_find_source(struct dso *dso, uint64_t file_offset, bool with_lines)
{
	static const struct source_frame unknown;
	struct dso_source *source = source_of(dso);
	uint64_t elf_vaddr;

	if (recall_frames(dso, file_offset))
		return (struct source_frames){ source->recalled.at, source->recalled.len };
	if (dso_dwarf_at(dso, file_offset, &elf_vaddr)) {
		const struct source_frame *shared = dso_find_shared_line(dso, file_offset);

		return shared ? (struct source_frames){ shared, 1 } :
				dwarf_index_find(source->index, elf_vaddr, with_lines);
	}
	if (with_lines && !source->code && !source->problems.len)
		explain_absent_file(dso, "source lines");
	return (struct source_frames){ &unknown, 1 };
}

bool dso_find_whole_source(struct dso *dso, uint64_t file_offset, struct source_frames *frames)
{
	uint64_t elf_vaddr;
	struct dwarf_index *index = dso_dwarf_at(dso, file_offset, &elf_vaddr);

	if (!index)
		return false;

	size_t partial_count = dwarf_index_partial_count(index);

	*frames = dso_find_source(dso, file_offset, true);
	return dwarf_index_partial_count(index) == partial_count;
}

bool dso_check_source(struct dso *dso)
{
	struct dso_source *source = dso->source;

	if (source && source->is_overwritten)
		return false;
	if (!elf_file_has_changed(dso->debug) &&
	    (!source || !source->dwarf ||
	     (!elf_file_has_changed(source->code) && !elf_file_has_changed(source->skeleton_file) &&
	      !elf_file_has_changed(source->supplement.file) &&
	      !(source->index && dwarf_index_has_changed(source->index)))))
		return true;
	source = source_of(dso);
	source->file_sought = source->is_overwritten = true;
	notes_release(&source->problems);
	notes_add(&source->problems, NOTE_PARTIAL, "debug information",
		  "the debug information of '%s' was overwritten while it ran", dso->path);
	return false;
}

const struct note *dso_fetch_failure(const struct dso *dso)
{
	return dso->source && dso->source->fetch_failures.len ? dso->source->fetch_failures.at :
								NULL;
}

const struct note *dso_source_problem(const struct dso *dso)
{
	struct dso_source *source = dso->source;
	const struct note *problem = source && source->problems.len ? source->problems.at : NULL;
	const struct note *failure = dso_fetch_failure(dso);

	if (!source || !failure)
		return problem;

	struct notes *notes = &source->with_fetch_failure;
	struct note *note = problem ?
				    notes_add(notes, NOTE_PARTIAL, "debug information",
					      "%s; debuginfod: %s", problem->text, failure->text) :
				    notes_add(notes, NOTE_PARTIAL, "debug information",
					      "cannot fetch the debug information of '%s': %s",
					      dso->path, failure->text);

	note_hint(note, "%s", failure->hint);
	return note;
}

void dso_source_free(struct dso_source *source)
{
	if (!source)
		return;
	dwarf_index_free(source->index);
	dwarf_end(source->dwarf);
	dwz_file_release(&source->supplement);
	elf_file_free(source->code);
	elf_file_free(source->skeleton_file);
	free(source->skeleton_path);
	vector_release(&source->recalled);
	notes_release(&source->problems);
	notes_release(&source->fetch_failures);
	notes_release(&source->with_fetch_failure);
	free(source);
}
