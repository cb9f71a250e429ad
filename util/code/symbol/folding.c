/* Decides which of the names at one address of a binary are functions of their own. */
#include "code/symbol/folding.h"

#include <ctype.h>
#include <endian.h>

#include "base/str.h"
#include "code/elf/demangle.h"
#include "code/symbol/binary.h"
#include "code/symbol/elf_symbols.h"

/* Every unit that uses a template claims its code, and reading them all would take long. */
#define MOST_UNITS_OF_WEAK_SYMBOL 16
/* endbr64 and a jump of 32 bits. */
#define LONGEST_JUMP 9

/* The names at one address that differ only in their decoration: malloc and __libc_malloc. */
struct candidate {
	const char *name; /* the best */
	unsigned local_count; /* of the local symbols with that name */
	bool is_local, has_unversioned_name, has_strong_name, has_users_name;
	bool is_exported, is_function;
};

struct candidates {
	VECTOR(struct candidate) all; /* the best first, by the id of the stem */
	struct interner stems;
	struct arena arena;
};

static void candidates_release(struct candidates *candidates)
{
	vector_release(&candidates->all);
	interner_release(&candidates->stems);
	arena_release(&candidates->arena);
}

static bool comment_has(const struct elf_file *file, const char *text)
{
	struct cursor comment = file ? elf_file_contents(file, ".comment") : (struct cursor){ 0 };

	return comment.left && memmem(comment.at, comment.left, text, strlen(text));
}

static void identify_linker(struct folding *folding, const struct binary *binary)
{
	static const char *const folding_tools[] = { "LLD ", "mold ", "Wild ", "rustc " };

	folding->is_gold = elf_file_section(binary->code, ".note.gnu.gold-version") != NULL;
	folding->may_fold_globals = folding->is_gold;
	for (size_t i = 0; i < ARRAY_SIZE(folding_tools); i++)
		folding->may_fold_globals |= comment_has(binary->code, folding_tools[i]) ||
					     comment_has(binary->debug, folding_tools[i]);
	folding->knows_linker = true;
}

/* Without a version, a compiler's suffix such as .localalias, or the prefixes of glibc. */
static const char *stem_of(const char *name, struct arena *arena)
{
	static const char *const prefixes[] = { "_", "GI_", "libc_" };

	if (is_mangled(name)) {
		const char *readable = demangle(name, arena), *clone = strstr(readable, " [clone ");

		return clone ? arena_strndup(arena, readable, clone - readable) : readable;
	}
	for (size_t i = 0; i < ARRAY_SIZE(prefixes); i++) {
		for (const char *rest; (rest = str_after(name, prefixes[i])); i = 0)
			name = rest;
	}
	return arena_strndup(arena, name, strcspn(name, "@."));
}

/* Allocators define the global operators new and delete as aliases of their own functions. */
static bool is_allocation_operator(const char *name)
{
	return str_after(name, "_Znw") || str_after(name, "_Zna") || str_after(name, "_Zdl") ||
	       str_after(name, "_Zda");
}

static bool is_reserved(const char *name)
{
	return str_after(name, "__") || str_after(name, "_IO_") || is_allocation_operator(name);
}

static void add_candidate(struct candidates *candidates, const struct symbol_alias *alias)
{
	const char *name = alias->name;
	uint32_t id = intern_string(&candidates->stems, stem_of(name, &candidates->arena));
	/* A static function that -flto has made global was free to be folded all the same. */
	bool is_local = alias->binding == SYMBOL_LOCAL || strstr(name, ".lto_priv");

	if (id == candidates->all.len)
		vector_push(&candidates->all, (struct candidate){ name, .is_local = is_local });

	struct candidate *candidate = &candidates->all.at[id];

	candidate->local_count += is_local && str_equal(candidate->name, name);
	candidate->has_unversioned_name |= !strchr(name, '@');
	candidate->has_strong_name |= alias->binding != SYMBOL_WEAK && !strchr(name, '@');
	candidate->is_exported |= alias->binding != SYMBOL_HIDDEN;
	candidate->has_users_name |= !is_reserved(name);
	candidate->is_function |= is_mangled(name) && !is_reserved(name);
}

