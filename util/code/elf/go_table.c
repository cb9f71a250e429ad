/* Reads Go's table of functions, .gopclntab. */
#include "code/elf/go_table.h"

#include <endian.h>

#define WORD 8
#define MAGIC_1_18 0xfffffff0
#define MAGIC_1_20 0xfffffff1
/* Where the address of the first function is: in the header, and since Go 1.26 in `moduledata`. */
#define HEADER_TEXT 24
#define MODULE_TEXT 176
/* In a function's entry. Go 1.20 put a line number ahead of the flags. */
#define FLAGS_1_18 37
#define FLAGS_1_20 41
#define FLAG_TOP_FRAME 1
#define FLAG_WRITES_SP 2
/* A closure is listed near its parent, before or after it. */
#define MOST_NEIGHBORS 4096

bool go_is_in(const struct elf_file *file)
{
	return elf_file_section(file, ".go.buildinfo");
}

static struct cursor skip(struct cursor c, uint64_t offset)
{
	cursor_bytes(&c, offset);
	return c;
}

static struct cursor bytes_at(const struct elf_file *file, uint64_t elf_vaddr)
{
	size_t size = 0;
	const char *image = elf_rawfile(file->elf, &size);
	uint64_t offset = UINT64_MAX;

	elf_file_offset_of(file, elf_vaddr, &offset);
	return skip(cursor_over(image, size, BYTE_ORDER != LITTLE_ENDIAN), offset);
}

/* Some linkers leave a pointer at 0, and give its value only in a relocation. */
static uint64_t read_pointer(const struct elf_file *file, uint64_t elf_vaddr)
{
	struct cursor c = bytes_at(file, elf_vaddr);
	uint64_t value = cursor_u64(&c);
	GElf_Shdr header;
	GElf_Rela entry;

	for (Elf_Scn *at = NULL;
	     !value && (at = elf_next_section(file->elf, at, ".rela", &header));) {
		Elf_Data *data = elf_getdata(at, NULL);

		for (int i = 0; gelf_getrela(data, i, &entry); i++) {
			if (entry.r_offset == elf_vaddr)
				return entry.r_addend;
		}
	}
	return value;
}

static bool read_header(const struct elf_file *file, uint64_t elf_vaddr, struct go_table *table)
{
	const struct cursor start = bytes_at(file, elf_vaddr);
	struct cursor c = start;
	uint32_t magic = cursor_u32(&c);
	GElf_Shdr module;

	if ((magic != MAGIC_1_18 && magic != MAGIC_1_20) || cursor_u16(&c))
		return false;
	table->flags_position = magic == MAGIC_1_18 ? FLAGS_1_18 : FLAGS_1_20;
	table->instruction_unit = cursor_u8(&c);
	if (cursor_u8(&c) != WORD)
		return false;
	table->function_count = cursor_u64(&c);
	cursor_array(&c, 2, WORD); /* the count of source files, and HEADER_TEXT */
	table->names = skip(start, cursor_u64(&c));
	cursor_array(&c, 2, WORD); /* the lists of source files */
	table->values = skip(start, cursor_u64(&c));
	table->functions = skip(start, cursor_u64(&c));

	uint64_t text = elf_next_section(file->elf, NULL, ".go.module", &module) ?
				module.sh_addr + MODULE_TEXT :
				elf_vaddr + HEADER_TEXT;

	return table->function_count < MIN(table->functions.left / WORD, UINT32_MAX) &&
	       elf_file_offset_of(file, read_pointer(file, text), &table->text_offset);
}

struct go_table go_table_open(const struct elf_file *file)
{
	struct go_table table;
	GElf_Shdr header;

