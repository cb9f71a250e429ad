/* Opens the DWARF of a binary at the first need, and says why it cannot be used. */
#include <dwarf.h>

#include "base/str.h"
#include "code/dwarf/debug_sections.h"
#include "code/symbol/binary.h"

struct binary_dwarf {
	bool file_sought;
	bool is_overwritten; /* one of its files is, so `index` is not used */
	struct elf_file *code;
	struct elf_file *skeleton_file; /* or NULL; with split DWARF, the file behind `libdw` */
	char *skeleton_path;
	Dwarf *libdw;
	struct dwz_file supplement;
	struct dwarf_index *index; /* NULL without usable DWARF */
	struct notes problems;
	struct notes with_fetch_failure; /* the first problem and debuginfod's cause, as one */
};

static struct binary_dwarf *dwarf_of(struct binary *binary)
{
	if (!binary->dwarf)
		binary->dwarf = xcalloc(1, sizeof(*binary->dwarf));
	return binary->dwarf;
}

/* Whether it had debug information when it was recorded, and some frames were not embedded. */
static bool frames_were_left_out(const struct binary *binary)
{
	const struct embedded_dso *embedded = dso_embedded(&binary->dso);

	return embedded && embedded->frame_count &&
	       embedded->frames[embedded->frame_count - 1].file_offset == SOURCE_LEFT_OUT;
}

