/* Reads a unit's line table, of DWARF versions 2 to 5. */
#include "code/dwarf/line_table.h"

#include <dwarf.h>

#include "base/cursor.h"
#include "code/elf/elf_file.h"

#define LAST_OPCODE 255

/* The state machine of DWARF 5, section 6.2, less the registers that pmt has no use for. */
struct line_program {
	struct cursor code, names;
	struct cursor strings, line_strings;
	uint16_t version;
	bool is_64_bit;
	uint8_t instruction_bytes, line_range, first_special;
	int8_t line_base;
	const uint8_t *operand_counts; /* by opcode, from 1 */
	struct line_row row;
};

static uint64_t read_leb128(struct cursor *c, bool is_signed)
{
	uint64_t value = 0, shift = 0;
	uint8_t byte;

	do {
		byte = cursor_u8(c);
		value |= shift < 64 ? (uint64_t)(byte & 0x7f) << shift : 0;
		shift += 7;
	} while (byte & 0x80);
	return is_signed && byte & 0x40 && shift < 64 ? value | UINT64_MAX << shift : value;
}

/* By now the sections are unpacked, if they were not plain. */
static struct cursor open_section(Elf *elf, const char *name, const char *old_packed_name)
{
	const struct elf_file file = { .elf = elf };
	struct cursor contents = elf_file_contents(&file, name);

	return contents.failed ? elf_file_contents(&file, old_packed_name) : contents;
}

static uint64_t read_offset(const struct line_program *program, struct cursor *c)
{
	return program->is_64_bit ? cursor_u64(c) : cursor_u32(c);
}

static bool read_header(struct line_program *program, Dwarf_Die *unit)
{
	Elf *elf = dwarf_getelf(dwarf_cu_getdwarf(unit->cu));
	struct cursor c = open_section(elf, ".debug_line", ".zdebug_line"), *code = &program->code;
	Dwarf_Attribute attribute;
	Dwarf_Word offset;

	if (dwarf_formudata(dwarf_attr(unit, DW_AT_stmt_list, &attribute), &offset) != 0)
		return false;
	program->strings = open_section(elf, ".debug_str", ".zdebug_str");
	program->line_strings = open_section(elf, ".debug_line_str", ".zdebug_line_str");
	cursor_bytes(&c, offset);

	uint64_t size = cursor_u32(&c);

	program->is_64_bit = size == UINT32_MAX;
	*code = cursor_split(&c, program->is_64_bit ? cursor_u64(&c) : size);

	uint16_t version = program->version = cursor_u16(code);

	cursor_bytes(code, version >= 5 ? 2 : 0); /* the sizes of an address and a segment */

	struct cursor header = cursor_split(code, read_offset(program, code));

	program->instruction_bytes = cursor_u8(&header);
	cursor_bytes(&header, version >= 4 ? 2 : 1); /* operations per instruction, and is_stmt */
	program->line_base = (int8_t)cursor_u8(&header);
	program->line_range = cursor_u8(&header);
	program->first_special = cursor_u8(&header);
	program->operand_counts = cursor_bytes(&header, (uint64_t)program->first_special - 1);
	program->names = header;
	return !header.failed && program->line_range;
}

/* A number, or else a text. A form that compilers do not write here fails the cursor. */
static const char *read_field(struct line_program *program, uint64_t form, uint64_t *number)
{
	struct cursor *c = &program->names;
	struct cursor strings = form == DW_FORM_strp ? program->strings : program->line_strings;

	switch (form) {
	case DW_FORM_string:
		return cursor_string(c);
	case DW_FORM_strp:
	case DW_FORM_line_strp:
		cursor_bytes(&strings, read_offset(program, c));
		return cursor_string(&strings);
	case DW_FORM_udata:
		*number = read_leb128(c, false);
		break;
	case DW_FORM_data1:
		*number = cursor_u8(c);
		break;
	case DW_FORM_data2:
		*number = cursor_u16(c);
		break;
	case DW_FORM_block:
		cursor_bytes(c, read_leb128(c, false));
		break;
	default:
		cursor_bytes(c, form == DW_FORM_data4  ? 4 :
				form == DW_FORM_data8  ? 8 :
				form == DW_FORM_data16 ? 16 :
							 UINT64_MAX);
	}
	return NULL;
}

static void add_name(struct line_files *list, const char *name, const struct line_files *folders,
		     uint64_t folder)
{
	vector_push(list,
		    (struct line_file){ folder < folders->len ? folders->at[folder].name : NULL,
					name && *name ? name : NULL });
}

/* From DWARF 5 on, a list says which fields its entries have. */
static void read_described_list(struct line_program *program, const struct line_files *folders,
				struct line_files *list)
{
	struct cursor *c = &program->names;
	struct {
		uint64_t content, form;
	} fields[UINT8_MAX];
	uint8_t field_count = cursor_u8(c);

	for (size_t i = 0; i < field_count; i++) {
		fields[i].content = read_leb128(c, false);
		fields[i].form = read_leb128(c, false);
	}
	for (uint64_t left = read_leb128(c, false); left && field_count && !c->failed; left--) {
		const char *name = NULL;
		uint64_t folder = UINT64_MAX, ignored;

		for (size_t i = 0; i < field_count; i++) {
			bool is_folder = fields[i].content == DW_LNCT_directory_index;
			const char *text = read_field(program, fields[i].form,
						      is_folder ? &folder : &ignored);

			name = fields[i].content == DW_LNCT_path ? text : name;
		}
		add_name(list, name, folders, folder);
	}
}

