/* Labels the code that folded functions share, and lists its source lines. */
#include "code/symbol/shared_code.h"

#include <inttypes.h>

#include "base/str.h"
#include "code/elf/demangle.h"
#include "code/symbol/binary.h"
#include "code/symbol/folding.h"

/* A label is repeated in every stack that passes through it. */
#define MOST_LISTED 8
#define SEPARATOR " | "

struct sharing {
	struct shared_code code; /* with a single name if all its functions have the same */
	size_t function_count;
};

struct shared_codes {
	struct folding folding;
	struct hashmap by_offset;
	VECTOR(struct sharing *) all; /* NULL for code that is not shared */
	bool has_abridged_label;
	struct source_frame found;
	struct interner texts;
	struct arena arena;
};

static void add_rest(struct strbuf *text, size_t count)
{
	if (count > MOST_LISTED)
		strbuf_printf(text, SEPARATOR "%zu more", count - MOST_LISTED);
}

static const char *make_label(const struct strings *names, struct arena *arena)
{
	SCOPED(strbuf) label = { 0 };

	for (size_t i = 0; i < MIN(names->len, MOST_LISTED); i++)
		strbuf_add_item(&label, SEPARATOR, names->at[i]);
	add_rest(&label, names->len);
	return arena_printf(arena, "%s" SHARED_CODE_MARK, strbuf_text(&label));
}

static int compare_names(const void *left, const void *right)
{
	return strverscmp(*(const char *const *)left, *(const char *const *)right);
}

/* Sorted, so that the label is the same from a file and from embedded symbols. */
static struct sharing *describe(struct strings *functions, struct arena *arena)
{
	struct sharing *sharing = arena_alloc(arena, sizeof(*sharing));
	struct shared_code *code = &sharing->code;

	sharing->function_count = functions->len;
	vector_sort(functions, compare_names);
	vector_for_each(const char *, name, functions) {
		if (name > functions->at && str_equal(name[-1], *name))
			continue;
		vector_push(&code->linker_names, *name);
		vector_push(&code->names, demangle(*name, arena));
	}
	code->label = make_label(&code->names, arena);
	code->is_abridged = code->names.len > MOST_LISTED;
	return sharing;
}

static const struct sharing *find_sharing(struct dso *dso, const struct symbol *symbol)
{
	/* Stubs and placeholders are in tables of their own. */
	if (!dso_is_file(dso) || !symbol ||
	    symtab_find(&dso->symtab, symbol->file_offset) != symbol)
		return NULL;

	struct binary *binary = binary_of(dso);

	if (!binary->shared)
		binary->shared = xcalloc(1, sizeof(*binary->shared));

	struct shared_codes *codes = binary->shared;
	uint32_t id = hashmap_intern(&codes->by_offset, symbol->file_offset, codes->all.len);

	if (id == codes->all.len) {
		SCOPED(strings) functions = { 0 };

		folding_list(&codes->folding, binary, symbol, &functions);
		vector_push(&codes->all,
			    functions.len ? describe(&functions, &codes->arena) : NULL);
		codes->has_abridged_label |= functions.len > MOST_LISTED;
	}
	return codes->all.at[id];
}

const struct shared_code *dso_shared_code(struct dso *dso, const struct symbol *symbol)
{
	const struct sharing *sharing = find_sharing(dso, symbol);

	return sharing && sharing->code.names.len > 1 ? &sharing->code : NULL;
}

bool dso_has_abridged_label(const struct dso *dso)
{
	const struct shared_codes *codes = dso_is_file(dso) ? binary_of(dso)->shared : NULL;

	return codes && codes->has_abridged_label;
}

/* The lines that differ from the first, or NULL. A compiler that folds keeps those of only one. */
static const char *join_other_lines(struct shared_codes *codes, const struct source_lines *lines,
				    bool lacks_some)
{
	struct interner seen = { 0 };
	SCOPED(strbuf) text = { 0 };

	vector_for_each(const struct source_frame, line, lines) {
		if (!line->path || !line->line)
			continue;

		OWNED_MEMORY char *srcline = xasprintf("%s:%" PRIu32, line->path, line->line);
		size_t known = seen.items.len;

		if (intern_string(&seen, srcline) == known && known && known < MOST_LISTED)
			strbuf_add_item(&text, SEPARATOR, str_basename(srcline));
	}
	add_rest(&text, seen.items.len);
	if (lacks_some)
		strbuf_add_item(&text, SEPARATOR, "other lines");
	interner_release(&seen);
	return text.len ? interner_get(&codes->texts, intern_string(&codes->texts, text.at)) : NULL;
}

const struct source_frame *dso_find_shared_line(struct dso *dso, uint64_t file_offset)
{
	struct binary *binary = binary_of(dso);
	uint64_t elf_vaddr;
	struct dwarf_index *index = binary_dwarf_at(binary, file_offset, &elf_vaddr);
	const struct sharing *sharing =
		index ? find_sharing(dso, dso_find_symbol(dso, file_offset)) : NULL;
	struct source_lines lines = { 0 };

	if (!sharing)
		return NULL;

	struct source_frame *found = &binary->shared->found;

	dwarf_index_scan_lines(index);
	dwarf_index_list_lines(index, elf_vaddr, &lines);
	*found = lines.len ? lines.at[0] : (struct source_frame){ 0 };
	if (found->path && found->line)
		found->other_lines = join_other_lines(binary->shared, &lines,
						      lines.len < sharing->function_count);
	vector_release(&lines);
	/* Copies of one static function, from a header, are that function. */
	return sharing->code.names.len > 1 || found->other_lines ? found : NULL;
}

void shared_codes_free(struct shared_codes *codes)
{
	if (!codes)
		return;
	vector_for_each(struct sharing *, sharing, &codes->all) {
		if (!*sharing)
			continue;
		strings_release(&(*sharing)->code.linker_names);
		strings_release(&(*sharing)->code.names);
	}
	vector_release(&codes->all);
	folding_release(&codes->folding);
	hashmap_release(&codes->by_offset);
	interner_release(&codes->texts);
	arena_release(&codes->arena);
	free(codes);
}