static uint32_t find_candidate(struct candidates *candidates, const char *name)
{
	const char *stem = stem_of(name, &candidates->arena);

	return interner_find(&candidates->stems, stem, strlen(stem));
}

/* Returns whether a name that DWARF does not define is thereby shown to be an alias. */
static bool classify_by_dwarf(struct folding *folding, struct binary *binary, uint64_t file_offset,
			      struct candidates *candidates)
{
	uint64_t elf_vaddr;
	struct dwarf_index *index = binary_dwarf_at(binary, file_offset, &elf_vaddr);
	struct dwarf_functions defined = { 0 };

	if (!index)
		return false;
	if (folding->may_fold_globals)
		dwarf_index_scan_lines(index);

	bool is_whole = dwarf_index_list_defined(index, elf_vaddr, &defined);

	vector_for_each(const struct dwarf_function, function, &defined) {
		if (function->linkage_name && is_mangled(function->linkage_name))
			continue;

		uint32_t id = function->linkage_name ?
				      find_candidate(candidates, function->linkage_name) :
				      HASHMAP_ABSENT;

		if (id == HASHMAP_ABSENT && function->name)
			id = find_candidate(candidates, function->name);
		if (id != HASHMAP_ABSENT && candidates->all.at[id].has_unversioned_name)
			candidates->all.at[id].is_function = true;
	}
	vector_release(&defined);
	if (!is_whole || !folding->may_fold_globals)
		return is_whole;
	/* A linker also folds the functions of files that were compiled without -g. */
	if (!folding->source_count)
		folding->source_count = elf_symbols_count_sources(binary->code);
	if (!folding->source_count && binary->debug)
		folding->source_count = elf_symbols_count_sources(binary->debug);
	return folding->source_count <= dwarf_index_unit_count(index);
}

/* As open64 is to open, and the resolver strlen_ifunc to strlen. */
static bool is_variant(struct candidates *candidates, const char *name)
{
	static const char *const suffixes[] = { "64", "_ifunc" };

	for (size_t i = 0; i < ARRAY_SIZE(suffixes); i++) {
		if (!str_ends_with(name, suffixes[i]))
			continue;

		OWNED_MEMORY char *plain = xstrndup(name, strlen(name) - strlen(suffixes[i]));

		return find_candidate(candidates, plain) != HASHMAP_ABSENT;
	}
	return false;
}

/*
 * Weak, versioned and reserved names are how libraries spell an alias. So is a second global name,
 * unless the linker folds, or all the names are hidden, as -flto leaves those that it folds.
 */
static void classify_by_names(const struct folding *folding, struct candidates *candidates)
{
	bool has_global = false, has_exported = false;

	vector_for_each(const struct candidate, candidate, &candidates->all) {
		has_global |= candidate->is_function && !candidate->is_local;
		has_exported |= candidate->is_exported;
	}
	vector_for_each(struct candidate, candidate, &candidates->all) {
		if (!candidate->has_strong_name || !candidate->has_users_name ||
		    is_variant(candidates, candidate->name) ||
		    (has_global && has_exported && !candidate->is_local &&
		     !folding->may_fold_globals))
			continue;
		candidate->is_function = true;
		has_global |= !candidate->is_local;
	}
}

static void classify(struct folding *folding, struct binary *binary, uint64_t file_offset,
		     struct candidates *candidates)
{
	bool is_decided = true;

	vector_for_each(const struct candidate, candidate, &candidates->all)
		is_decided &= candidate->is_function;
	if (candidates->all.len == 1)
		candidates->all.at->is_function = true;
	else if (!is_decided && !classify_by_dwarf(folding, binary, file_offset, candidates))
		classify_by_names(folding, candidates);
}

