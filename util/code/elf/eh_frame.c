/* Lists the bounds of functions from the entries of .eh_frame. */
#include "code/elf/eh_frame.h"

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <endian.h>

#include "base/cursor.h"
#include "base/hashmap.h"

#define FORMAT_MASK 0x0f

struct frame_table {
	const unsigned char *ident;
	Elf_Data *data;
	uint64_t elf_vaddr;
	struct hashmap encodings; /* by the offset of the CIE */
};

static struct cursor table_cursor(const struct frame_table *table, const uint8_t *at, size_t size)
{
	bool is_little = table->ident[EI_DATA] == ELFDATA2LSB;

	return cursor_over(at, size, is_little != (BYTE_ORDER == LITTLE_ENDIAN));
}

/* Compilers write addresses in these formats only. Any other fails the cursor. */
static uint64_t read_number(const struct frame_table *table, struct cursor *c, uint8_t encoding)
{
	switch (encoding & FORMAT_MASK) {
	case DW_EH_PE_absptr:
		return table->ident[EI_CLASS] == ELFCLASS64 ? cursor_u64(c) : cursor_u32(c);
	case DW_EH_PE_udata4:
		return cursor_u32(c);
	case DW_EH_PE_sdata4:
		return (uint64_t)(int32_t)cursor_u32(c);
	case DW_EH_PE_udata8:
	case DW_EH_PE_sdata8:
		return cursor_u64(c);
	default:
		c->failed = true;
		return 0;
	}
}

static uint8_t address_encoding(const struct frame_table *table, const Dwarf_CIE *cie)
{
	struct cursor data = table_cursor(table, cie->augmentation_data,
					  cie->augmentation_data_size);

	for (const char *letter = cie->augmentation; *letter && !data.failed; letter++) {
		if (*letter == 'R')
			return cursor_u8(&data);
		if (*letter == 'L')
			cursor_u8(&data);
		else if (*letter == 'P')
			read_number(table, &data, cursor_u8(&data));
	}
	return data.failed ? DW_EH_PE_omit : DW_EH_PE_absptr;
}

static bool read_bounds(const struct frame_table *table, const Dwarf_FDE *fde,
			struct function_bounds *bounds)
{
	uint32_t encoding = hashmap_get(&table->encodings, fde->CIE_pointer);
	uint32_t base = encoding & ~FORMAT_MASK;
	struct cursor fields = table_cursor(table, fde->start, (size_t)(fde->end - fde->start));

	if (base != DW_EH_PE_pcrel && base != DW_EH_PE_absptr)
		return false;
	bounds->elf_vaddr = read_number(table, &fields, encoding);
	bounds->size = read_number(table, &fields, encoding);
	if (base == DW_EH_PE_pcrel)
		bounds->elf_vaddr += table->elf_vaddr +
				     (fde->start - (uint8_t *)table->data->d_buf);
	return !fields.failed;
}

static bool open_table(struct frame_table *table, Elf *elf)
{
	GElf_Shdr header;
	size_t names;

	if (elf_getshdrstrndx(elf, &names))
		return false;
	for (Elf_Scn *at = NULL; (at = elf_next_section(elf, at, ".eh_frame", &header));) {
		if (strcmp(elf_strptr(elf, names, header.sh_name), ".eh_frame") == 0) {
			*table = (struct frame_table){ (unsigned char *)elf_getident(elf, NULL),
						       elf_rawdata(at, NULL), header.sh_addr };
			return table->ident && table->data && table->data->d_buf;
		}
	}
	return false;
}

void eh_frame_list_functions(const struct elf_file *file, struct function_list *functions)
{
	struct frame_table table;
	Dwarf_CFI_Entry entry;

	if (!open_table(&table, file->elf))
		return;
	for (Dwarf_Off at = 0, next;
	     !dwarf_next_cfi(table.ident, table.data, true, at, &next, &entry); at = next) {
		struct function_bounds bounds;

		if (dwarf_cfi_cie_p(&entry))
			hashmap_put(&table.encodings, at, address_encoding(&table, &entry.cie));
		else if (read_bounds(&table, &entry.fde, &bounds) &&
			 elf_file_offset_of(file, bounds.elf_vaddr, &bounds.file_offset))
			vector_push(functions, bounds);
	}
	hashmap_release(&table.encodings);
}
