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
	struct dsos *twin_set;
	struct dso *twin; /* or NULL */
	bool needs_debug_file; /* the module holds one, which the twin may not find */

	struct hashmap done; /* a set of offsets */
	struct saved_symbols symbols;
	struct hashmap listed; /* the offsets of `symbols` */
	VECTOR(struct saved_frame) frames;
	VECTOR(struct frame_range) ranges;
	bool lacks_frames;
	struct notes problems;
	struct interner texts; /* copies, because a mapped file may change */
};

void dso_begin_saving(struct dso *dso)
{
	struct saving *saving = dso->saving = xcalloc(1, sizeof(*saving));
	OWNED(elf_file) *file = dso->hold.mapped ? elf_file_open(dso->path) : NULL;

	if (!file || !elf_file_is_as(dso->hold.mapped, &file->status))
		return;
	saving->needs_debug_file = dso->debug != NULL;
	saving->twin_set = dsos_new();
	saving->twin = dsos_findnew(saving->twin_set, dso->path, &dso->identity, false);
	saving->twin->hold = (struct pinned_file){ .mapped = take(&file), .was_tried = true };
}

void saving_free(struct saving *saving)
{
	if (!saving)
		return;
	dsos_free(saving->twin_set);
	hashmap_release(&saving->done);
	vector_release(&saving->symbols);
	hashmap_release(&saving->listed);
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

static void add_symbol(struct saving *saving, struct dso *dso, uint64_t file_offset)
{
	const struct symbol *found = dso_find_symbol(dso, file_offset);

	if (!found || hashmap_get(&saving->listed, found->file_offset) != HASHMAP_ABSENT)
		return;

	const struct shared_code *shared = dso_shared_code(dso, found);

	hashmap_put(&saving->listed, found->file_offset, 0);
	for (size_t i = 0; i < (shared ? shared->linker_names.len : 1); i++) {
		const char *name = shared ? shared->linker_names.at[i] : found->name;

		vector_push(&saving->symbols,
			    (struct saved_symbol){ found->file_offset, found->size,
						   copy_text(saving, name) });
	}
}

/* Fails if debug information is there and could not be read: a part would pass for the whole. */
static bool add_frames(struct saving *saving, struct dso *dso, uint64_t file_offset)
{
	struct source_frames found;

	if (!dso_find_whole_source(dso, file_offset, &found))
		return !dso_source_problem(dso);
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
static bool add_offsets(struct saving *saving, struct dso *dso, const uint64_t *file_offsets,
			size_t count)
{
	size_t symbol_count = saving->symbols.len, range_count = saving->ranges.len, wanted = 0;
	VECTOR(uint64_t) added = { 0 };

	dso_check_files(dso);
	for (size_t i = 0; i < count; i++) {
		if (hashmap_get(&saving->done, file_offsets[i]) != HASHMAP_ABSENT)
			continue;
		wanted++;
		add_symbol(saving, dso, file_offsets[i]);
		if (!dso->code || add_frames(saving, dso, file_offsets[i]))
			vector_push(&added, file_offsets[i]);
	}
	if (!dso_check_files(dso) || !dso->code) {
		saving->ranges.len = range_count;
		added.len = 0;
	}
	for (; dso->is_overwritten && saving->symbols.len > symbol_count; saving->symbols.len--)
		hashmap_remove(&saving->listed, vector_last(&saving->symbols)->file_offset);
	vector_for_each(const uint64_t, offset, &added)
		hashmap_put(&saving->done, *offset, 0);

	bool is_all = added.len == wanted;

	vector_release(&added);
	return is_all;
}

void dso_save_ahead(struct dso *dso, const uint64_t *file_offsets, size_t count)
{
	struct saving *saving = dso->saving;
	struct dso *twin = saving->twin;

	if (!twin || (saving->needs_debug_file && !dso_debug_file(twin, twin->hold.mapped)))
		return;
	add_offsets(saving, twin, file_offsets, count);
	if (!twin->is_overwritten && twin->code && dso_problem(twin))
		notes_add_copy(&saving->problems, "", dso_problem(twin));
}

static int compare_ranges(const void *left, const void *right)
{
	const struct frame_range *a = left, *b = right;

	return COMPARE(a->file_offset, b->file_offset);
}

static void list_frames(struct saving *saving, struct saved_dso *saved, struct arena *arena)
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

struct saved_dso dso_save_file(struct dso *dso, const uint64_t *file_offsets, size_t count,
			       struct arena *scratch)
{
	struct saved_dso saved = { dso->path, dso->identity };

	/* The twin does not know that other contents ran under the same identity. */
	if (dso->hold.is_ambiguous)
		saving_free(take(&dso->saving));
	if (!dso->saving)
		dso->saving = xcalloc(1, sizeof(*dso->saving));

	struct saving *saving = dso->saving;

	if (!add_offsets(saving, dso, file_offsets, count))
		saving->lacks_frames = saving->ranges.len || dso_source_problem(dso);

	const struct note *problem = dso_problem(dso);

	if (!problem && saving->problems.len)
		problem = saving->problems.at;
	if (problem) {
		saved.problem = problem->text;
		saved.hint = problem->hint;
	}
	saved.identity.modified_ns = dso_pinned_time_ns(dso);
	saved.symbols = saving->symbols.at;
	saved.symbol_count = saving->symbols.len;
	list_frames(saving, &saved, scratch);
	return saved;
}
