#include "symbol/cfi.h"

#include <dwarf.h>
#include <elfutils/libdw.h>

#include "base/str.h"
#include "symbol/debug_file.h"
#include "symbol/module_private.h"

/* The longest entry point that has no rules is the dynamic loader's, with _dl_start_user. */
#define ENTRY_POINT_SIZE 128

struct cfi {
	const struct register_map *registers;
	enum module_kind kind;
	struct elf_file *code, *debug;
	Dwarf_CFI *eh_frame;
	bool sought_debug_frame;
	Dwarf *dwarf; /* the owner of .debug_frame */

	struct map by_offset;
	VECTOR(const struct cfi_row *) rows;
	struct arena arena;
};

static const struct cfi_row outermost = { .kind = CFI_OUTERMOST };
static const struct cfi_row stub = { .kind = CFI_STUB };
static const struct cfi_row clone_row = { .kind = CFI_CLONE };
static const struct cfi_row sigreturn_row = { .kind = CFI_SIGRETURN, .is_signal_frame = true };
static const struct cfi_row absent = { .kind = CFI_ABSENT };
static const struct cfi_row unreadable = { .kind = CFI_UNREADABLE };

static bool is_for(const struct elf_file *file, const struct register_map *registers)
{
	GElf_Ehdr header;

	return gelf_getehdr(file->elf, &header) && header.e_ident[EI_CLASS] == ELFCLASS64 &&
	       header.e_machine == registers->elf_machine;
}

struct cfi *cfi_new(struct module *module, const struct register_map *registers)
{
	struct cfi *cfi = xcalloc(1, sizeof(*cfi));
	OWNED(elf_file) *code = module_open_code(module);

	cfi->registers = registers;
	cfi->kind = module->kind;
	if (code && is_for(code, registers)) {
		cfi->eh_frame = dwarf_getcfi_elf(code->elf);
		cfi->code = take(&code);
	}
	return cfi;
}

void cfi_free(struct cfi *cfi)
{
	if (!cfi)
		return;
	dwarf_cfi_end(cfi->eh_frame);
	dwarf_end(cfi->dwarf);
	elf_file_free(cfi->debug);
	elf_file_free(cfi->code);
	map_release(&cfi->by_offset);
	vector_release(&cfi->rows);
	arena_release(&cfi->arena);
	free(cfi);
}

/* Steps to the next section whose name starts with `prefix`. */
static Elf_Scn *next_section(Elf *elf, Elf_Scn *section, const char *prefix, GElf_Shdr *header)
{
	size_t names;

	if (elf_getshdrstrndx(elf, &names))
		return NULL;
	while ((section = elf_nextscn(elf, section)) && gelf_getshdr(section, header)) {
		const char *name = elf_strptr(elf, names, header->sh_name);

		if (name && str_after(name, prefix))
			return section;
	}
	return NULL;
}

/* libdw inflates every debug section as it opens a file, so first see that it is worth it. */
static Dwarf *open_debug_frame(const struct elf_file *file)
{
	GElf_Shdr header;

	if (!file || !(next_section(file->elf, NULL, ".debug_frame", &header) ||
		       next_section(file->elf, NULL, ".zdebug_frame", &header)))
		return NULL;
	return dwarf_begin_elf(file->elf, DWARF_C_READ, NULL);
}

/* The caller frees it. */
static Dwarf_Frame *find_frame(struct cfi *cfi, uint64_t elf_vaddr)
{
	Dwarf_Frame *frame;

	if (!dwarf_cfi_addrframe(cfi->eh_frame, elf_vaddr, &frame))
		return frame;
	if (!cfi->sought_debug_frame) {
		cfi->sought_debug_frame = true;
		cfi->dwarf = open_debug_frame(cfi->code);
		if (!cfi->dwarf) {
			cfi->debug = debug_file_open(cfi->code);
			cfi->dwarf = open_debug_frame(cfi->debug);
		}
	}
	return dwarf_cfi_addrframe(dwarf_getcfi(cfi->dwarf), elf_vaddr, &frame) ? NULL : frame;
}

static struct cfi_operation compile_operation(const struct cfi *cfi, const Dwarf_Op *op)
{
	const struct register_map *map = cfi->registers;

	if (op->atom >= DW_OP_breg0 && op->atom <= DW_OP_breg31)
		return (struct cfi_operation){ DW_OP_bregx,
					       register_from_dwarf(map, op->atom - DW_OP_breg0),
					       op->number };
	if (op->atom == DW_OP_bregx || op->atom == DW_OP_regx)
		return (struct cfi_operation){ DW_OP_bregx, register_from_dwarf(map, op->number),
					       op->atom == DW_OP_bregx ? op->number2 : 0 };
	if (op->atom >= DW_OP_lit0 && op->atom <= DW_OP_lit31)
		return (struct cfi_operation){ DW_OP_constu, 0, op->atom - DW_OP_lit0 };
	if (op->atom >= DW_OP_const1u && op->atom <= DW_OP_consts)
		return (struct cfi_operation){ DW_OP_constu, 0, op->number };
	return (struct cfi_operation){ op->atom, 0, op->number };
}

