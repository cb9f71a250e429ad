/* Names for the code of an ELF image that its symbols leave out, made at the first need. */
#include <endian.h>
#include <inttypes.h>

#include "base/cursor.h"
#include "base/str.h"
#include "code/elf/eh_frame.h"
#include "code/symbol/dso_private.h"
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
static const char *entry_point_name(const struct dso *dso, const struct function_list *functions,
				    uint64_t body)
{
	const struct symbol *only = NULL;

	vector_for_each(const struct function_bounds, function, functions) {
		if (wrapped_body(dso->code, function) != body)
			continue;
		if (only)
			return NULL;
		only = symtab_find(&dso->symtab, function->file_offset);
	}
	return only ? only->name : NULL;
}

static void add_bounds(struct dso *dso)
{
	struct function_list functions = { 0 };

	eh_frame_list_functions(dso->code, &functions);
	vector_for_each(const struct function_bounds, function, &functions) {
		struct symbol symbol = { function->file_offset, function->size };

		if (dso->kind == DSO_VDSO)
			symbol.name = entry_point_name(dso, &functions, function->file_offset);
		if (!symbol.name)
			symbol.name = arena_printf(&dso->made_names,
						   PLACEHOLDER_PREFIX "%s+0x%" PRIx64 "]",
						   dso->name, function->elf_vaddr);
		symtab_add(&dso->bounds, symbol, SYMBOL_LOCAL);
	}
	vector_release(&functions);
}

const struct symbol *dso_infer_symbol(struct dso *dso, uint64_t file_offset,
				      const struct symbol *listed)
{
	/* mold lists its stubs, as callee$plt. */
	if (!dso->code || (listed && !strstr(listed->name, "$plt")))
		return listed;
	if (!dso->has_stubs) {
		plt_add_stubs(&dso->stubs, dso->code, &dso->symtab, &dso->made_names);
		symtab_finish(&dso->stubs);
		dso->has_stubs = true;
	}

	const struct symbol *stub = symtab_find(&dso->stubs, file_offset);

	if (stub || listed)
		return stub ? stub : listed;
	if (!dso->has_bounds) {
		add_bounds(dso);
		symtab_finish(&dso->bounds);
		dso->has_bounds = true;
	}
	return symtab_find(&dso->bounds, file_offset);
}
