#include "symbol/line_table.h"

#include <dwarf.h>
#include <endian.h>

#include "base/cursor.h"
#include "symbol/elf_file.h"

#define LAST_OPCODE 255

/* The state machine of DWARF 5, section 6.2, less the registers that pmt has no use for. */
struct line_program {
	struct cursor code;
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

/* By now libdw has unpacked the section in place. */
static struct cursor find_program(Dwarf_Die *unit)
{
	const struct elf_file file = { .elf = dwarf_getelf(dwarf_cu_getdwarf(unit->cu)) };
	Elf_Scn *section = elf_file_section(&file, ".debug_line");
	const Elf_Data *data =
		elf_getdata(section ? section : elf_file_section(&file, ".zdebug_line"), NULL);
	Dwarf_Attribute attribute;
	Dwarf_Word offset;

	if (!data || !data->d_buf ||
	    dwarf_formudata(dwarf_attr(unit, DW_AT_stmt_list, &attribute), &offset) != 0)
		return (struct cursor){ .failed = true };

	bool is_little = elf_getident(file.elf, NULL)[EI_DATA] == ELFDATA2LSB;
	struct cursor c = cursor_over(data->d_buf, data->d_size,
				      is_little != (BYTE_ORDER == LITTLE_ENDIAN));

	cursor_bytes(&c, offset);
	return c;
}

static bool read_header(struct line_program *program, struct cursor c)
{
	uint64_t size = cursor_u32(&c);
	bool is_64_bit = size == UINT32_MAX;
	struct cursor *code = &program->code;

	*code = cursor_split(&c, is_64_bit ? cursor_u64(&c) : size);

	uint16_t version = cursor_u16(code);

	cursor_bytes(code, version >= 5 ? 2 : 0); /* the sizes of an address and a segment */

	struct cursor header = cursor_split(code, is_64_bit ? cursor_u64(code) : cursor_u32(code));

	program->instruction_bytes = cursor_u8(&header);
	cursor_bytes(&header, version >= 4 ? 2 : 1); /* operations per instruction, and is_stmt */
	program->line_base = (int8_t)cursor_u8(&header);
	program->line_range = cursor_u8(&header);
	program->first_special = cursor_u8(&header);
	program->operand_counts = cursor_bytes(&header, (uint64_t)program->first_special - 1);
	return !header.failed && program->line_range;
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

/* Returns whether it ends a sequence. */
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
	spans_add(&table->spans, table->rows.at[first].elf_vaddr, end, (uint32_t)sequence);
	vector_push(&table->sequence_ends, table->rows.len);
}

void line_table_read(struct line_table *table, Dwarf_Die *unit, uint64_t code_start)
{
	static const struct line_row initial = { .file = 1, .line = 1 };
	struct line_program program = { .row = initial };

	if (!read_header(&program, find_program(unit)))
		return;
	while (program.code.left) {
		uint8_t opcode = cursor_u8(&program.code);

		if (opcode && run_opcode(&program, opcode)) {
			vector_push(&table->rows, program.row);
		} else if (!opcode && run_extended_opcode(&program)) {
			end_sequence(table, program.row.elf_vaddr, code_start);
			program.row = initial;
		}
	}
	spans_finish(&table->spans);
}

const struct line_row *line_table_find(const struct line_table *table, uint64_t elf_vaddr)
{
	uint32_t sequence = spans_find(&table->spans, elf_vaddr);

	if (sequence == MAP_ABSENT)
		return NULL;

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
	vector_release(&table->rows);
	vector_release(&table->sequence_ends);
	vector_release(&table->spans);
}