/* libdw gives every rule as an expression. Nearly all are just a base and an offset. */
static struct cfi_rule compile_value(struct cfi *cfi, const Dwarf_Op *ops, size_t count)
{
	struct cfi_operation first = compile_operation(cfi, ops), *operations;

	if (count == 1 && first.code == DW_OP_bregx && first.source != NO_REGISTER)
		return (struct cfi_rule){ .from = CFI_FROM_REGISTER,
					  .source = first.source,
					  .offset = (int64_t)first.operand };
	if (first.code == DW_OP_call_frame_cfa &&
	    (count == 1 || (count == 2 && ops[1].atom == DW_OP_plus_uconst)))
		return (struct cfi_rule){ .from = CFI_FROM_CFA,
					  .offset = count == 2 ? (int64_t)ops[1].number : 0 };
	operations = arena_alloc(&cfi->arena, count * sizeof(*operations));
	for (size_t i = 0; i < count; i++)
		operations[i] = compile_operation(cfi, &ops[i]);
	return (struct cfi_rule){ .from = CFI_FROM_EXPRESSION,
				  .operation_count = count,
				  .operations = operations };
}

enum column { COLUMN_RULE, COLUMN_SAME, COLUMN_UNDEFINED, COLUMN_INVALID };

static enum column compile_column(struct cfi *cfi, Dwarf_Frame *frame, int dwarf,
				  struct cfi_rule *rule)
{
	Dwarf_Op room[3], *ops;
	size_t count;

	if (dwarf_frame_register(frame, dwarf, room, &ops, &count))
		return COLUMN_INVALID;
	if (!count)
		return ops ? COLUMN_UNDEFINED : COLUMN_SAME;

	bool is_value = count > 1 && ops[count - 1].atom == DW_OP_stack_value;

	*rule = compile_value(cfi, ops, count - is_value);
	rule->in_memory = !is_value && ops[0].atom != DW_OP_regx;
	return COLUMN_RULE;
}

/*
 * libdw calls a register undefined if neither the row nor its own idea of the ABI mentions it, and
 * that leaves out x86-64's rbx. So only for the return address does "undefined" count.
 */
static size_t compile_saved(struct cfi *cfi, Dwarf_Frame *frame, struct cfi_rule *saved)
{
	const struct register_map *map = cfi->registers;
	size_t count = 0;

	for (uint8_t i = 0; i < map->count; i++) {
		struct cfi_rule *rule = &saved[count];

		if (i == map->pc ||
		    compile_column(cfi, frame, map->numbers[i].dwarf, rule) != COLUMN_RULE)
			continue;
		rule->target = i;
		count += i != map->sp || rule->from != CFI_FROM_CFA || rule->in_memory ||
			 rule->offset;
	}
	return count;
}

static const struct cfi_row *compile_row(struct cfi *cfi, Dwarf_Frame *frame)
{
	struct cfi_rule saved[REGISTERS_MAX];
	struct cfi_rule return_address = { .from = CFI_FROM_REGISTER,
					   .source = cfi->registers->lr };
	bool is_signal_frame;
	int number = dwarf_frame_info(frame, NULL, NULL, &is_signal_frame);
	enum column column = compile_column(cfi, frame, number, &return_address);
	Dwarf_Op *ops;
	size_t count;

	if (column == COLUMN_UNDEFINED)
		return &outermost;
	if (column == COLUMN_INVALID ||
	    (column == COLUMN_SAME && cfi->registers->lr == NO_REGISTER) ||
	    dwarf_frame_cfa(frame, &ops, &count) || !count)
		return &unreadable;

	size_t saved_count = compile_saved(cfi, frame, saved);
	struct cfi_row *row = arena_alloc(&cfi->arena, sizeof(*row) + saved_count * sizeof(*saved));

	row->kind = CFI_RULES;
	row->is_signal_frame = is_signal_frame;
	row->cfa = compile_value(cfi, ops, count);
	row->return_address = return_address;
	row->saved_count = saved_count;
	memcpy(row->saved, saved, saved_count * sizeof(*saved));
	return row;
}

static bool has_rules(struct cfi *cfi, uint64_t elf_vaddr)
{
	OWNED_MEMORY Dwarf_Frame *frame = find_frame(cfi, elf_vaddr);

	return frame != NULL;
}