static bool is_in_identifier(char c)
{
	return isalnum((unsigned char)c) || c == '_';
}

/* gcc gives a static function of C++ no linkage name, so only its bare name can be compared. */
static bool is_part_of_a_stem(const struct candidates *candidates, const char *name)
{
	size_t length = strcspn(name, "<");

	for (uint32_t id = 0; id < candidates->all.len; id++) {
		const char *stem = interner_get(&candidates->stems, id);

		for (const char *at = stem; is_mangled(candidates->all.at[id].name) && *at; at++) {
			if (strncmp(at, name, length) == 0 && !is_in_identifier(at[length]) &&
			    (at == stem || !is_in_identifier(at[-1])))
				return true;
		}
	}
	return false;
}

static void add_dropped_symbols(struct binary *binary, uint64_t file_offset, bool is_weak,
				struct candidates *candidates)
{
	uint64_t elf_vaddr;
	struct dwarf_index *index = binary_dwarf_at(binary, file_offset, &elf_vaddr);
	struct dwarf_functions owners = { 0 };

	if (index)
		dwarf_index_list_owners(index, elf_vaddr,
					is_weak ? MOST_UNITS_OF_WEAK_SYMBOL : SIZE_MAX, &owners);
	for (size_t i = 0; owners.len > 1 && i < owners.len; i++) {
		const struct dwarf_function *owner = &owners.at[i];
		const char *name = owner->linkage_name ? owner->linkage_name : owner->name;

		if (!name || find_candidate(candidates, name) != HASHMAP_ABSENT ||
		    (!owner->linkage_name && is_part_of_a_stem(candidates, name)))
			continue;
		add_candidate(candidates, &(struct symbol_alias){ name, SYMBOL_LOCAL });
		vector_last(&candidates->all)->is_function = true;
	}
	vector_release(&owners);
}

/* The file offset to which a function jumps, if that is all that it does; or else 0. */
static uint64_t jump_target(struct cursor image, uint16_t machine, const struct symbol *symbol)
{
	static const uint8_t endbr64[] = { 0xf3, 0x0f, 0x1e, 0xfa };
	const uint32_t bti_c = 0xd503245f;
	uint64_t end = symbol->file_offset + symbol->size;

	cursor_bytes(&image, symbol->file_offset);

	struct cursor c = cursor_split(&image, symbol->size);

	if (machine == EM_AARCH64 && (c.left == 4 || (c.left == 8 && cursor_u32(&c) == bti_c))) {
		uint32_t word = cursor_u32(&c);

		return word >> 26 == 5 ? end - 4 + (uint64_t)((int32_t)(word << 6) / 16) : 0;
	}
	if (machine != EM_X86_64)
		return 0;
	if (c.left > sizeof(endbr64) && memcmp(c.at, endbr64, sizeof(endbr64)) == 0)
		cursor_bytes(&c, sizeof(endbr64));

	uint8_t opcode = cursor_u8(&c);

	if (opcode == 0xeb && c.left == 1)
		return end + (uint64_t)(int8_t)cursor_u8(&c);
	return opcode == 0xe9 && c.left == 4 ? end + (uint64_t)(int32_t)cursor_u32(&c) : 0;
}

static void list_jumps(struct folding *folding, const struct binary *binary)
{
	size_t size = 0;
	const char *bytes = elf_rawfile(binary->code->elf, &size);
	struct cursor image = cursor_over(bytes, size, BYTE_ORDER != LITTLE_ENDIAN);
	GElf_Ehdr header = { 0 };

	gelf_getehdr(binary->code->elf, &header);
	for (uint32_t id = 0; id < binary->dso.symtab.entries.len; id++) {
		const struct symbol *symbol = symtab_at(&binary->dso.symtab, id);
		uint64_t target = symbol->size <= LONGEST_JUMP ?
					  jump_target(image, header.e_machine, symbol) :
					  0;

		if (target)
			intervals_add(&folding->jumps, target, target + 1, id);
	}
	intervals_finish(&folding->jumps);
}

