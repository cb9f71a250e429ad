/* Turns a DSO's unwind tables into rows, and caches them by offset. */
#include "code/unwind/cfi.h"

#include <dwarf.h>
#include <elfutils/libdw.h>

#include "base/hashmap.h"
#include "base/str.h"
#include "code/dwarf/debug_sections.h"
#include "code/elf/debug_file.h"
#include "code/elf/eh_frame.h"
#include "code/elf/go_table.h"
#include "code/unwind/cfi_infer.h"
#include "code/unwind/special_frames.h"

/* The longest entry point that has no rules is the dynamic loader's, with _dl_start_user. */
#define ENTRY_POINT_SIZE 128

struct cfi {
	const struct register_map *registers;
	struct dso *dso;
	struct elf_file *code, *debug;
	struct cursor image; /* all of `code` */
	uint64_t entry_point;
	bool is_go;
	struct go_table go;
	Dwarf_CFI *eh_frame;
	bool sought_debug_frame;
	Dwarf *dwarf; /* the owner of .debug_frame */
	bool has_functions;
	struct function_list functions; /* those of .eh_frame, by offset */

	struct hashmap by_offset;
	VECTOR(const struct cfi_row *) rows;
	struct arena arena;
};

static const struct cfi_row *bare_row(enum cfi_kind kind)
{
	static const struct cfi_row rows[] = {
		[CFI_OUTERMOST] = { .kind = CFI_OUTERMOST },
		[CFI_STUB] = { .kind = CFI_STUB },
		[CFI_CLONE] = { .kind = CFI_CLONE },
		[CFI_SIGRETURN] = { .kind = CFI_SIGRETURN, .is_signal_frame = true },
		[CFI_LINKED] = { .kind = CFI_LINKED },
		[CFI_ABSENT] = { .kind = CFI_ABSENT },
		[CFI_UNREADABLE] = { .kind = CFI_UNREADABLE },
	};

	return &rows[kind];
}

static bool is_for(const struct elf_file *file, const struct register_map *registers)
{
	GElf_Ehdr header;

	return gelf_getehdr(file->elf, &header) && header.e_ident[EI_CLASS] == ELFCLASS64 &&
	       header.e_machine == registers->elf_machine;
}

struct cfi *cfi_new(struct dso *dso, const struct register_map *registers)
{
	struct cfi *cfi = xcalloc(1, sizeof(*cfi));
	OWNED(elf_file) *code = dso_open_elf(dso);

