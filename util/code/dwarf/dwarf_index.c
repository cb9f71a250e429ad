/* Finds the compilation unit of an address, and its lines and functions there. */
#include "code/dwarf/dwarf_index.h"

#include <dwarf.h>
#include <inttypes.h>

#include "base/str.h"
#include "code/dwarf/inlines.h"
#include "code/dwarf/line_table.h"
#include "code/elf/debug_file.h"
#include "code/elf/demangle.h"

struct unit {
	Dwarf_Die die; /* with split DWARF the skeleton, which has the line table */
	bool is_listed; /* in .debug_aranges */
	bool is_skeleton, is_open, has_read_lines;
	struct inlines inlines; /* without a root if its .dwo file is missing */
	struct line_table lines;
	struct elf_file *split_files[2]; /* in the two places where libdw looks; each may be NULL */
};

struct dwarf_index {
	const struct dwz_file *supplement;
	const char *path; /* or NULL */
	uint64_t code_start;
	struct notes *problems;
	VECTOR(struct unit) units; /* last first */
	struct intervals ranges; /* of units */
	struct intervals sequences; /* of units too, by their line tables */
	bool has_sequences;
	size_t partial_count;
	struct hashmap name_by_address; /* from a mangled name in libdw's memory to `names` */
	struct strings names;
	struct arena arena;
	VECTOR(struct source_frame) frames;
};

static Dwarf_Word number_attribute(Dwarf_Die *die, unsigned name, Dwarf_Word fallback)
{
	Dwarf_Attribute attribute;
	Dwarf_Word value;

	return dwarf_formudata(dwarf_attr(die, name, &attribute), &value) == 0 ? value : fallback;
}

/* The path of a .dwo file, as libdw makes it, or NULL if that is relative. `folder` may be NULL. */
static char *split_path(const struct dwarf_index *index, const char *folder, const char *name)
{
	if (name[0] == '/')
		return xstrdup(name);
	if (folder && folder[0] == '/')
		return xasprintf("%s/%s", folder, name);
	if (!index->path)
		return NULL;
	return xasprintf("%.*s%s%s%s", (int)(str_basename(index->path) - index->path), index->path,
			 folder ? folder : "", folder ? "/" : "", name);
}

/* libdw opens the .dwo file itself and would wait on a FIFO, so its paths are tried here first. */
static bool open_split_unit(struct dwarf_index *index, struct unit *unit, Dwarf_Die *split)
{
	const char *folders[] = { NULL, die_text(&unit->die, DW_AT_comp_dir, index->supplement) };
	const char *name = die_text(&unit->die, DW_AT_dwo_name, index->supplement);
	OWNED_MEMORY char *path = NULL;
	bool is_safe = true;

	if (!name)
		name = die_text(&unit->die, DW_AT_GNU_dwo_name, index->supplement);
	if (!name)
		return false;
	for (size_t i = 0; i < ARRAY_SIZE(folders); i++) {
		free(path);
		path = split_path(index, folders[i], name);
		if (!path || access(path, F_OK) != 0)
			continue;
		unit->split_files[i] = elf_file_open(path);
		is_safe &= unit->split_files[i] && !debug_file_has_alternate(unit->split_files[i]);
	}
	if (is_safe &&
	    dwarf_cu_info(unit->die.cu, NULL, NULL, NULL, split, NULL, NULL, NULL) == 0 &&
	    split->addr)
		return true;
	note_hint(notes_add(index->problems, NOTE_PARTIAL, "debug information",
			    "inlined functions are missing: '%s' is gone or has changed",
			    path ? path : name),
		  "put the .dwo files of that build back");
	return false;
}

/* Fails if the unit's .dwo file is missing. */
static bool open_unit(struct dwarf_index *index, struct unit *unit)
{
	Dwarf_Die root = unit->die;

	if (!unit->is_open && (!unit->is_skeleton || open_split_unit(index, unit, &root)))
		unit->inlines = (struct inlines){ root, index->code_start };
	unit->is_open = true;
	index->partial_count += !unit->inlines.root.addr;
	return unit->inlines.root.addr != NULL;
}

static uint32_t innermost_copy(struct dwarf_index *index, struct unit *unit, uint64_t elf_vaddr)
{
	return open_unit(index, unit) ? inlines_find(&unit->inlines, elf_vaddr) : HASHMAP_ABSENT;
}

static const char *demangled(struct dwarf_index *index, const char *name)
{
	uint32_t id = hashmap_intern(&index->name_by_address, (uintptr_t)name, index->names.len);

	if (id == index->names.len)
		vector_push(&index->names, demangle(name, &index->arena));
	return index->names.at[id];
}