/* Where a folded function needs an address of its own, gcc leaves a jump there. */
static void add_jumps(struct binary *binary, uint64_t file_offset, const struct ids *jumps,
		      struct candidates *candidates)
{
	vector_for_each(const uint32_t, id, jumps) {
		const struct symbol *jump = symtab_at(&binary->dso.symtab, *id);
		uint64_t from, to;
		struct dwarf_index *index = binary_dwarf_at(binary, jump->file_offset, &from);

		if (!index || !binary_dwarf_at(binary, file_offset, &to) ||
		    find_candidate(candidates, jump->name) != HASHMAP_ABSENT ||
		    !dwarf_index_is_left_by_folding(index, from, to))
			continue;
		add_candidate(candidates, &(struct symbol_alias){ jump->name, SYMBOL_LOCAL });
		vector_last(&candidates->all)->is_function = true;
	}
}

/*
 * GNU ld folds nothing. gcc gives two functions one address only if no program could compare their
 * addresses: one of them is static, is hidden under -flto, or is a member of a C++ class. So most
 * of a C library's names, such as free and cfree, are known to be aliases without unpacking its
 * DWARF.
 */
static bool are_surely_aliases(struct folding *folding, const struct binary *binary,
			       uint64_t file_offset, const struct candidates *candidates)
{
	if (folding->may_fold_globals || candidates->all.len == 1)
		return false;
	vector_for_each(const struct candidate, candidate, &candidates->all) {
		if (candidate->is_function)
			return false;
	}
	if (!folding->sought_foldable)
		folding->knows_foldable = elf_symbols_list_foldable(binary->names_file,
								    binary->code,
								    &folding->foldable);
	folding->sought_foldable = true;
	return folding->knows_foldable &&
	       hashmap_get(&folding->foldable, file_offset) == HASHMAP_ABSENT;
}

static void list_from_file(struct folding *folding, struct binary *binary, uint64_t file_offset,
			   const struct symbol_aliases *aliases, struct strings *names)
{
	SCOPED(candidates) candidates = { 0 };
	SCOPED(ids) jumps = { 0 };

	if (!folding->knows_linker) {
		identify_linker(folding, binary);
		list_jumps(folding, binary);
	}
	intervals_list(&folding->jumps, file_offset, &jumps);
	vector_for_each(const struct symbol_alias, alias, aliases)
		add_candidate(&candidates, alias);
	if (!jumps.len && are_surely_aliases(folding, binary, file_offset, &candidates))
		return;
	classify(folding, binary, file_offset, &candidates);
	if (folding->is_gold)
		add_dropped_symbols(binary, file_offset, aliases->at->binding == SYMBOL_WEAK,
				    &candidates);
	add_jumps(binary, file_offset, &jumps, &candidates);
	vector_for_each(const struct candidate, candidate, &candidates.all) {
		for (unsigned i = 0;
		     candidate->is_function && i < candidate->local_count + !candidate->is_local;
		     i++)
			vector_push(names, candidate->name);
	}
}

void folding_list(struct folding *folding, struct binary *binary, const struct symbol *symbol,
		  struct strings *names)
{
	struct symbol_aliases aliases = { 0 };

	symtab_list_aliases(&binary->dso.symtab, symbol, &aliases);
	if (aliases.at->binding == SYMBOL_EMBEDDED) {
		vector_for_each(const struct symbol_alias, alias, &aliases)
			vector_push(names, alias->name);
	} else if (binary->code) {
		list_from_file(folding, binary, symbol->file_offset, &aliases, names);
	}
	if (names->len == 1)
		names->len = 0;
	vector_release(&aliases);
}

void folding_release(struct folding *folding)
{
	hashmap_release(&folding->foldable);
	vector_release(&folding->jumps);
}