/* Before DWARF 5, entries count from 1, and a file has a folder, a time and a size. */
static void read_plain_list(struct line_program *program, const struct line_files *folders,
			    struct line_files *list)
{
	struct cursor *c = &program->names;

	add_name(list, NULL, folders, UINT64_MAX);
	for (const char *name; *(name = cursor_string(c));) {
		uint64_t numbers[3] = { UINT64_MAX };

		for (size_t i = 0; list != folders && i < ARRAY_SIZE(numbers); i++)
			numbers[i] = read_leb128(c, false);
		add_name(list, name, folders, numbers[0]);
	}
}

static void read_names(struct line_program *program, struct line_files *files)
{
	struct line_files folders = { 0 }, *lists[] = { &folders, files };

	for (size_t i = 0; i < ARRAY_SIZE(lists); i++) {
		if (program->version >= 5)
			read_described_list(program, &folders, lists[i]);
		else
			read_plain_list(program, &folders, lists[i]);
	}
	if (program->names.failed)
		files->len = 0;
	vector_release(&folders);
}

static void advance(struct line_program *program, uint64_t instructions)
{
	program->row.elf_vaddr += instructions * program->instruction_bytes;
}

/* Returns whether the opcode adds a row. */
static bool run_opcode(struct line_program *program, uint8_t opcode)
{
	struct line_row *row = &program->row;
	struct cursor *code = &program->code;

	if (opcode >= program->first_special) {
		int special = opcode - program->first_special;

		advance(program, (uint64_t)(special / program->line_range));
		row->line += (uint32_t)(program->line_base + special % program->line_range);
		return true;
	}
	if (opcode == DW_LNS_advance_pc)
		advance(program, read_leb128(code, false));
	else if (opcode == DW_LNS_const_add_pc)
		advance(program, (LAST_OPCODE - program->first_special) / program->line_range);
	else if (opcode == DW_LNS_fixed_advance_pc)
		row->elf_vaddr += cursor_u16(code);
	else if (opcode == DW_LNS_advance_line)
		row->line += (uint32_t)read_leb128(code, true);
	else if (opcode == DW_LNS_set_file)
		row->file = (uint32_t)read_leb128(code, false);
	else
		for (unsigned left = program->operand_counts[opcode - 1]; left; left--)
			read_leb128(code, false);
	return opcode == DW_LNS_copy;
}

/* Returns whether the opcode ends a sequence. */
static bool run_extended_opcode(struct line_program *program)
{
	struct cursor body = cursor_split(&program->code, read_leb128(&program->code, false));
	uint8_t opcode = cursor_u8(&body);

	if (opcode == DW_LNE_set_address)
		program->row.elf_vaddr = body.left == sizeof(uint32_t) ? cursor_u32(&body) :
									 cursor_u64(&body);
	return opcode == DW_LNE_end_sequence;
}

static size_t sequence_start(const struct line_table *table, size_t sequence)
{
	return sequence ? table->sequence_ends.at[sequence - 1] : 0;
}

static void end_sequence(struct line_table *table, uint64_t end, uint64_t code_start)
{
	size_t sequence = table->sequence_ends.len, first = sequence_start(table, sequence);

	if (first == table->rows.len || table->rows.at[first].elf_vaddr < code_start) {
		table->rows.len = first;
		return;
	}
	intervals_add(&table->ranges, table->rows.at[first].elf_vaddr, end, (uint32_t)sequence);
	vector_push(&table->sequence_ends, table->rows.len);
}

void line_table_read(struct line_table *table, Dwarf_Die *unit, uint64_t code_start)
{
	static const struct line_row initial = { .file = 1, .line = 1 };
	struct line_program program = { .row = initial };

	if (!read_header(&program, unit))
		return;
	read_names(&program, &table->files);
	while (program.code.left) {
		uint8_t opcode = cursor_u8(&program.code);

		if (opcode && run_opcode(&program, opcode)) {
			vector_push(&table->rows, program.row);
		} else if (!opcode && run_extended_opcode(&program)) {
			end_sequence(table, program.row.elf_vaddr, code_start);
			program.row = initial;
		}
	}
	intervals_finish(&table->ranges);
}

const struct line_row *line_table_find(const struct line_table *table, uint64_t elf_vaddr)
{
	uint32_t sequence = intervals_find(&table->ranges, elf_vaddr);

	return sequence == HASHMAP_ABSENT ? NULL : line_table_find_in(table, sequence, elf_vaddr);
}

const struct line_row *line_table_find_in(const struct line_table *table, uint32_t sequence,
					  uint64_t elf_vaddr)
{
	size_t low = sequence_start(table, sequence), high = table->sequence_ends.at[sequence];

	while (high - low > 1) {
		size_t middle = low + (high - low) / 2;

		if (table->rows.at[middle].elf_vaddr <= elf_vaddr)
			low = middle;
		else
			high = middle;
	}
	return &table->rows.at[low];
}

void line_table_release(struct line_table *table)
{
	vector_release(&table->files);
	vector_release(&table->rows);
	vector_release(&table->sequence_ends);
	vector_release(&table->ranges);
}