static bool open_supplement(struct binary *binary, const struct elf_file *file)
{
	struct binary_dwarf *debug = binary->dwarf;
	struct symbol_search search = binary_search(binary);
	const char *name;

	if (binary->pinned.supplement && !elf_file_has_changed(binary->pinned.supplement))
		debug->supplement.file = elf_file_share(binary->pinned.supplement);
	if (dwz_file_open(&debug->supplement, &search, file, &name))
		return true;
	note_hint(
		notes_add(&debug->problems, NOTE_PARTIAL, "debug information",
			  "the debug information of '%s' needs '%s', which is gone or has changed",
			  binary->dso.path, name),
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

/* If symbols are embedded, no other note says that the file is missing. */
static void explain_absent_file(struct binary *binary, const char *missing)
{
	if (dso_is_file(&binary->dso) && dso_embedded(&binary->dso))
		note_hint(notes_add(&binary->dwarf->problems, NOTE_PARTIAL, "debug information",
				    "%s need '%s', which is gone or has changed", missing,
				    binary->dso.path),
			  "put the recorded build back at that path, or %s --symfs",
			  dso_recorded_build_id(&binary->dso).size ? "under" : "'cp -p' it under");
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
static void reopen_for_split_units(struct binary_dwarf *debug, const struct elf_file *file)
{
	OWNED_FD int fd = -1;
	OWNED(elf_file) *again = file->path ? elf_file_open_with_descriptor(file->path, &fd) : NULL;
	Dwarf *dwarf = again && elf_file_is_as(file, &again->status) ? debug_sections_open(again) :
								       NULL;

	if (!dwarf)
		return;
	elf_cntl(again->elf, ELF_C_FDREAD);
	dwarf_end(debug->libdw);
	debug->libdw = dwarf;
	debug->skeleton_path = realpath(file->path, NULL);
	debug->skeleton_file = take(&again);
}

static void load_dwarf(struct binary *binary)
{
	struct binary_dwarf *debug = binary->dwarf;
	struct elf_file *file = debug->code = dso_open_elf(&binary->dso);

	debug->file_sought = true;
	if (!file && frames_were_left_out(binary))
		explain_absent_file(binary, "inlined functions and source lines");
	if (file && !elf_file_has_dwarf(file))
		file = binary_debug_file(binary, file);
	if (!file || !elf_file_has_dwarf(file)) {
		if (debug->code && frames_were_left_out(binary))
			note_hint(notes_add(&debug->problems, NOTE_PARTIAL, "debug information",
					    "the debug file of '%s' is gone or has changed",
					    binary->dso.path),
				  "put the debug file of the recorded build back");
		return;
	}
	debug->libdw = debug_sections_open(file);
	if (debug->libdw && has_split_units(debug->libdw))
		reopen_for_split_units(debug, file);
	if (debug->libdw && !open_supplement(binary, file))
		return;

	Dwarf_CU *first;

	if (debug->libdw &&
	    dwarf_get_units(debug->libdw, NULL, &first, NULL, NULL, NULL, NULL) == 0)
		debug->index = dwarf_index_new(debug->libdw, &debug->supplement,
					       code_start(debug->code), &debug->problems);
	else
		note_hint(
			notes_add(&debug->problems, NOTE_PARTIAL, "debug information",
				  "the debug information of '%s' is damaged, or too new for libdw",
				  binary->dso.path),
			"build it or install it again, or add -gdwarf-4");
	if (debug->index)
		dwarf_index_set_path(debug->index, debug->skeleton_path);
}

struct dwarf_index *binary_dwarf_at(struct binary *binary, uint64_t file_offset,
				    uint64_t *elf_vaddr)
{
	struct binary_dwarf *debug = dwarf_of(binary);

	if (!debug->file_sought)
		load_dwarf(binary);
	return debug->index && !debug->is_overwritten &&
			       elf_file_vaddr_of(debug->code, file_offset, elf_vaddr) ?
		       debug->index :
		       NULL;
}

struct source_frames binary_find_source(struct dso *dso, uint64_t file_offset, bool with_lines)
{
	struct binary *binary = binary_of(dso);
	uint64_t elf_vaddr;
	struct dwarf_index *index = binary_dwarf_at(binary, file_offset, &elf_vaddr);

	if (index)
		return dwarf_index_find(index, elf_vaddr, with_lines);
	if (with_lines && !binary->dwarf->code && !binary->dwarf->problems.len)
		explain_absent_file(binary, "source lines");
	return (struct source_frames){ 0 };
}

/* Gives up the DWARF if one of its files was overwritten. Returns false if it has. */
static bool check_dwarf(struct binary *binary)
{
	struct binary_dwarf *debug = binary->dwarf;

	if (debug && debug->is_overwritten)
		return false;
	if (!elf_file_has_changed(binary->debug) &&
	    (!debug || !debug->libdw ||
	     (!elf_file_has_changed(debug->code) && !elf_file_has_changed(debug->skeleton_file) &&
	      !elf_file_has_changed(debug->supplement.file) &&
	      !(debug->index && dwarf_index_has_changed(debug->index)))))
		return true;
	debug = dwarf_of(binary);
	debug->file_sought = debug->is_overwritten = true;
	notes_release(&debug->problems);
	notes_add(&debug->problems, NOTE_PARTIAL, "debug information",
		  "the debug information of '%s' was overwritten while it ran", binary->dso.path);
	return false;
}

bool binary_check_files(struct binary *binary)
{
	struct dso *dso = &binary->dso;

	if (!binary->is_overwritten &&
	    (elf_file_has_changed(binary->code) || elf_file_has_changed(binary->names_file))) {
		binary->is_overwritten = dso->has_missed = true;
		notes_release(&dso->problems);
		binary_explain_unopened(binary, ESTALE);
	}
	return check_dwarf(binary) && !binary->is_overwritten;
}

void dsos_check_files(struct dsos *dsos)
{
	vector_for_each(struct dso *, dso, &dsos->all) {
		if (dso_is_elf(*dso))
			binary_check_files(binary_of(*dso));
	}
}

const struct note *binary_source_problem(const struct dso *dso)
{
	struct binary *binary = binary_of(dso);
	struct binary_dwarf *debug = dwarf_of(binary);
	const struct note *problem = debug->problems.len ? debug->problems.at : NULL;
	const struct note *failure = binary->fetch_failures.len ? binary->fetch_failures.at : NULL;

	if (!failure)
		return problem;

	struct notes *notes = &debug->with_fetch_failure;
	struct note *note = problem ?
				    notes_add(notes, NOTE_PARTIAL, "debug information",
					      "%s; debuginfod: %s", problem->text, failure->text) :
				    notes_add(notes, NOTE_PARTIAL, "debug information",
					      "cannot fetch the debug information of '%s': %s",
					      dso->path, failure->text);

	note_hint(note, "%s", failure->hint);
	return note;
}

void binary_dwarf_free(struct binary_dwarf *debug)
{
	if (!debug)
		return;
	dwarf_index_free(debug->index);
	dwarf_end(debug->libdw);
	dwz_file_release(&debug->supplement);
	elf_file_free(debug->code);
	elf_file_free(debug->skeleton_file);
	free(debug->skeleton_path);
	notes_release(&debug->problems);
	notes_release(&debug->with_fetch_failure);
	free(debug);
}
