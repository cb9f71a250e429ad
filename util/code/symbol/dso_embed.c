/*
 * Gathers the names and source frames of a binary's sampled addresses, for a recording. While the
 * recorder runs, another thread does that through a twin of the module, because libelf does no
 * locking and the unwinder is using the module itself. What the twin cannot do waits for the end.
 */
#include "code/symbol/dso_private.h"
#include "code/symbol/shared_code.h"

/* The frames of one address, as a range of all of them. */
struct frame_range {
	uint64_t file_offset;
	size_t first, count;
};

VECTOR_TYPE(saved_symbols, struct saved_symbol);

struct saving {
	struct modules *twin_set;
	struct module *twin; /* or NULL */
	bool needs_debug_file; /* the module holds one, which the twin may not find */

	struct map done; /* a set of offsets */
	struct saved_symbols symbols;
	struct map listed; /* the offsets of `symbols` */
	VECTOR(struct saved_frame) frames;
	VECTOR(struct frame_range) ranges;
	bool lacks_frames;
	struct notes problems;
	struct interner texts; /* copies, because a mapped file may change */
};

void module_begin_saving(struct module *module)
{
	struct saving *saving = module->saving = xcalloc(1, sizeof(*saving));
	OWNED(elf_file) *file = module->hold.mapped ? elf_file_open(module->path) : NULL;

	if (!file || !elf_file_is_as(module->hold.mapped, &file->status))
		return;
	saving->needs_debug_file = module->debug != NULL;
	saving->twin_set = modules_new();
	saving->twin = modules_intern(saving->twin_set, module->path, &module->identity, false);
	saving->twin->hold = (struct hold){ .mapped = take(&file), .was_tried = true };
}

void saving_free(struct saving *saving)
{
	if (!saving)
		return;
	modules_free(saving->twin_set);
	map_release(&saving->done);
	vector_release(&saving->symbols);
	map_release(&saving->listed);
	vector_release(&saving->frames);
	vector_release(&saving->ranges);
	notes_release(&saving->problems);
	interner_release(&saving->texts);
	free(saving);
}

static const char *copy_text(struct saving *saving, const char *text)
{
	return text ? interner_get(&saving->texts, intern_string(&saving->texts, text)) : NULL;
}

static void add_symbol(struct saving *saving, struct module *module, uint64_t file_offset)
{
	const struct symbol *found = module_find_symbol(module, file_offset);

	if (!found || map_get(&saving->listed, found->file_offset) != MAP_ABSENT)
		return;

	const struct shared_code *shared = module_shared_code(module, found);

	map_put(&saving->listed, found->file_offset, 0);
	for (size_t i = 0; i < (shared ? shared->linker_names.len : 1); i++) {
		const char *name = shared ? shared->linker_names.at[i] : found->name;

		vector_push(&saving->symbols,
			    (struct saved_symbol){ found->file_offset, found->size,
						   copy_text(saving, name) });
	}
}

/* Fails if debug information is there and could not be read: a part would pass for the whole. */
static bool add_frames(struct saving *saving, struct module *module, uint64_t file_offset)
{
	struct source_frames found;

	if (!module_find_whole_source(module, file_offset, &found))
		return !module_source_problem(module);
	vector_push(&saving->ranges,
		    (struct frame_range){ file_offset, saving->frames.len, found.len });
	for (const struct source_frame *at = found.at; at < found.at + found.len; at++) {
		const char *text = at->function ? at->function : at->other_lines;

		vector_push(&saving->frames,
			    (struct saved_frame){ file_offset, copy_text(saving, text),
						  copy_text(saving, at->path), at->line });
	}
	return true;
}

/* Keeps nothing from a file that was overwritten meanwhile. Returns whether all are now done. */
static bool add_offsets(struct saving *saving, struct module *module, const uint64_t *file_offsets,
			size_t count)
{
	size_t symbol_count = saving->symbols.len, range_count = saving->ranges.len, wanted = 0;
	VECTOR(uint64_t) added = { 0 };

	module_check_files(module);
	for (size_t i = 0; i < count; i++) {
		if (map_get(&saving->done, file_offsets[i]) != MAP_ABSENT)
			continue;
		wanted++;
		add_symbol(saving, module, file_offsets[i]);
		if (!module->code || add_frames(saving, module, file_offsets[i]))
			vector_push(&added, file_offsets[i]);
	}
	if (!module_check_files(module) || !module->code) {
		saving->ranges.len = range_count;
		added.len = 0;
	}
	for (; module->is_overwritten && saving->symbols.len > symbol_count; saving->symbols.len--)
		map_remove(&saving->listed, vector_last(&saving->symbols)->file_offset);
	vector_for_each(const uint64_t, offset, &added)
		map_put(&saving->done, *offset, 0);

	bool is_all = added.len == wanted;

	vector_release(&added);
	return is_all;
}

void module_save_ahead(struct module *module, const uint64_t *file_offsets, size_t count)
{
	struct saving *saving = module->saving;
	struct module *twin = saving->twin;

	if (!twin || (saving->needs_debug_file && !module_debug_file(twin, twin->hold.mapped)))
		return;
	add_offsets(saving, twin, file_offsets, count);
	if (!twin->is_overwritten && twin->code && module_problem(twin))
		notes_add_copy(&saving->problems, "", module_problem(twin));
}

static int compare_ranges(const void *left, const void *right)
{
	const struct frame_range *a = left, *b = right;

	return COMPARE(a->file_offset, b->file_offset);
}

static void list_frames(struct saving *saving, struct saved_module *saved, struct arena *arena)
{
	saved->frames = arena_alloc(arena, (saving->frames.len + 1) * sizeof(*saved->frames));
	vector_sort(&saving->ranges, compare_ranges);
	vector_for_each(const struct frame_range, range, &saving->ranges) {
		for (size_t i = 0; i < range->count; i++)
			saved->frames[saved->frame_count++] = saving->frames.at[range->first + i];
	}
	if (saving->lacks_frames)
		saved->frames[saved->frame_count++] = (struct saved_frame){ SOURCE_LEFT_OUT };
}

struct saved_module module_save_file(struct module *module, const uint64_t *file_offsets,
				     size_t count, struct arena *scratch)
{
	struct saved_module saved = { module->path, module->identity };

	/* The twin does not know that other contents ran under the same identity. */
	if (module->hold.is_ambiguous)
		saving_free(take(&module->saving));
	if (!module->saving)
		module->saving = xcalloc(1, sizeof(*module->saving));

	struct saving *saving = module->saving;

	if (!add_offsets(saving, module, file_offsets, count))
		saving->lacks_frames = saving->ranges.len || module_source_problem(module);

	const struct note *problem = module_problem(module);

	if (!problem && saving->problems.len)
		problem = saving->problems.at;
	if (problem) {
		saved.problem = problem->text;
		saved.hint = problem->hint;
	}
	saved.identity.modified_ns = module_held_time_ns(module);
	saved.symbols = saving->symbols.at;
	saved.symbol_count = saving->symbols.len;
	list_frames(saving, &saved, scratch);
	return saved;
}
