/* Makes symbols for a binary's PLT stubs and stripped functions, at the first need. */
#include <inttypes.h>

#include "code/symbol/binary.h"
#include "code/symbol/plt.h"

struct synthetic_symbols {
	struct symtab stubs, bounds;
	bool has_bounds;
	struct arena names;
};

static void add_bounds(struct binary *binary, function_namer *name_function)
{
	struct function_list functions = { 0 };

	eh_frame_list_functions(binary->code, &functions);
	vector_for_each(const struct function_bounds, function, &functions) {
		struct symbol symbol = { function->file_offset, function->size };

		if (name_function)
			symbol.name = name_function(binary, &functions, function->file_offset);
		if (!symbol.name)
			symbol.name = arena_printf(&binary->synthetic->names,
						   PLACEHOLDER_PREFIX "%s+0x%" PRIx64 "]",
						   binary->dso.name, function->elf_vaddr);
		symtab_add(&binary->synthetic->bounds, symbol, SYMBOL_LOCAL);
	}
	vector_release(&functions);
}

const struct symbol *binary_find_symbol(struct binary *binary, uint64_t file_offset,
					function_namer *name_function)
{
	const struct symbol *listed = symtab_find(&binary->dso.symtab, file_offset);
	struct synthetic_symbols *synthetic = binary->synthetic;

	if (binary->is_overwritten)
		return listed && symtab_has_readable_name(listed) ? listed : NULL;
	/* mold lists its stubs, as callee$plt. */
	if (!binary->code || (listed && !strstr(listed->name, "$plt")))
		return listed;
	if (!synthetic) {
		synthetic = binary->synthetic = xcalloc(1, sizeof(*synthetic));
		plt_add_stubs(&synthetic->stubs, binary->code, &binary->dso.symtab,
			      &synthetic->names);
		symtab_finish(&synthetic->stubs);
	}

	const struct symbol *stub = symtab_find(&synthetic->stubs, file_offset);

	if (stub || listed)
		return stub ? stub : listed;
	if (!synthetic->has_bounds) {
		add_bounds(binary, name_function);
		symtab_finish(&synthetic->bounds);
		synthetic->has_bounds = true;
	}
	return symtab_find(&synthetic->bounds, file_offset);
}

void synthetic_symbols_free(struct synthetic_symbols *synthetic)
{
	if (!synthetic)
		return;
	symtab_release(&synthetic->stubs);
	symtab_release(&synthetic->bounds);
	arena_release(&synthetic->names);
	free(synthetic);
}