static struct dwarf_function names_of(const struct dwarf_index *index, Dwarf_Die *die)
{
	const char *linkage_name = die_text(die, DW_AT_linkage_name, index->supplement);

	if (!linkage_name)
		linkage_name = die_text(die, DW_AT_MIPS_linkage_name, index->supplement);
	return (struct dwarf_function){ die_text(die, DW_AT_name, index->supplement),
					linkage_name };
}

/*
 * A linkage name that is not mangled is an alias, such as glibc's __GI_ ones. A copy with no name
 * gets one that no other has, from the unit's file and the offsets of both entries.
 */
static const char *inlined_name(struct dwarf_index *index, struct unit *unit, Dwarf_Die *die)
{
	struct dwarf_function function = names_of(index, die);

	if (function.linkage_name && is_mangled(function.linkage_name))
		return demangled(index, function.linkage_name);
	if (function.name && *function.name)
		return function.name;

	const char *file = die_text(&unit->inlines.root, DW_AT_name, index->supplement);

	return arena_printf(&index->arena, "[inlined in %s at 0x%" PRIx64 "/0x%" PRIx64 "]",
			    file ? str_basename(file) : "a unit", dwarf_dieoffset(&unit->die),
			    dwarf_dieoffset(die));
}

/* A relative folder starts from the unit's DW_AT_comp_dir. */
static const char *full_path(struct dwarf_index *index, struct unit *unit,
			     const struct line_file *file)
{
	const char *base = die_text(&unit->die, DW_AT_comp_dir, index->supplement);
	const char *folder = file->folder ? file->folder : base;

	if (file->name[0] == '/' || !folder)
		return file->name;
	if (folder[0] == '/' || !base || base[0] != '/')
		return arena_printf(&index->arena, "%s/%s", folder, file->name);
	return arena_printf(&index->arena, "%s/%s/%s", base, folder, file->name);
}

static struct source_frame frame_in_file(struct dwarf_index *index, struct unit *unit,
					 Dwarf_Word number, Dwarf_Word line)
{
	if (number >= unit->lines.files.len || !unit->lines.files.at[number].name)
		return (struct source_frame){ 0 };

	struct line_file *file = &unit->lines.files.at[number];

	if (!file->path)
		file->path = full_path(index, unit, file);
	return (struct source_frame){ .path = file->path, .line = (uint32_t)line };
}

static const struct line_table *lines_of(struct dwarf_index *index, struct unit *unit)
{
	if (!unit->has_read_lines)
		line_table_read(&unit->lines, &unit->die, index->code_start);
	unit->has_read_lines = true;
	return &unit->lines;
}

static struct source_frame instruction_frame(struct dwarf_index *index, struct unit *unit,
					     uint64_t elf_vaddr)
{
	const struct line_row *row = line_table_find(lines_of(index, unit), elf_vaddr);

	return row ? frame_in_file(index, unit, row->file, row->line) : (struct source_frame){ 0 };
}

static struct source_frame call_frame(struct dwarf_index *index, struct unit *unit, Dwarf_Die *die)
{
	return frame_in_file(index, unit, number_attribute(die, DW_AT_call_file, UINT64_MAX),
			     number_attribute(die, DW_AT_call_line, 0));
}

static void add_frames(struct dwarf_index *index, struct unit *unit, uint64_t elf_vaddr,
		       bool with_lines)
{
	if (with_lines)
		*vector_last(&index->frames) = instruction_frame(index, unit, elf_vaddr);
	for (uint32_t id = innermost_copy(index, unit, elf_vaddr); id != HASHMAP_ABSENT;) {
		struct inlined_copy *copy = &unit->inlines.copies.at[id];
		struct source_frame caller = { 0 };

		if (!copy->function)
			copy->function = inlined_name(index, unit, &copy->die);
		vector_last(&index->frames)->function = copy->function;
		if (with_lines)
			caller = call_frame(index, unit, &copy->die);
		vector_push(&index->frames, caller);
		id = copy->caller;
	}
}

void dwarf_index_prepare(struct dwarf_index *index, uint64_t elf_vaddr, bool with_lines)
{
	uint32_t id = intervals_find(&index->ranges, elf_vaddr);

	if (id == HASHMAP_ABSENT)
		return;
	innermost_copy(index, &index->units.at[id], elf_vaddr);
	if (with_lines)
		instruction_frame(index, &index->units.at[id], elf_vaddr);
}

