/* Names for the code of an ELF image that its symbols leave out, made at the first need. */
#include <endian.h>
#include <inttypes.h>

#include "base/cursor.h"
#include "base/str.h"
#include "code/symbol/dso_private.h"
#include "code/symbol/eh_frame.h"
#include "code/symbol/plt.h"

#define PLACEHOLDER_PREFIX "[unknown "
/* An entry point of the vdso that is no longer than this only passes its arguments on. */
#define LONGEST_WRAPPER 32

bool symbol_name_is_placeholder(const char *name)
{
	return str_after(name, PLACEHOLDER_PREFIX) != NULL;
}

/* The file offset to which a short function's last instruction jumps, or 0. */
static uint64_t wrapped_body(const struct elf_file *file, const struct function_bounds *wrapper)
{
	uint64_t end = wrapper->file_offset + wrapper->size;
	size_t file_size;
	const uint8_t *image = (uint8_t *)elf_rawfile(file->elf, &file_size);
	GElf_Ehdr header;

	if (wrapper->size < 4 || wrapper->size > LONGEST_WRAPPER || end > file_size ||
	    !gelf_getehdr(file->elf, &header))
		return 0;

	struct cursor last = cursor_over(image + end - 4, 4, BYTE_ORDER != LITTLE_ENDIAN);
	uint32_t word = cursor_u32(&last);

	if (header.e_machine == EM_X86_64 && wrapper->size > 4 && image[end - 5] == 0xe9)
		return end + (uint64_t)(int32_t)word;
	if (header.e_machine == EM_AARCH64 && word >> 26 == 5)
		return end - 4 + (uint64_t)((int32_t)(word << 6) / 16);
	return 0;
}

/* The name of the only entry point that jumps to `body`, or NULL. */
static const char *entry_point_name(const struct module *module,
				    const struct function_list *functions, uint64_t body)
{
	const struct symbol *only = NULL;

	vector_for_each(const struct function_bounds, function, functions) {
		if (wrapped_body(module->code, function) != body)
			continue;
		if (only)
			return NULL;
		only = symtab_find(&module->symtab, function->file_offset);
	}
	return only ? only->name : NULL;
}

static void add_bounds(struct module *module)
{
	struct function_list functions = { 0 };

	eh_frame_list_functions(module->code, &functions);
	vector_for_each(const struct function_bounds, function, &functions) {
		struct symbol symbol = { function->file_offset, function->size };

		if (module->kind == MODULE_VDSO)
			symbol.name = entry_point_name(module, &functions, function->file_offset);
		if (!symbol.name)
			symbol.name = arena_printf(&module->made_names,
						   PLACEHOLDER_PREFIX "%s+0x%" PRIx64 "]",
						   module->name, function->elf_vaddr);
		symtab_add(&module->bounds, symbol, SYMBOL_LOCAL);
	}
	vector_release(&functions);
}

const struct symbol *module_infer_symbol(struct module *module, uint64_t file_offset,
					 const struct symbol *listed)
{
	/* mold lists its stubs, as callee$plt. */
	if (!module->code || (listed && !strstr(listed->name, "$plt")))
		return listed;
	if (!module->has_stubs) {
		plt_add_stubs(&module->stubs, module->code, &module->symtab, &module->made_names);
		symtab_finish(&module->stubs);
		module->has_stubs = true;
	}

	const struct symbol *stub = symtab_find(&module->stubs, file_offset);

	if (stub || listed)
		return stub ? stub : listed;
	if (!module->has_bounds) {
		add_bounds(module);
		symtab_finish(&module->bounds);
		module->has_bounds = true;
	}
	return symtab_find(&module->bounds, file_offset);
}