	cfi->registers = registers;
	cfi->dso = dso;
	if (code && is_for(code, registers)) {
		cfi->eh_frame = dwarf_getcfi_elf(code->elf);
		cfi->entry_point = special_frame_entry_point(code);
		cfi->image.at = (uint8_t *)elf_rawfile(code->elf, &cfi->image.left);
		cfi->is_go = go_is_in(code);
		cfi->go = go_table_open(code);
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
	hashmap_release(&cfi->by_offset);
	vector_release(&cfi->functions);
	vector_release(&cfi->rows);
	arena_release(&cfi->arena);
	free(cfi);
}

/* Opening a file unpacks its other debug sections too, so first see that it is worth it. */
static Dwarf *open_debug_frame(struct elf_file *file)
{
	GElf_Shdr header;

	if (!file || !(elf_next_section(file->elf, NULL, ".debug_frame", &header) ||
		       elf_next_section(file->elf, NULL, ".zdebug_frame", &header)))
		return NULL;
	return debug_sections_open(file);
}

/* The caller frees it. */
static Dwarf_Frame *find_frame(struct cfi *cfi, uint64_t elf_vaddr)
{
	Dwarf_Frame *frame;

	if (!dwarf_cfi_addrframe(cfi->eh_frame, elf_vaddr, &frame))
		return frame;
	/* Go's .debug_frame knows nothing of its changes of stack. */
	if (!cfi->sought_debug_frame && !cfi->is_go) {
		cfi->sought_debug_frame = true;
		cfi->dwarf = open_debug_frame(cfi->code);
		if (!cfi->dwarf) {
			cfi->debug = debug_file_find(dso_symbol_search(cfi->dso), cfi->code);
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
		return bare_row(CFI_OUTERMOST);
	if (column == COLUMN_INVALID ||
	    (column == COLUMN_SAME && cfi->registers->lr == NO_REGISTER) ||
	    dwarf_frame_cfa(frame, &ops, &count) || !count)
		return bare_row(CFI_UNREADABLE);

	size_t saved_count = compile_saved(cfi, frame, saved);
	struct cfi_row *row = arena_alloc(&cfi->arena, sizeof(*row) + saved_count * sizeof(*saved));

	row->kind = CFI_RULES;
	row->is_signal_frame = is_signal_frame;
	row->cfa = compile_value(cfi, ops, count);
	row->return_address = return_address;
	row->saved_count = saved_count;
	row->saved = memcpy(row + 1, saved, saved_count * sizeof(*saved));
	return row;
}

/* Whether the code from `start` ends before `file_offset`, or calls a function in between. */
static bool leaves_function(const struct cfi *cfi, uint64_t start, uint64_t file_offset)
{
	struct decoded decoded;

	for (uint64_t at = start; at < file_offset; at += decoded.size) {
		decoded = machine_code_decode(cfi->registers->arch, cfi->image, at);
		if (decoded.flow == FLOW_STOP || decoded.flow == FLOW_RETURN ||
		    (decoded.flow == FLOW_CALL && decoded.target > at &&
		     decoded.target <= file_offset))
			return true;
	}
	return false;
}

static bool is_program(const struct elf_file *file)
{
	return elf_file_has_fixed_addresses(file) || elf_file_section(file, ".interp");
}

/* An entry point without rules, as the dynamic loader's, ends where another function begins. */
static bool is_in_entry_point(struct cfi *cfi, uint64_t file_offset, uint64_t elf_vaddr)
{
	uint64_t distance = elf_vaddr - cfi->entry_point;

	if (!cfi->entry_point || distance >= ENTRY_POINT_SIZE)
		return false;
	for (uint64_t at = cfi->entry_point; at < elf_vaddr; at++) {
		OWNED_MEMORY Dwarf_Frame *frame = find_frame(cfi, at);

		if (frame)
			return false;
	}
	/* POWER's instructions are not decoded. */
	if (cfi->registers->arch == ARCH_POWERPC)
		return cfi->eh_frame;
	/* The entry point of a library of bare assembly may be just its first function. */
	return (cfi->eh_frame || is_program(cfi->code)) &&
	       !leaves_function(cfi, file_offset - distance, file_offset);
}

static const struct cfi_row *go_row(struct cfi *cfi, const struct go_function *function,
				    uint64_t file_offset)
{
	static const struct {
		const char *name;
		enum cfi_kind kind;
		enum go_role role;
	} specials[] = {
		{ "_rt0_amd64_linux", CFI_OUTERMOST },
		{ "_rt0_amd64", CFI_OUTERMOST },
		/* The goroutine that called these may already run on another thread. */
		{ "runtime.mcall", CFI_OUTERMOST },
		{ "gogo", CFI_OUTERMOST },
		{ "runtime.morestack", CFI_GO, GO_MORESTACK },
		{ "runtime.goschedImpl", CFI_GO, GO_YIELD },
		{ "runtime.preemptPark", CFI_GO, GO_YIELD },
		{ "crosscall2", CFI_GO, GO_C_ENTRY },
		{ "runtime.cgocallback", CFI_GO, GO_CALLBACK },
		{ "runtime.systemstack_switch", CFI_GO, GO_LEFT_STACK },
		{ "runtime.asyncPreempt", CFI_GO, GO_INJECTED },
		{ "runtime.sigpanic", CFI_GO, GO_INJECTED },
		{ "runtime.sigpanic0", CFI_GO, GO_INJECTED },
		{ "runtime.clone", CFI_GO, GO_CLONE },
		/* Go flags it as a top frame, but it returns to a signal trampoline. */
		{ "runtime.sigtramp", CFI_GO, GO_PLAIN },
	};
	int32_t size = go_table_frame_size(&cfi->go, function, file_offset);
	struct cfi_row row = { .kind = function->is_top_frame ? CFI_OUTERMOST : CFI_GO,
			       .go_role = function->writes_sp ? GO_SWITCH : GO_PLAIN,
			       .go_frame_size = size };

	if (size < 0)
		return bare_row(CFI_UNREADABLE);
	for (size_t i = 0; i < ARRAY_SIZE(specials); i++) {
		if (str_equal(function->name, specials[i].name)) {
			row.kind = specials[i].kind;
			row.go_role = specials[i].role;
		}
	}
	return arena_copy(&cfi->arena, &row, sizeof(row));
}

static const struct cfi_row *infer_row(struct cfi *cfi, uint64_t file_offset, bool is_return)
{
	struct cfi_rule saved[CFI_INFERRED_RULES_MAX];
	struct cfi_row row;

	if (!cfi_infer(cfi->registers, cfi->image, file_offset, is_return, &row, saved))
		return bare_row(cfi->is_go && !cfi->go.function_count ? CFI_LINKED : CFI_ABSENT);
	row.saved = arena_copy(&cfi->arena, saved, row.saved_count * sizeof(*saved));
	return arena_copy(&cfi->arena, &row, sizeof(row));
}

/* Not inlined, so that the look-up of cached rows saves fewer registers. */
static __attribute__((noinline)) const struct cfi_row *read_row(struct cfi *cfi,
								uint64_t next_offset,
								bool is_return)
{
	enum arch arch = cfi->registers->arch;
	uint64_t file_offset = next_offset - is_return, elf_vaddr;
	struct go_function function;

	if (!elf_file_vaddr_of(cfi->code, file_offset, &elf_vaddr))
		return bare_row(CFI_UNREADABLE);
	/*
	 * The entry point has no caller. Some C libraries' rules say so only from its second
	 * instruction on.
	 */
	if (elf_vaddr && elf_vaddr == cfi->entry_point)
		return bare_row(CFI_OUTERMOST);
	if (special_frame_is_sigreturn(cfi->code, arch, next_offset))
		return bare_row(CFI_SIGRETURN);
	if (go_table_find(&cfi->go, file_offset, &function))
		return go_row(cfi, &function, file_offset);

	OWNED_MEMORY Dwarf_Frame *frame = find_frame(cfi, elf_vaddr);

	if (frame)
		return compile_row(cfi, frame);
	if (is_in_entry_point(cfi, file_offset, elf_vaddr))
		return bare_row(CFI_OUTERMOST);

	enum cfi_kind kind = special_frame_find(cfi->code, arch, file_offset, elf_vaddr);

	return kind == CFI_ABSENT ? infer_row(cfi, next_offset, is_return) : bare_row(kind);
}

const struct cfi_row *cfi_find(struct cfi *cfi, uint64_t file_offset, bool is_return)
{
	if (!cfi->code)
		return bare_row(dso_keeps_frame_pointer(cfi->dso) ? CFI_ABSENT : CFI_UNREADABLE);

	uint32_t index = hashmap_intern(&cfi->by_offset, file_offset * 2 + is_return,
					cfi->rows.len);

	if (index == cfi->rows.len)
		vector_push(&cfi->rows, read_row(cfi, file_offset, is_return));
	return cfi->rows.at[index];
}

bool cfi_has_code(const struct cfi *cfi)
{
	return cfi->code;
}

struct decoded cfi_call_before(const struct cfi *cfi, uint64_t file_offset)
{
	return machine_code_call_before(cfi->registers->arch, cfi->image, file_offset);
}

bool cfi_callee_has_rules(struct cfi *cfi, uint64_t file_offset)
{
	struct decoded call = cfi_call_before(cfi, file_offset);

	return call.flow == FLOW_CALL && cfi->registers->arch == ARCH_X86_64 &&
	       special_frame_x86_pushes_rbp(cfi->code, call.target) &&
	       cfi_find(cfi, call.target, false)->kind == CFI_RULES;
}

bool cfi_is_described(struct cfi *cfi, uint64_t file_offset)
{
	struct decoded first = machine_code_decode(cfi->registers->arch, cfi->image, file_offset);

	/* The first may be an endbr64. */
	if (first.flow == FLOW_NEXT && !first.move_count)
		first = machine_code_decode(cfi->registers->arch, cfi->image,
					    file_offset + first.size);
	return cfi_find(cfi, file_offset, false)->kind == CFI_RULES && first.flow != FLOW_JUMP &&
	       first.flow != FLOW_JUMP_BY_GOT && first.flow != FLOW_JUMP_INDIRECT;
}

static int compare_functions(const void *left, const void *right)
{
	const struct function_bounds *a = left, *b = right;

	return COMPARE(a->file_offset, b->file_offset);
}

static int compare_with_function(const void *key, const void *element)
{
	const struct function_bounds *function = element;
	uint64_t file_offset = *(const uint64_t *)key;

	return file_offset < function->file_offset ?
		       -1 :
		       file_offset - function->file_offset >= function->size;
}

static struct function_bounds find_function(struct cfi *cfi, uint64_t file_offset)
{
	const struct function_bounds *found = NULL;
	struct go_function go;

	if (go_table_find(&cfi->go, file_offset, &go))
		return (struct function_bounds){ .file_offset = go.file_offset, .size = go.size };
	if (cfi->code && !cfi->has_functions) {
		eh_frame_list_functions(cfi->code, &cfi->functions);
		vector_sort(&cfi->functions, compare_functions);
		cfi->has_functions = true;
	}
	if (cfi->functions.len)
		found = bsearch(&file_offset, cfi->functions.at, cfi->functions.len, sizeof(*found),
				compare_with_function);
	return found ? *found : (struct function_bounds){ 0 };
}

uint64_t cfi_function_start(struct cfi *cfi, uint64_t file_offset)
{
	return find_function(cfi, file_offset).file_offset;
}

uint64_t cfi_closure_parent(const struct cfi *cfi, uint64_t file_offset)
{
	struct go_function closure, parent;

	return go_table_find(&cfi->go, file_offset, &closure) &&
			       go_table_find_parent(&cfi->go, &closure, &parent) ?
		       parent.file_offset :
		       0;
}

uint64_t cfi_find_call(struct cfi *cfi, uint64_t caller, uint64_t callee)
{
	struct function_bounds bounds = find_function(cfi, caller);
	uint64_t return_offset = 0;
	unsigned count = machine_code_find_calls(cfi->registers->arch, cfi->image,
						 bounds.file_offset, bounds.size, callee,
						 &return_offset);

	return count > 1 ? bounds.file_offset + 1 : return_offset;
}

bool cfi_may_jump_to(struct cfi *cfi, uint64_t start, uint64_t target)
{
	struct function_bounds bounds = find_function(cfi, start);
	struct decoded decoded;

	if (!bounds.size || target - bounds.file_offset < bounds.size)
		return true;
	for (uint64_t at = start; at - bounds.file_offset < bounds.size && at < cfi->image.left;
	     at += MAX(decoded.size, 1)) {
		decoded = machine_code_decode(cfi->registers->arch, cfi->image, at);
		if (decoded.flow == FLOW_JUMP_INDIRECT || decoded.flow == FLOW_JUMP_BY_GOT ||
		    ((decoded.flow == FLOW_JUMP || decoded.flow == FLOW_BRANCH) &&
		     decoded.target - bounds.file_offset >= bounds.size))
			return true;
	}
	return false;
}
