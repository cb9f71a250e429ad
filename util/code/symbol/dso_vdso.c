/* The kind of DSO for the vdso, which is read from this process if the kernel is the same. */
#include <endian.h>

#include "base/str.h"
#include "code/elf/build_id.h"
#include "code/symbol/binary.h"
#include "code/symbol/dso_kernel.h"

/* An entry point of the vdso that is no longer than this only passes its arguments on. */
#define LONGEST_WRAPPER 32

static bool is_vdso(const char *path)
{
	return str_equal(path, VDSO_PATH) || str_equal(path, VDSO32_PATH);
}

static void init(struct dso *dso)
{
	dso->name = VDSO_PATH;
}

static void release(struct dso *dso)
{
	struct binary *binary = binary_of(dso);

	synthetic_symbols_free(binary->synthetic);
	binary_dwarf_free(binary->dwarf);
	binary_release(binary);
}

static struct elf_file *open_vdso(const struct dso *dso)
{
	return str_equal(dso->path, VDSO_PATH) ? elf_file_open_vdso() : NULL;
}

/* The vdso is part of the kernel, whose build id may stand in for its own. */
static bool is_recorded_vdso(const struct dso *dso, const struct elf_file *file)
{
	struct build_id recorded = dso_recorded_build_id(dso);

	return recorded.size ? build_id_equal(&recorded, &file->build_id) :
			       dsos_recorded_on_this_kernel(dso->set);
}

static struct elf_file *open_elf(struct dso *dso)
{
	OWNED(elf_file) *file = open_vdso(dso);

	return file && is_recorded_vdso(dso, file) ? take(&file) : NULL;
}

static struct build_id build_id(struct dso *dso)
{
	OWNED(elf_file) *file = open_vdso(dso);

	return file ? file->build_id : (struct build_id){ 0 };
}

static void load(struct dso *dso)
{
	OWNED(elf_file) *file = open_elf(dso);

	if (!file) {
		dso_add_problem(dso,
				"the recorded vdso is not known to be this kernel's 64-bit one");
		return;
	}
	binary_of(dso)->code = take(&file);
	if (!binary_add_symbols(binary_of(dso)))
		dso_add_problem(dso, "the vdso is stripped of all but its entry points");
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
static const char *entry_point_name(const struct binary *binary,
				    const struct function_list *functions, uint64_t body)
{
	const struct symbol *only = NULL;

	vector_for_each(const struct function_bounds, function, functions) {
		if (wrapped_body(binary->code, function) != body)
			continue;
		if (only)
			return NULL;
		only = symtab_find(&binary->dso.symtab, function->file_offset);
	}
	return only ? only->name : NULL;
}

static const struct symbol *find_symbol(struct dso *dso, uint64_t file_offset)
{
	return binary_find_symbol(binary_of(dso), file_offset, entry_point_name);
}

const struct dso_ops vdso_dso_ops = {
	.size = sizeof(struct binary),
	.keeps_frame_pointer = true,
	.no_file = "the vdso is made by the kernel, and is in no file",
	.matches = is_vdso,
	.init = init,
	.release = release,
	.map = dso_map_from_start, /* old kernels put an address in the offset */
	.load = load,
	.find_symbol = find_symbol,
	.find_source = binary_find_source,
	.source_problem = binary_source_problem,
	.open_elf = open_elf,
	.build_id = build_id,
	.is_unverified = dso_kernel_is_unverified,
};