/* The kernel enters it with no return address, though it may lack the rules that say so. */
static bool is_entry_point(struct cfi *cfi, uint64_t elf_vaddr)
{
	GElf_Ehdr header;

	if (!gelf_getehdr(cfi->code->elf, &header) || !header.e_entry || cfi->kind != MODULE_FILE ||
	    elf_vaddr - header.e_entry >= ENTRY_POINT_SIZE)
		return false;
	/* Without any rules in the file, nothing says where the entry point's code ends. */
	if (!cfi->eh_frame && !cfi->dwarf)
		return false;
	for (uint64_t at = header.e_entry; at < elf_vaddr; at++) {
		if (has_rules(cfi, at))
			return false;
	}
	return true;
}

static bool is_in_plt(const struct cfi *cfi, uint64_t elf_vaddr)
{
	static const char *const names[] = { ".plt", ".iplt" };
	GElf_Shdr header;

	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		for (Elf_Scn *section = NULL;
		     (section = next_section(cfi->code->elf, section, names[i], &header));) {
			if (elf_vaddr - header.sh_addr < header.sh_size)
				return true;
		}
	}
	return false;
}

static bool has_code(const struct cfi *cfi, uint64_t file_offset, const void *code, size_t size)
{
	size_t file_size;
	const char *image = elf_rawfile(cfi->code->elf, &file_size);

	return image && file_offset < file_size && file_size - file_offset >= size &&
	       memcmp(image + file_offset, code, size) == 0;
}

/* A handler returns to the first of these, and is looked up one byte before. */
static bool is_arm64_sigreturn(const struct cfi *cfi, uint64_t file_offset)
{
	/* mov x8, #__NR_rt_sigreturn; svc #0 */
	static const uint8_t code[] = { 0x68, 0x11, 0x80, 0xd2, 0x01, 0x00, 0x00, 0xd4 };

	for (uint64_t back = 0; back <= sizeof(code); back += 4) {
		if (has_code(cfi, (file_offset + 1) / 4 * 4 - back, code, sizeof(code)))
			return cfi->registers->arch == ARCH_ARM64;
	}
	return false;
}

/* glibc ends the rules before the system call, because two threads return from it. */
static bool is_x86_clone(const struct cfi *cfi, uint64_t file_offset)
{
	/* syscall; test %rax, %rax; jl error; then jz thread_start; ret */
	static const uint8_t call[] = { 0x0f, 0x05, 0x48, 0x85, 0xc0, 0x7c };
	static const uint8_t part[] = { 0x74, 0x01, 0xc3 };
	const uint64_t part_offset = sizeof(call) + 1;

	for (uint64_t back = 0; back < part_offset + sizeof(part); back++) {
		if (has_code(cfi, file_offset - back, call, sizeof(call)) &&
		    has_code(cfi, file_offset - back + part_offset, part, sizeof(part)))
			return cfi->registers->arch == ARCH_X86_64;
	}
	return false;
}

static bool elf_vaddr_of(const struct elf_file *file, uint64_t file_offset, uint64_t *elf_vaddr)
{
	vector_for_each(const struct elf_segment, segment, &file->segments) {
		if (file_offset - segment->file_offset < segment->size) {
			*elf_vaddr = file_offset - segment->file_offset + segment->elf_vaddr;
			return true;
		}
	}
	return false;
}

static const struct cfi_row *read_row(struct cfi *cfi, uint64_t file_offset)
{
	uint64_t elf_vaddr;

	if (!elf_vaddr_of(cfi->code, file_offset, &elf_vaddr))
		return &unreadable;
	if (is_arm64_sigreturn(cfi, file_offset))
		return &sigreturn_row;

	OWNED_MEMORY Dwarf_Frame *frame = find_frame(cfi, elf_vaddr);

	if (frame)
		return compile_row(cfi, frame);
	if (is_x86_clone(cfi, file_offset))
		return &clone_row;
	if (is_in_plt(cfi, elf_vaddr))
		return &stub;
	return is_entry_point(cfi, elf_vaddr) ? &outermost : &absent;
}

const struct cfi_row *cfi_find(struct cfi *cfi, uint64_t file_offset)
{
	/* Compilers at run time keep frame pointers, and so does the kernel in its vdso. */
	if (!cfi->code)
		return cfi->kind == MODULE_ANONYMOUS || cfi->kind == MODULE_VDSO ? &absent :
										   &unreadable;

	uint32_t index = map_intern(&cfi->by_offset, file_offset, cfi->rows.len);

	if (index == cfi->rows.len)
		vector_push(&cfi->rows, read_row(cfi, file_offset));
	return cfi->rows.at[index];
}
