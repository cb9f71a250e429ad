/*
 * Gathers the symbols and source frames of a binary's sampled addresses, for a recording. While the
 * recorder runs, another thread does that through a twin, which is a second DSO for the same file,
 * because libelf does no locking and the unwinder is using the first. What the twin cannot do waits
 * for the end.
 */
#include "code/symbol/binary.h"
#include "code/symbol/shared_code.h"

/* The frames of one address, as a range of all of them. */
struct frame_range {
	uint64_t file_offset;
	size_t first, count;
};

VECTOR_TYPE(embedded_symbols, struct embedded_symbol);

struct embedding {
	struct dsos *twin_set;
	struct binary *twin; /* or NULL */
	bool needs_debug_file; /* the binary has pinned one, which the twin may not find */

	struct hashmap done; /* a set of offsets */
	struct embedded_symbols symbols;
	struct hashmap listed; /* the offsets of `symbols` */
	VECTOR(struct embedded_frame) frames;
	VECTOR(struct frame_range) ranges;
	bool lacks_frames;
	struct notes problems;
	struct interner texts; /* copies, because a mapped file may change */
};

void binary_begin_embedding(struct binary *binary)
{
	struct embedding *embedding = binary->embedding = xcalloc(1, sizeof(*embedding));
	OWNED(elf_file) *file = binary->pinned.mapped ? elf_file_open(binary->dso.path) : NULL;

	if (!file || !elf_file_is_as(binary->pinned.mapped, &file->status))
		return;
	embedding->needs_debug_file = binary->debug != NULL;
	embedding->twin_set = dsos_new();
	embedding->twin = binary_of(dsos_findnew_as(embedding->twin_set, binary->dso.ops,
						    binary->dso.path, &binary->dso.identity));
	embedding->twin->pinned = (struct pinned_files){ .mapped = take(&file), .was_tried = true };
}

void embedding_free(struct embedding *embedding)
{
	if (!embedding)
		return;
	dsos_free(embedding->twin_set);
	hashmap_release(&embedding->done);
	vector_release(&embedding->symbols);
	hashmap_release(&embedding->listed);
	vector_release(&embedding->frames);
	vector_release(&embedding->ranges);
	notes_release(&embedding->problems);
	interner_release(&embedding->texts);
	free(embedding);
}

static const char *copy_text(struct embedding *embedding, const char *text)
{
	return text ? interner_get(&embedding->texts, intern_string(&embedding->texts, text)) :
		      NULL;
}

static void add_symbol(struct embedding *embedding, struct binary *binary, uint64_t file_offset)
{
	const struct symbol *found = dso_find_symbol(&binary->dso, file_offset);

	if (!found || hashmap_get(&embedding->listed, found->file_offset) != HASHMAP_ABSENT)
		return;

	const struct shared_code *shared = dso_shared_code(&binary->dso, found);

	hashmap_put(&embedding->listed, found->file_offset, 0);
	for (size_t i = 0; i < (shared ? shared->linker_names.len : 1); i++) {
		const char *name = shared ? shared->linker_names.at[i] : found->name;

		vector_push(&embedding->symbols,
			    (struct embedded_symbol){ found->file_offset, found->size,
						      copy_text(embedding, name) });
	}
}

/* As dso_find_source() with lines, but fails without DWARF, or without a part of it. */
static bool find_whole_source(struct binary *binary, uint64_t file_offset,
			      struct source_frames *frames)
{
	uint64_t elf_vaddr;
	struct dwarf_index *index = binary_dwarf_at(binary, file_offset, &elf_vaddr);

	if (!index)
		return false;

	size_t partial_count = dwarf_index_partial_count(index);

	*frames = dso_find_source(&binary->dso, file_offset, true);
	return dwarf_index_partial_count(index) == partial_count;
}

/* Fails if debug information is there and could not be read: a part would pass for the whole. */
static bool add_frames(struct embedding *embedding, struct binary *binary, uint64_t file_offset)
{
	struct source_frames found;

	if (!find_whole_source(binary, file_offset, &found))
		return !dso_source_problem(&binary->dso);
	vector_push(&embedding->ranges,
		    (struct frame_range){ file_offset, embedding->frames.len, found.len });
	for (const struct source_frame *at = found.at; at < found.at + found.len; at++) {
		const char *text = at->function ? at->function : at->other_lines;

		vector_push(&embedding->frames,
			    (struct embedded_frame){ file_offset, copy_text(embedding, text),
						     copy_text(embedding, at->path), at->line });
	}
	return true;
}

