#include "symbol/landmarks.h"

#include <endian.h>

#include "base/str.h"

#define ENDBR64 "\xf3\x0f\x1e\xfa"

Elf_Scn *elf_next_section(Elf *elf, Elf_Scn *section, const char *prefix, GElf_Shdr *header)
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

static bool needs_libraries(Elf *elf)
{
	GElf_Shdr header;
	Elf_Data *data = elf_getdata(elf_next_section(elf, NULL, ".dynamic", &header), NULL);
	GElf_Dyn entry;

	for (int i = 0; gelf_getdyn(data, i, &entry) && entry.d_tag != DT_NULL; i++) {
		if (entry.d_tag == DT_NEEDED)
			return true;
	}
	return false;
}

/* Older linkers give a library the start of its code as an entry point. */
uint64_t landmark_entry_point(const struct elf_file *file)
{
	GElf_Ehdr header;
	GElf_Shdr section;

	if (file->image || !gelf_getehdr(file->elf, &header) ||
	    (!elf_next_section(file->elf, NULL, ".interp", &section) && needs_libraries(file->elf)))
		return 0;
	return header.e_entry;
}

static bool has_code(const struct elf_file *file, uint64_t file_offset, const void *code,
		     size_t size)
{
	size_t file_size;
	const char *image = elf_rawfile(file->elf, &file_size);

	return image && file_offset < file_size && file_size - file_offset >= size &&
	       memcmp(image + file_offset, code, size) == 0;
}

/* A handler returns to the first of these, and is looked up one byte before. */
bool landmark_is_sigreturn(const struct elf_file *file, enum arch arch, uint64_t file_offset)
{
	/* mov x8, #__NR_rt_sigreturn; svc #0 */
	static const uint8_t code[] = { 0x68, 0x11, 0x80, 0xd2, 0x01, 0x00, 0x00, 0xd4 };

	for (uint64_t back = 0; back <= sizeof(code); back += 4) {
		if (has_code(file, (file_offset + 1) / 4 * 4 - back, code, sizeof(code)))
			return arch == ARCH_ARM64;
	}
	return false;
}

/* glibc ends the rules before the system call, because two threads return from it. */
static bool is_x86_clone(const struct elf_file *file, uint64_t file_offset)
{
	/* syscall; test %rax, %rax; jl error; then jz thread_start; ret */
	static const uint8_t call[] = { 0x0f, 0x05, 0x48, 0x85, 0xc0, 0x7c };
	static const uint8_t part[] = { 0x74, 0x01, 0xc3 };
	const uint64_t part_offset = sizeof(call) + 1;

	for (uint64_t back = 0; back < part_offset + sizeof(part); back++) {
		if (has_code(file, file_offset - back, call, sizeof(call)) &&
		    has_code(file, file_offset - back + part_offset, part, sizeof(part)))
			return true;
	}
	return false;
}

/* Before each of these the return address is on top of the stack. */
static bool is_x86_function_edge(const struct elf_file *file, uint64_t file_offset)
{
	static const char *const edges[] = {
		ENDBR64, "\x55\x48\x89\xe5", /* push %rbp; mov %rsp, %rbp */
		"\xc3", /* ret */
	};

	for (size_t i = 0; i < ARRAY_SIZE(edges); i++) {
		if (has_code(file, file_offset, edges[i], strlen(edges[i])))
			return true;
	}
	return false;
}

bool landmark_x86_callee(const struct elf_file *file, uint64_t file_offset, uint64_t *callee)
{
	size_t size;
	const char *image = elf_rawfile(file->elf, &size);
	uint32_t distance;

	if (file_offset > size || !has_code(file, file_offset - 1 - sizeof(distance), "\xe8", 1))
		return false;
	memcpy(&distance, image + file_offset - sizeof(distance), sizeof(distance));
	*callee = file_offset + (uint64_t)(int32_t)le32toh(distance);
	if (has_code(file, *callee, ENDBR64, strlen(ENDBR64)))
		*callee += strlen(ENDBR64);
	return has_code(file, *callee, "\x55", 1);
}

static bool is_in_stub_section(const struct elf_file *file, uint64_t elf_vaddr)
{
	static const struct {
		const char *prefix;
		uint64_t size; /* of the part that has no frame */
	} stubs[] = {
		{ ".plt", UINT64_MAX }, { ".iplt", UINT64_MAX }, { ".init", 1 }, { ".fini", 1 }
	};
	GElf_Shdr header;

	for (size_t i = 0; i < ARRAY_SIZE(stubs); i++) {
		for (Elf_Scn *section = NULL;
		     (section = elf_next_section(file->elf, section, stubs[i].prefix, &header));) {
			if (elf_vaddr - header.sh_addr < MIN(header.sh_size, stubs[i].size))
				return true;
		}
	}
	return false;
}

enum cfi_kind landmark_find(const struct elf_file *file, enum arch arch, uint64_t file_offset,
			    uint64_t elf_vaddr)
{
	GElf_Shdr header;

	if (arch == ARCH_X86_64 && is_x86_clone(file, file_offset))
		return CFI_CLONE;
	if (is_in_stub_section(file, elf_vaddr) ||
	    (arch == ARCH_X86_64 && is_x86_function_edge(file, file_offset)))
		return CFI_STUB;
	return elf_next_section(file->elf, NULL, ".go.buildinfo", &header) ? CFI_LINKED :
									     CFI_ABSENT;
}