	if (!go_is_in(file))
		return (struct go_table){ 0 };
	if (elf_next_section(file->elf, NULL, ".gopclntab", &header) ||
	    elf_next_section(file->elf, NULL, ".data.rel.ro.gopclntab", &header))
		return read_header(file, header.sh_addr, &table) ? table : (struct go_table){ 0 };
	/* An external linker merges .gopclntab into .data.rel.ro, so search that for its header. */
	for (Elf_Scn *at = NULL; (at = elf_next_section(file->elf, at, ".data.rel.ro", &header));) {
		uint64_t size = MIN(header.sh_size, bytes_at(file, header.sh_addr).left);

		for (uint64_t offset = 0; offset < size; offset += WORD) {
			if (read_header(file, header.sh_addr + offset, &table))
				return table;
		}
	}
	return (struct go_table){ 0 };
}

/* The list has a start and a position for each function, and then the end of the last. */
static uint64_t start_of(const struct go_table *table, uint64_t index)
{
	struct cursor c = skip(table->functions, index * WORD);

	return table->text_offset + cursor_u32(&c);
}

static bool read_function(const struct go_table *table, uint32_t index,
			  struct go_function *function)
{
	struct cursor position = skip(table->functions, (uint64_t)index * WORD + 4);
	struct cursor c = skip(table->functions, cursor_u32(&position));
	struct cursor at_flags = skip(c, table->flags_position);
	uint8_t flags = cursor_u8(&at_flags);

	cursor_u32(&c); /* the start again */

	struct cursor name = skip(table->names, cursor_u32(&c));

	cursor_array(&c, 2, sizeof(uint32_t)); /* for arguments and for `defer` */
	*function = (struct go_function){
		.file_offset = start_of(table, index),
		.size = start_of(table, index + 1) - start_of(table, index),
		.index = index,
		.name = cursor_string(&name),
		.is_top_frame = flags & FLAG_TOP_FRAME,
		.writes_sp = flags & FLAG_WRITES_SP,
		.frame_sizes = cursor_u32(&c),
	};
	/* C that Go's own linker has linked is listed without frame sizes. */
	return !at_flags.failed && function->frame_sizes;
}

bool go_table_find(const struct go_table *table, uint64_t file_offset, struct go_function *function)
{
	uint64_t low = 0, high = table->function_count;

	if (!high || file_offset < start_of(table, low) || file_offset >= start_of(table, high))
		return false;
	while (high - low > 1) {
		uint64_t middle = low + (high - low) / 2;

		if (start_of(table, middle) <= file_offset)
			low = middle;
		else
			high = middle;
	}
	return read_function(table, low, function);
}

bool go_table_find_parent(const struct go_table *table, const struct go_function *closure,
			  struct go_function *parent)
{
	const char *dot = strrchr(closure->name, '.');
	size_t len = dot ? dot - closure->name : 0;

	for (uint32_t i = 2; dot && i < MOST_NEIGHBORS; i++) {
		uint32_t index = i % 2 ? closure->index + i / 2 : closure->index - i / 2;

		if (index < table->function_count && read_function(table, index, parent) &&
		    strlen(parent->name) == len && memcmp(parent->name, closure->name, len) == 0)
			return true;
	}
	return false;
}

static uint32_t read_varint(struct cursor *c)
{
	uint32_t value = 0;
	uint8_t byte = 0x80;

	for (unsigned shift = 0; byte & 0x80 && shift < 32; shift += 7) {
		byte = cursor_u8(c);
		value |= (uint32_t)(byte & 0x7f) << shift;
	}
	return value;
}

/* The list has pairs: a change of the size, in zigzag form, and for how many instructions. */
int32_t go_table_frame_size(const struct go_table *table, const struct go_function *function,
			    uint64_t file_offset)
{
	struct cursor c = skip(table->values, function->frame_sizes);
	uint64_t end = function->file_offset;
	uint32_t size = UINT32_MAX;

	for (uint32_t change; end <= file_offset;) {
		change = read_varint(&c);
		if (!change)
			return -1;
		size += change >> 1 ^ -(change & 1);
		end += (uint64_t)read_varint(&c) * table->instruction_unit;
	}
	return (int32_t)size;
}
