/* Sorts symbols, picks the best name of each function, and finds one by offset. */
#include "code/symbol/symtab.h"

#include "base/str.h"
#include "code/elf/demangle.h"

#define NO_ENTRY UINT32_MAX

struct symtab_entry {
	struct symbol symbol;
	const char *readable_name;
	uint32_t enclosing; /* an earlier entry that holds this one's start, or NO_ENTRY */
	uint8_t binding;
	bool is_label;
};

static void add_entry(struct symtab *symtab, struct symbol symbol, enum symbol_binding binding,
		      bool is_label)
{
	symbol.size = MIN(symbol.size, UINT64_MAX - symbol.file_offset);
	vector_push(&symtab->entries,
		    (struct symtab_entry){ symbol, .binding = binding, .is_label = is_label });
}

void symtab_add(struct symtab *symtab, struct symbol symbol, enum symbol_binding binding)
{
	add_entry(symtab, symbol, binding, false);
}

void symtab_add_label(struct symtab *symtab, struct symbol symbol, enum symbol_binding binding)
{
	add_entry(symtab, symbol, binding, true);
}

static bool symbol_holds(const struct symbol *symbol, uint64_t file_offset)
{
	return file_offset - symbol->file_offset < symbol->size;
}

/* More leading underscores mark a more private name, but __vdso_ names are the public ones. */
static size_t privacy(const char *name)
{
	return str_after(name, "__vdso_") ? 0 : strspn(name, "_");
}

/* Positive if `a` is the better name: malloc over __libc_malloc, and free over cfree. */
static int compare_aliases(const struct symtab_entry *a, const struct symtab_entry *b)
{
	const char *a_name = a->symbol.name, *b_name = b->symbol.name;

	if (!a_name || !b_name)
		return COMPARE(a_name != NULL, b_name != NULL);

	const int criteria[] = {
		COMPARE(!a->is_label, !b->is_label),
		COMPARE(a->binding != SYMBOL_LOCAL, b->binding != SYMBOL_LOCAL),
		COMPARE(privacy(b_name), privacy(a_name)),
		COMPARE(a->binding != SYMBOL_WEAK, b->binding != SYMBOL_WEAK),
		COMPARE(strcspn(b_name, "@"), strcspn(a_name, "@")),
	};

	for (size_t i = 0; i < ARRAY_SIZE(criteria); i++) {
		if (criteria[i])
			return criteria[i];
	}
	return strcmp(b_name, a_name);
}

/* A radix sort, which on a large C++ program takes a fraction of the time of qsort(). */
static void sort_by_offset(struct symtab *symtab)
{
	struct symtab_entry *from = symtab->entries.at;
	size_t len = symtab->entries.len;
	uint64_t varying_bits = 0;
	bool sorted = true;

	for (size_t i = 1; i < len; i++) {
		varying_bits |= from[i].symbol.file_offset ^ from[0].symbol.file_offset;
		sorted &= from[i - 1].symbol.file_offset <= from[i].symbol.file_offset;
	}
	if (sorted)
		return;

	struct symtab_entry *to = xreallocarray(NULL, len, sizeof(*to));

	for (unsigned shift = 0; shift < 64 && varying_bits >> shift; shift += 8) {
		size_t starts[256 + 1] = { 0 };
		struct symtab_entry *emptied = from;

		for (size_t i = 0; i < len; i++)
			starts[(uint8_t)(from[i].symbol.file_offset >> shift) + 1]++;
		for (size_t digit = 1; digit < ARRAY_SIZE(starts); digit++)
			starts[digit] += starts[digit - 1];
		for (size_t i = 0; i < len; i++)
			to[starts[(uint8_t)(from[i].symbol.file_offset >> shift)]++] = from[i];
		from = to;
		to = emptied;
	}
	free(to);
	symtab->entries.at = from;
	symtab->entries.cap = len;
}

static void add_alias(struct symtab *symtab, const struct symtab_entry *first,
		      const struct symtab_entry *other)
{
	if (!symtab->aliases.len ||
	    vector_last(&symtab->aliases)->symbol.file_offset != first->symbol.file_offset)
		vector_push(&symtab->aliases, *first);
	vector_push(&symtab->aliases, *other);
}

