/*
 * A line table: a byte of flags, two that give the size of its strings, those, and .debug_line.
 * They become the sections of an image with one unit, which ends where .debug_line does.
 * libFuzzer: -runs=30000 -max_len=2048
 */
#include "code/dwarf/line_table.h"

#include <dwarf.h>

#include "base/cursor.h"
#include "code/dwarf/debug_sections.h"
#include "code/dwarf/dwarf_index.h"
#include "inputs.h"

#define CODE_START 0x1000
#define MOST_LOOKUPS 32

enum { IS_BIG_ENDIAN = 1 << 0, IS_COMPRESSED = 1 << 1 };
enum { NAMES = 1, ABBREV, INFO, STR, LINE_STR, LINE, SECTION_COUNT };

struct image {
	struct strbuf bytes;
	uint8_t flags;
};

static const char section_names[] = "\0.shstrtab\0.debug_abbrev\0.debug_info\0.debug_str\0"
				    ".debug_line_str\0.debug_line";
/* clang-format off */
static const uint8_t abbreviations[] = {
	1, DW_TAG_compile_unit, DW_CHILDREN_no,
	DW_AT_stmt_list, DW_FORM_sec_offset, DW_AT_comp_dir, DW_FORM_string,
	DW_AT_low_pc, DW_FORM_addr, DW_AT_high_pc, DW_FORM_addr, 0, 0, 0
};
/* clang-format on */

/* `sizes` has a digit for each of the `values`. */
static void add_numbers(struct image *image, const char *sizes, const uint64_t *values)
{
	for (; *sizes; sizes++, values++) {
		for (int i = 0, size = *sizes - '0'; i < size; i++) {
			int byte = image->flags & IS_BIG_ENDIAN ? size - 1 - i : i;

			strbuf_add_char(&image->bytes, (char)(*values >> 8 * byte));
		}
	}
}

#define ADD_NUMBERS(image, sizes, ...) add_numbers(image, sizes, (const uint64_t[]){ __VA_ARGS__ })

static void add_headers(struct image *image, const struct cursor *sections)
{
	uint64_t offset = sizeof(Elf64_Ehdr) + SECTION_COUNT * sizeof(Elf64_Shdr), name = 0;

	strbuf_add_text(&image->bytes, ELFMAG);
	ADD_NUMBERS(image, "11118", ELFCLASS64,
		    image->flags & IS_BIG_ENDIAN ? ELFDATA2MSB : ELFDATA2LSB, EV_CURRENT, 0, 0);
	ADD_NUMBERS(image, "2248884222222", ET_DYN, EM_X86_64, EV_CURRENT, 0, 0, sizeof(Elf64_Ehdr),
		    0, sizeof(Elf64_Ehdr), 0, 0, sizeof(Elf64_Shdr), SECTION_COUNT, NAMES);
	ADD_NUMBERS(image, "88888888", 0, 0, 0, 0, 0, 0, 0, 0);
	for (size_t i = NAMES; i < SECTION_COUNT; i++) {
		name += strlen(section_names + name) + 1;
		ADD_NUMBERS(image, "4488884488", name, i == NAMES ? SHT_STRTAB : SHT_PROGBITS,
			    i == LINE && image->flags & IS_COMPRESSED ? SHF_COMPRESSED : 0, 0,
			    offset, sections[i].left, 0, 0, 1, 0);
		offset += sections[i].left;
	}
}

static struct elf_file *make_file(struct cursor input)
{
	struct image image = { .flags = cursor_u8(&input) }, unit = image;
	struct cursor strings = cursor_split(&input, cursor_u16(&input));

	/* DWARF 4, built in /b, and all addresses are its own. */
	ADD_NUMBERS(&unit, "42411411188", 31, 4, 0, 8, 1, 0, '/', 'b', 0, CODE_START, UINT64_MAX);

	const struct cursor sections[SECTION_COUNT] = {
		[NAMES] = cursor_over(section_names, sizeof(section_names), false),
		[ABBREV] = cursor_over(abbreviations, sizeof(abbreviations), false),
		[INFO] = cursor_over(unit.bytes.at, unit.bytes.len, false),
		[STR] = strings,
		[LINE_STR] = strings,
		[LINE] = input,
	};

	add_headers(&image, sections);
	for (size_t i = NAMES; i < SECTION_COUNT; i++) {
		if (sections[i].left)
			strbuf_add(&image.bytes, sections[i].at, sections[i].left);
	}

	/* Without room to spare, so that a read past the end shows. */
	size_t size = image.bytes.len;
	void *exact = memcpy(xmalloc(size), image.bytes.at, size);

	strbuf_release(&image.bytes);
	strbuf_release(&unit.bytes);
	return elf_file_from_image(exact, size);
}

static bool is_in_a_section(const struct elf_file *file, const char *text)
{
	for (size_t i = STR; text && i < SECTION_COUNT; i++) {
		const Elf_Data *data = elf_getdata(elf_getscn(file->elf, i), NULL);
		uintptr_t offset = (uintptr_t)text - (uintptr_t)data->d_buf;

		if (offset < data->d_size)
			return strlen(text) < data->d_size - offset;
	}
	return !text;
}

static void check_address(const struct line_table *table, struct dwarf_index *index,
			  uint64_t elf_vaddr)
{
	const struct line_row *row = line_table_find(table, elf_vaddr);
	struct source_frames frames = dwarf_index_find(index, elf_vaddr, true);
	bool is_held = false;

	vector_for_each(const struct interval, span, &table->ranges)
		is_held |= span->start <= elf_vaddr && elf_vaddr < span->end;
	REQUIRE(is_held == (row != NULL));
	REQUIRE(!row || (row->elf_vaddr <= elf_vaddr && elf_vaddr >= CODE_START));

	const char *name = row && row->file < table->files.len ? table->files.at[row->file].name :
								 NULL;

	REQUIRE(frames.len == 1 && !name == !frames.at->path);
	REQUIRE(!name || (str_ends_with(frames.at->path, name) && frames.at->line == row->line));
}

static void check_table(const struct elf_file *file, Dwarf *dwarf)
{
	SCOPED(line_table) table = { 0 };
	SCOPED(notes) problems = { 0 };
	const struct dwz_file none = { 0 };
	struct dwarf_index *index = dwarf_index_new(dwarf, &none, CODE_START, &problems);
	Dwarf_Die unit;
	Dwarf_CU *cu;

	REQUIRE(dwarf_get_units(dwarf, NULL, &cu, NULL, NULL, &unit, NULL) == 0);
	line_table_read(&table, &unit, CODE_START);
	vector_for_each(const struct line_file, entry, &table.files)
		REQUIRE(is_in_a_section(file, entry->name) && is_in_a_section(file, entry->folder));
	for (size_t i = 0; i < table.rows.len; i += 1 + table.rows.len / MOST_LOOKUPS) {
		check_address(&table, index, table.rows.at[i].elf_vaddr);
		check_address(&table, index, table.rows.at[i].elf_vaddr - 1);
	}
	dwarf_index_free(index);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	OWNED(elf_file) *file = make_file(cursor_over(bytes, size, BYTE_ORDER == BIG_ENDIAN));

	REQUIRE(file);

	Dwarf *dwarf = debug_sections_open(file);

	REQUIRE(dwarf || bytes[0] & IS_COMPRESSED);
	if (dwarf)
		check_table(file, dwarf);
	dwarf_end(dwarf);
	return 0;
}