struct source_frames dwarf_index_find(struct dwarf_index *index, uint64_t elf_vaddr,
				      bool with_lines)
{
	uint32_t unit = intervals_find(&index->ranges, elf_vaddr);

	index->frames.len = 0;
	vector_push(&index->frames, (struct source_frame){ 0 });
	if (unit != HASHMAP_ABSENT)
		add_frames(index, &index->units.at[unit], elf_vaddr, with_lines);
	return (struct source_frames){ index->frames.at, index->frames.len };
}

size_t dwarf_index_partial_count(const struct dwarf_index *index)
{
	return index->partial_count;
}

bool dwarf_index_has_changed(const struct dwarf_index *index)
{
	vector_for_each(const struct unit, unit, &index->units) {
		if (elf_file_has_changed(unit->split_files[0]) ||
		    elf_file_has_changed(unit->split_files[1]))
			return true;
	}
	return false;
}

size_t dwarf_index_unit_count(const struct dwarf_index *index)
{
	return index->units.len;
}

void dwarf_index_scan_lines(struct dwarf_index *index)
{
	if (index->has_sequences)
		return;
	for (uint32_t id = 0; id < index->units.len; id++) {
		struct line_table table = { 0 };

		line_table_read(&table, &index->units.at[id].die, index->code_start);
		vector_for_each(const struct interval, range, &table.ranges)
			intervals_add(&index->sequences, range->start, range->end, id);
		line_table_release(&table);
	}
	intervals_finish(&index->sequences);
	index->has_sequences = true;
}

static void list_units_at(const struct dwarf_index *index, uint64_t elf_vaddr, struct ids *units)
{
	intervals_list(index->has_sequences ? &index->sequences : &index->ranges, elf_vaddr, units);
}

void dwarf_index_list_lines(struct dwarf_index *index, uint64_t elf_vaddr,
			    struct source_lines *lines)
{
	SCOPED(ids) units = { 0 };
	SCOPED(ids) sequences = { 0 };

	for (list_units_at(index, elf_vaddr, &units); units.len; units.len--) {
		struct unit *unit = &index->units.at[*vector_last(&units)];
		const struct line_table *table = lines_of(index, unit);

		intervals_list(&table->ranges, elf_vaddr, &sequences);
		vector_for_each(const uint32_t, sequence, &sequences) {
			const struct line_row *row = line_table_find_in(table, *sequence,
									elf_vaddr);

			vector_push(lines, frame_in_file(index, unit, row->file, row->line));
		}
	}
}

void dwarf_index_list_owners(struct dwarf_index *index, uint64_t elf_vaddr, size_t most_units,
			     struct dwarf_functions *functions)
{
	SCOPED(ids) units = { 0 };
	struct dies dies = { 0 };

	intervals_list(&index->ranges, elf_vaddr, &units);
	for (; units.len && most_units; units.len--, most_units--) {
		struct unit *unit = &index->units.at[*vector_last(&units)];

		if (open_unit(index, unit))
			inlines_list_functions(&unit->inlines, elf_vaddr, &dies);
	}
	vector_for_each(Dwarf_Die, die, &dies)
		vector_push(functions, names_of(index, die));
	vector_release(&dies);
}

/* A folded function has no address, or one that the linker cleared, or that of the shared code. */
static bool has_other_code(const struct dwarf_index *index, Dwarf_Die *die, uint64_t elf_vaddr)
{
	Dwarf_Addr base, start, end;

	return dwarf_ranges(die, 0, &base, &start, &end) > 0 &&
	       intervals_find(&index->ranges, start) != HASHMAP_ABSENT &&
	       dwarf_haspc(die, elf_vaddr) != 1;
}

/*
 * The list is not whole in a unit without types, as from -g1, in one of gcc's -flto, which has none
 * either, or in one with imports or namespaces. rustc leaves out the functions that it merges.
 */
static bool list_defined_in(struct dwarf_index *index, Dwarf_Die *root, uint64_t elf_vaddr,
			    struct dwarf_functions *functions)
{
	int language = dwarf_srclang(root);
	bool has_types = false, is_whole = language != DW_LANG_Rust;
	Dwarf_Die die;

	/* An assembler takes every alias for a function, and folds none. */
	if (language == DW_LANG_Mips_Assembler)
		return !index->has_sequences;
	if (dwarf_child(root, &die) != 0)
		return false;
	do {
		int tag = dwarf_tag(&die);

		has_types |= tag == DW_TAG_base_type;
		is_whole &= tag != DW_TAG_imported_unit && tag != DW_TAG_namespace;
		if (tag == DW_TAG_subprogram && !dwarf_hasattr(&die, DW_AT_declaration) &&
		    !has_other_code(index, &die, elf_vaddr))
			vector_push(functions, names_of(index, &die));
	} while (dwarf_siblingof(&die, &die) == 0);
	return has_types && is_whole;
}

