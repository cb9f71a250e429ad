/* Reads the functions of an ELF symbol table. */
#include "code/symbol/elf_symbols.h"

#include "base/str.h"

struct symbol_table {
	Elf *elf;
	Elf_Data *symbols;
	const char *names;
	size_t names_size; /* up to the last NUL */
	uint16_t machine;
	bool complete; /* it lists private functions too */
	/* The section of the last symbol, which is nearly always that of the next. */
	size_t section_index;
	GElf_Shdr section;
};

static bool open_table(struct symbol_table *table, Elf *elf, uint32_t type)
{
	Elf_Scn *section = NULL;
	GElf_Ehdr file_header;
	GElf_Shdr header;

	do {
		section = elf_nextscn(elf, section);
		if (!gelf_getshdr(section, &header))
			return false;
	} while (header.sh_type != type);

	Elf_Data *symbols = elf_getdata(section, NULL);
	Elf_Data *names = elf_getdata(elf_getscn(elf, header.sh_link), NULL);

	if (!symbols || !symbols->d_buf || !names || !names->d_buf ||
	    !gelf_getehdr(elf, &file_header))
		return false;

	const char *first = names->d_buf, *last = memrchr(first, '\0', names->d_size);

	*table = (struct symbol_table){
		.elf = elf,
		.symbols = symbols,
		.names = first,
		.names_size = last ? last - first : 0,
		.machine = file_header.e_machine,
		.complete = type == SHT_SYMTAB,
	};
	return true;
}

/* The bytes from the symbol to the end of its section, or 0 if that is not code. */
static uint64_t code_after(struct symbol_table *table, const GElf_Sym *symbol)
{
	GElf_Shdr *section = &table->section;

	if (symbol->st_shndx != table->section_index) {
		table->section_index = symbol->st_shndx;
		if (!gelf_getshdr(elf_getscn(table->elf, symbol->st_shndx), section))
			section->sh_flags = 0;
	}

	uint64_t position = symbol->st_value - section->sh_addr;

	if (!(section->sh_flags & SHF_EXECINSTR) || position >= section->sh_size)
		return 0;
	return section->sh_size - position;
}

static bool names_code(const struct symbol_table *table, const GElf_Sym *symbol)
{
	if (symbol->st_name >= table->names_size || !symbol->st_name)
		return false;
	switch (GELF_ST_TYPE(symbol->st_info)) {
	case STT_FUNC:
	case STT_GNU_IFUNC:
		return true;
	case STT_NOTYPE:
		/* Assembly, but not Arm's $x and $d marks, nor a compiler's .L and .annobin. */
		return !strchr("$.", table->names[symbol->st_name]);
	default:
		return false;
	}
}

static enum symbol_binding binding_of(const GElf_Sym *symbol)
{
	switch (GELF_ST_BIND(symbol->st_info)) {
	case STB_LOCAL:
		return SYMBOL_LOCAL;
	case STB_WEAK:
		return SYMBOL_WEAK;
	default:
		return GELF_ST_VISIBILITY(symbol->st_other) == STV_HIDDEN ? SYMBOL_HIDDEN :
									    SYMBOL_GLOBAL;
	}
}

static void add_symbol(struct symtab *symtab, struct symbol_table *table, GElf_Sym *entry,
		       const struct elf_file *code)
{
	/* The lowest bit selects the Thumb instruction set. */
	if (table->machine == EM_ARM)
		entry->st_value &= ~UINT64_C(1);

	uint64_t room = code_after(table, entry);
	struct symbol symbol = { .name = table->names + entry->st_name, .size = room };

	if (!room || !elf_file_offset_of(code, entry->st_value, &symbol.file_offset))
		return;
	if (entry->st_size) {
		symbol.size = MIN(entry->st_size, room);
		symtab_add(symtab, symbol, binding_of(entry));
	} else if (table->complete) {
		/* Among exports alone, a label would claim the private functions that follow. */
		symtab_add_label(symtab, symbol, binding_of(entry));
	}
}

bool elf_symbols_add(struct symtab *symtab, const struct elf_file *source, uint32_t table_type,
		     const struct elf_file *code)
{
	size_t before = symtab->entries.len;
	struct symbol_table table;
	GElf_Sym entry;

	if (!open_table(&table, source->elf, table_type))
		return false;
	for (int i = 0; i < INT_MAX && gelf_getsym(table.symbols, i, &entry); i++) {
		if (names_code(&table, &entry))
			add_symbol(symtab, &table, &entry, code);
	}
	return symtab->entries.len > before;
}

/*
 * With -flto, gcc folds any function that is not exported, and makes it hidden if another partition
 * calls it. Hidden names that are reserved, such as __GI_free, are the C library's aliases.
 */
static bool may_be_from_lto(const char *name)
{
	return strstr(name, ".lto_priv") || !(str_after(name, "__") || str_after(name, "_IO_"));
}

/*
 * GNU ld lists the local symbols of each object after its name, and then, after a file without a
 * name, those that it made itself or that were hidden. It also leaves the objects of -flto without
 * a name, which makes the two parts look alike.
 */
bool elf_symbols_list_foldable(const struct elf_file *source, const struct elf_file *code,
			       struct hashmap *file_offsets)
{
	bool is_linkers_part = false, has_linkers_symbol = false;
	struct symbol_table table;
	uint64_t file_offset;
	GElf_Sym entry;

	if (!open_table(&table, source->elf, SHT_SYMTAB) || table.machine == EM_ARM)
		return false;
	for (int i = 0; i < INT_MAX && gelf_getsym(table.symbols, i, &entry); i++) {
		const char *name = entry.st_name < table.names_size ? table.names + entry.st_name :
								      "";

		if (binding_of(&entry) != SYMBOL_LOCAL &&
		    GELF_ST_VISIBILITY(entry.st_other) != STV_HIDDEN)
			continue;
		if (GELF_ST_TYPE(entry.st_info) == STT_FILE) {
			if (is_linkers_part || str_equal(name, "<artificial>"))
				return false;
			is_linkers_part = !*name;
		} else if (str_equal(name, "_DYNAMIC") ||
			   str_equal(name, "_GLOBAL_OFFSET_TABLE_")) {
			has_linkers_symbol |= is_linkers_part;
		} else if (names_code(&table, &entry) &&
			   (!is_linkers_part || may_be_from_lto(name)) &&
			   elf_file_offset_of(code, entry.st_value, &file_offset)) {
			hashmap_put(file_offsets, file_offset, 0);
		}
	}
	return has_linkers_symbol;
}

size_t elf_symbols_count_sources(const struct elf_file *source)
{
	struct symbol_table table;
	size_t count = 0;
	GElf_Sym entry;

	if (!open_table(&table, source->elf, SHT_SYMTAB))
		return 0;
	for (int i = 0; i < INT_MAX && gelf_getsym(table.symbols, i, &entry); i++) {
		if (GELF_ST_TYPE(entry.st_info) != STT_FILE || entry.st_name >= table.names_size)
			continue;

		const char *name = table.names + entry.st_name;

		count += *name && !str_equal(name, "crtstuff.c") &&
			 !str_ends_with(name, "crt1.o") && !str_ends_with(name, "crti.o") &&
			 !str_ends_with(name, "crtn.o");
	}
	return count;
}