/* Keeps nothing from a file that was overwritten meanwhile. Returns whether all are now done. */
static bool add_offsets(struct embedding *embedding, struct binary *binary,
			const uint64_t *file_offsets, size_t count)
{
	size_t symbol_count = embedding->symbols.len, range_count = embedding->ranges.len,
	       wanted = 0;
	VECTOR(uint64_t) added = { 0 };

	binary_check_files(binary);
	for (size_t i = 0; i < count; i++) {
		if (hashmap_get(&embedding->done, file_offsets[i]) != HASHMAP_ABSENT)
			continue;
		wanted++;
		add_symbol(embedding, binary, file_offsets[i]);
		if (!binary->code || add_frames(embedding, binary, file_offsets[i]))
			vector_push(&added, file_offsets[i]);
	}
	if (!binary_check_files(binary) || !binary->code) {
		embedding->ranges.len = range_count;
		added.len = 0;
	}
	for (; binary->is_overwritten && embedding->symbols.len > symbol_count;
	     embedding->symbols.len--)
		hashmap_remove(&embedding->listed, vector_last(&embedding->symbols)->file_offset);
	vector_for_each(const uint64_t, offset, &added)
		hashmap_put(&embedding->done, *offset, 0);

	bool is_all = added.len == wanted;

	vector_release(&added);
	return is_all;
}

void binary_embed_ahead(struct binary *binary, const uint64_t *file_offsets, size_t count)
{
	struct embedding *embedding = binary->embedding;
	struct binary *twin = embedding->twin;

	if (!twin || (embedding->needs_debug_file && !binary_debug_file(twin, twin->pinned.mapped)))
		return;
	add_offsets(embedding, twin, file_offsets, count);
	if (!twin->is_overwritten && twin->code && dso_problem(&twin->dso))
		notes_add_copy(&embedding->problems, "", dso_problem(&twin->dso));
}

static int compare_ranges(const void *left, const void *right)
{
	const struct frame_range *a = left, *b = right;

	return COMPARE(a->file_offset, b->file_offset);
}

static void list_frames(struct embedding *embedding, struct embedded_dso *embedded,
			struct arena *arena)
{
	embedded->frames = arena_alloc(arena,
				       (embedding->frames.len + 1) * sizeof(*embedded->frames));
	vector_sort(&embedding->ranges, compare_ranges);
	vector_for_each(const struct frame_range, range, &embedding->ranges) {
		for (size_t i = 0; i < range->count; i++)
			embedded->frames[embedded->frame_count++] =
				embedding->frames.at[range->first + i];
	}
	if (embedding->lacks_frames)
		embedded->frames[embedded->frame_count++] =
			(struct embedded_frame){ SOURCE_LEFT_OUT };
}

struct embedded_dso binary_embed(struct dso *dso, const uint64_t *file_offsets, size_t count,
				 struct arena *scratch)
{
	struct binary *binary = binary_of(dso);
	struct embedded_dso embedded = { dso->path, dso->identity };

	/* The twin does not know that other contents ran under the same identity. */
	if (binary->pinned.is_ambiguous)
		embedding_free(take(&binary->embedding));
	if (!binary->embedding)
		binary->embedding = xcalloc(1, sizeof(*binary->embedding));

	struct embedding *embedding = binary->embedding;

	if (!add_offsets(embedding, binary, file_offsets, count))
		embedding->lacks_frames = embedding->ranges.len || dso_source_problem(dso);

	const struct note *problem = dso_problem(dso);

	if (!problem && embedding->problems.len)
		problem = embedding->problems.at;
	if (problem) {
		embedded.problem = problem->text;
		embedded.hint = problem->hint;
	}
	embedded.identity.modified_ns = binary_pinned_time_ns(binary);
	embedded.symbols = embedding->symbols.at;
	embedded.symbol_count = embedding->symbols.len;
	list_frames(embedding, &embedded, scratch);
	return embedded;
}
