/*
 * Makes symbols such as malloc@plt for a binary's PLT stubs. Linkers lay stubs out in many ways,
 * but every stub jumps through a GOT slot, and the relocation of that slot names the callee.
 */
#include "code/symbol/plt.h"

#include <endian.h>
#include <inttypes.h>

#include "base/cursor.h"
#include "base/hashmap.h"
#include "base/str.h"
#include "code/elf/demangle.h"

#define CODE_IS_SWAPPED (BYTE_ORDER != LITTLE_ENDIAN)

struct stubs {
	const struct elf_file *file;
	const struct symtab *functions;
	struct arena *arena;
	VECTOR(struct symbol) found;
	struct hashmap by_slot;
};

static bool skip(struct cursor *code, const char *bytes)
{
	size_t size = strlen(bytes);

	return code->left >= size && !memcmp(code->at, bytes, size) && cursor_bytes(code, size);
}

static uint64_t x86_slot(struct cursor code, uint64_t elf_vaddr)
{
	size_t size = code.left;

	skip(&code, "\xf3\x0f\x1e\xfa"); /* endbr64 */
	if (skip(&code, "\x41\xbb")) /* mold's mov $index, %r11d */
		cursor_u32(&code);
	skip(&code, "\xf2"); /* bnd */
	if (!skip(&code, "\xff\x25")) /* jmp *distance(%rip) */
		return 0;

	int32_t distance = (int32_t)cursor_u32(&code);

	return code.failed ? 0 : elf_vaddr + size - code.left + (uint64_t)distance;
}

static uint64_t arm64_slot(struct cursor code, uint64_t elf_vaddr)
{
	if (skip(&code, "\x5f\x24\x03\xd5")) /* bti c */
		elf_vaddr += 4;

	uint32_t adrp = cursor_u32(&code), ldr = cursor_u32(&code);

	/* adrp x16, page; ldr x17, [x16, offset] */
	if ((adrp & 0x9f00001f) != 0x90000010 || (ldr & 0xffc003ff) != 0xf9400211)
		return 0;

	uint64_t pages = (adrp >> 5 & 0x7ffff) << 2 | (adrp >> 29 & 3), sign = 1 << 20;

	return ((elf_vaddr >> 12) + (pages ^ sign) - sign) * 4096 +
	       (uint64_t)(ldr >> 10 & 0xfff) * 8;
}

static const struct stub_format {
	uint16_t machine;
	uint8_t alignment, longest;
	uint64_t (*slot)(struct cursor code, uint64_t elf_vaddr); /* 0 if no stub starts here */
} formats[] = {
	{ EM_X86_64, 8, 16, x86_slot },
	{ EM_AARCH64, 8, 24, arm64_slot },
};

static void find_stubs(struct stubs *stubs, const struct stub_format *format, Elf_Scn *section,
		       const GElf_Shdr *header)
{
	const Elf_Data *data = elf_rawdata(section, NULL);

	for (size_t at = 0; data && data->d_buf && at < data->d_size; at += format->alignment) {
		size_t size = MIN(data->d_size - at, format->longest);
		struct cursor code = cursor_over((char *)data->d_buf + at, size, CODE_IS_SWAPPED);
		uint64_t slot = format->slot(code, header->sh_addr + at);

		if (!slot)
			continue;
		hashmap_put(&stubs->by_slot, slot, stubs->found.len);
		vector_push(&stubs->found, (struct symbol){ header->sh_offset + at, size });
	}
}

/* An ifunc's relocation has no symbol, only the address of the function that resolves it. */
static const char *ifunc_name(const struct stubs *stubs, uint64_t elf_vaddr)
{
	const struct symbol *resolver = NULL;
	uint64_t file_offset;

	if (elf_file_offset_of(stubs->file, elf_vaddr, &file_offset))
		resolver = symtab_find(stubs->functions, file_offset);
	if (resolver && resolver->file_offset == file_offset)
		return resolver->name;
	return arena_printf(stubs->arena, "*ABS*+0x%" PRIx64, elf_vaddr);
}

static const char *callee_name(const struct stubs *stubs, size_t table, const GElf_Rela *relocation)
{
	Elf *elf = stubs->file->elf;
	Elf_Scn *section = elf_getscn(elf, table);
	GElf_Shdr header;
	GElf_Sym symbol;

	if (!GELF_R_SYM(relocation->r_info))
		return ifunc_name(stubs, (uint64_t)relocation->r_addend);
	if (!gelf_getshdr(section, &header) ||
	    !gelf_getsym(elf_getdata(section, NULL), (int)GELF_R_SYM(relocation->r_info), &symbol))
		return NULL;
	return elf_strptr(elf, header.sh_link, symbol.st_name);
}

static void name_stubs(struct stubs *stubs, Elf_Scn *section, const GElf_Shdr *header)
{
	Elf_Data *data = elf_getdata(section, NULL);
	GElf_Rela relocation;

	for (int i = 0; i < INT_MAX && gelf_getrela(data, i, &relocation); i++) {
		uint32_t index = hashmap_get(&stubs->by_slot, relocation.r_offset);
		const char *name = index == HASHMAP_ABSENT ?
					   NULL :
					   callee_name(stubs, header->sh_link, &relocation);

		if (name)
			stubs->found.at[index].name = arena_printf(stubs->arena, "%s@plt",
								   demangle(name, stubs->arena));
	}
}

void plt_add_stubs(struct symtab *symtab, const struct elf_file *file,
		   const struct symtab *functions, struct arena *arena)
{
	static const char *const prefixes[] = { ".plt", ".iplt" };
	struct stubs stubs = { file, functions, arena };
	const struct stub_format *format = NULL;
	GElf_Ehdr file_header;
	GElf_Shdr header;

	for (size_t i = 0; i < ARRAY_SIZE(formats); i++) {
		if (gelf_getehdr(file->elf, &file_header) &&
		    file_header.e_machine == formats[i].machine)
			format = &formats[i];
	}
	for (size_t i = 0; format && i < ARRAY_SIZE(prefixes); i++) {
		for (Elf_Scn *at = NULL;
		     (at = elf_next_section(file->elf, at, prefixes[i], &header));)
			find_stubs(&stubs, format, at, &header);
	}
	for (Elf_Scn *at = NULL; (at = elf_next_section(file->elf, at, ".rela", &header));) {
		if (stubs.found.len && header.sh_flags & SHF_ALLOC)
			name_stubs(&stubs, at, &header);
	}
	vector_for_each(const struct symbol, stub, &stubs.found)
		symtab_add_label(symtab, *stub, SYMBOL_GLOBAL);
	vector_release(&stubs.found);
	hashmap_release(&stubs.by_slot);
}