static void merge_aliases(struct symtab *symtab)
{
	struct symtab_entry *entries = symtab->entries.at;
	size_t kept = 0;

	vector_for_each(struct symtab_entry, entry, &symtab->entries) {
		if (!kept || entries[kept - 1].symbol.file_offset != entry->symbol.file_offset) {
			entries[kept++] = *entry;
			continue;
		}

		struct symtab_entry *best = &entries[kept - 1];
		uint64_t longest = MAX(best->symbol.size, entry->symbol.size);
		bool both_functions = !best->is_label && !entry->is_label;

		if (both_functions && best->symbol.name && entry->symbol.name)
			add_alias(symtab, best, entry);
		if (compare_aliases(entry, best) > 0)
			*best = *entry;
		if (both_functions)
			best->symbol.size = longest;
	}
	symtab->entries.len = kept;
}

/* The first entry that holds `file_offset`, among entry `index` and those that enclose it. */
static uint32_t find_enclosing(const struct symtab *symtab, uint32_t index, uint64_t file_offset)
{
	while (index != NO_ENTRY && !symbol_holds(&symtab->entries.at[index].symbol, file_offset))
		index = symtab->entries.at[index].enclosing;
	return index;
}

static void resolve_extents(struct symtab *symtab)
{
	struct symtab_entry *entries = symtab->entries.at;
	uint32_t kept = 0;

	for (size_t i = 0; i < symtab->entries.len; i++) {
		struct symtab_entry entry = entries[i];
		struct symbol *symbol = &entry.symbol;

		entry.enclosing = find_enclosing(symtab, kept ? kept - 1 : NO_ENTRY,
						 symbol->file_offset);
		if (entry.is_label && i + 1 < symtab->entries.len)
			symbol->size = MIN(symbol->size,
					   entries[i + 1].symbol.file_offset - symbol->file_offset);
		if (symbol->name && symbol->size &&
		    (!entry.is_label || entry.enclosing == NO_ENTRY))
			entries[kept++] = entry;
	}
	symtab->entries.len = kept;
}

void symtab_finish(struct symtab *symtab)
{
	sort_by_offset(symtab);
	merge_aliases(symtab);
	resolve_extents(symtab);
}

/* How many of those entries start at or before `file_offset`. */
static size_t count_up_to(const struct symtab_entry *entries, size_t len, uint64_t file_offset)
{
	size_t low = 0, high = len;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (entries[middle].symbol.file_offset > file_offset)
			high = middle;
		else
			low = middle + 1;
	}
	return low;
}

const struct symbol *symtab_find(const struct symtab *symtab, uint64_t file_offset)
{
	size_t count = count_up_to(symtab->entries.at, symtab->entries.len, file_offset);
	uint32_t index = find_enclosing(symtab, count ? count - 1 : NO_ENTRY, file_offset);

	return index == NO_ENTRY ? NULL : &symtab->entries.at[index].symbol;
}

const struct symbol *symtab_at(const struct symtab *symtab, size_t index)
{
	return &symtab->entries.at[index].symbol;
}

static int best_first(const void *left, const void *right)
{
	return compare_aliases(right, left);
}

void symtab_list_aliases(const struct symtab *symtab, const struct symbol *symbol,
			 struct symbol_aliases *aliases)
{
	struct symtab_entry *entries = symtab->aliases.at;
	size_t end = count_up_to(entries, symtab->aliases.len, symbol->file_offset), start = end;

	while (start && entries[start - 1].symbol.file_offset == symbol->file_offset)
		start--;
	if (start < end)
		qsort(entries + start, end - start, sizeof(*entries), best_first);
	for (size_t i = start; i < end; i++) {
		if (entries[i].symbol.size == symbol->size)
			vector_push(aliases, (struct symbol_alias){ entries[i].symbol.name,
								    entries[i].binding });
	}
	if (!aliases->len)
		vector_push(aliases,
			    (struct symbol_alias){
				    symbol->name,
				    CONTAINER_OF(symbol, struct symtab_entry, symbol)->binding });
}

const char *symtab_readable_name(struct symtab *symtab, const struct symbol *symbol)
{
	struct symtab_entry *entry = CONTAINER_OF(symbol, struct symtab_entry, symbol);

	if (!entry->readable_name)
		entry->readable_name = demangle(symbol->name, &symtab->readable_names);
	if (entry->readable_name == symbol->name)
		entry->readable_name = arena_strdup(&symtab->readable_names, symbol->name);
	return entry->readable_name;
}

bool symtab_has_readable_name(const struct symbol *symbol)
{
	return CONTAINER_OF(symbol, struct symtab_entry, symbol)->readable_name != NULL;
}

void symtab_release(struct symtab *symtab)
{
	vector_release(&symtab->entries);
	vector_release(&symtab->aliases);
	arena_release(&symtab->readable_names);
}