bool dwarf_index_list_defined(struct dwarf_index *index, uint64_t elf_vaddr,
			      struct dwarf_functions *functions)
{
	SCOPED(ids) units = { 0 };
	bool is_whole = true;

	list_units_at(index, elf_vaddr, &units);
	vector_for_each(const uint32_t, id, &units) {
		struct unit *unit = &index->units.at[*id];

		is_whole &= open_unit(index, unit) &&
			    list_defined_in(index, &unit->inlines.root, elf_vaddr, functions);
	}
	return is_whole && units.len;
}

/* A function that was written as a call of the other has an entry with its address. */
bool dwarf_index_is_left_by_folding(struct dwarf_index *index, uint64_t from, uint64_t to)
{
	uint32_t id = intervals_find(&index->ranges, to);

	if (id == HASHMAP_ABSENT || !open_unit(index, &index->units.at[id]))
		return false;

	struct unit *unit = &index->units.at[id];
	const char *producer = die_text(&unit->inlines.root, DW_AT_producer, index->supplement);
	struct dies owners = { 0 };

	if (!producer || !str_after(producer, "GNU ") || str_after(producer, "GNU AS") ||
	    !line_table_find(lines_of(index, unit), from))
		return false;
	inlines_list_functions(&unit->inlines, from, &owners);

	bool has_owner = owners.len;

	vector_release(&owners);
	return !has_owner;
}

/* Every unit that uses a template may claim its code. The linker kept the first's, which wins. */
static void list_units(struct dwarf_index *index, Dwarf *dwarf)
{
	Dwarf_Die die;
	uint8_t type;

	for (Dwarf_CU *cu = NULL; dwarf_get_units(dwarf, cu, &cu, NULL, &type, &die, NULL) == 0;) {
		if (type == DW_UT_compile || type == DW_UT_skeleton)
			vector_push(&index->units,
				    (struct unit){ .die = die,
						   .is_skeleton = type == DW_UT_skeleton });
	}
	for (size_t low = 0, high = index->units.len; low + 1 < high; low++, high--) {
		struct unit first = index->units.at[low];

		index->units.at[low] = index->units.at[high - 1];
		index->units.at[high - 1] = first;
	}
}

static void add_listed_ranges(struct dwarf_index *index, Dwarf *dwarf)
{
	SCOPED(hashmap) by_offset = { 0 };
	Dwarf_Aranges *ranges;
	size_t count;

	if (dwarf_getaranges(dwarf, &ranges, &count) != 0)
		return;
	for (uint32_t id = 0; id < index->units.len; id++)
		hashmap_put(&by_offset, dwarf_dieoffset(&index->units.at[id].die), id);
	for (size_t i = 0; i < count; i++) {
		Dwarf_Addr start;
		Dwarf_Word size;
		Dwarf_Off offset;

		if (dwarf_getarangeinfo(dwarf_onearange(ranges, i), &start, &size, &offset) != 0 ||
		    start < index->code_start)
			continue;

		uint32_t id = hashmap_get(&by_offset, offset);

		if (id == HASHMAP_ABSENT)
			continue;
		intervals_add(&index->ranges, start, start + size, id);
		index->units.at[id].is_listed = true;
	}
}

/* Asking a unit is slow, but clang writes no .debug_aranges, and a mixed build only a part. */
struct dwarf_index *dwarf_index_new(Dwarf *dwarf, const struct dwz_file *supplement,
				    uint64_t code_start, struct notes *problems)
{
	struct dwarf_index *index = xcalloc(1, sizeof(*index));

	index->supplement = supplement;
	index->code_start = code_start;
	index->problems = problems;
	list_units(index, dwarf);
	add_listed_ranges(index, dwarf);
	for (uint32_t id = 0; id < index->units.len; id++) {
		if (!index->units.at[id].is_listed)
			intervals_add_die(&index->ranges, &index->units.at[id].die, code_start, id);
	}
	intervals_finish(&index->ranges);
	return index;
}

void dwarf_index_set_path(struct dwarf_index *index, const char *path)
{
	index->path = path;
}

void dwarf_index_free(struct dwarf_index *index)
{
	if (!index)
		return;
	vector_for_each(struct unit, unit, &index->units) {
		inlines_release(&unit->inlines);
		line_table_release(&unit->lines);
		elf_file_free(unit->split_files[0]);
		elf_file_free(unit->split_files[1]);
	}
	vector_release(&index->units);
	vector_release(&index->ranges);
	vector_release(&index->sequences);
	vector_release(&index->names);
	vector_release(&index->frames);
	hashmap_release(&index->name_by_address);
	arena_release(&index->arena);
	free(index);
}
