/* Recognises entry points, signal trampolines, clone and stubs, which have no unwind rules. */
#include "code/unwind/special_frames.h"

#define ENDBR64 "\xf3\x0f\x1e\xfa"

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
uint64_t special_frame_entry_point(const struct elf_file *file)
{
	bool is_vdso = !file->status.st_size;
	GElf_Ehdr header;
	GElf_Shdr section;

	if (is_vdso || !gelf_getehdr(file->elf, &header) ||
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

bool special_frame_is_sigreturn(const struct elf_file *file, enum arch arch, uint64_t file_offset)
{
	/* Each loads the number of rt_sigreturn, and then makes the system call. */
	static const struct {
		enum arch arch;
		uint8_t load_size, size;
		const char *code;
	} trampolines[] = {
		{ ARCH_X86_64, 7, 9, "\x48\xc7\xc0\x0f\0\0\0\x0f\x05" },
		{ ARCH_X86_64, 5, 7, "\xb8\x0f\0\0\0\x0f\x05" },
		{ ARCH_ARM64, 4, 8, "\x68\x11\x80\xd2\x01\0\0\xd4" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(trampolines); i++) {
		const uint8_t positions[] = { 0, trampolines[i].load_size, trampolines[i].size };

		for (size_t j = 0; j < sizeof(positions) && trampolines[i].arch == arch; j++) {
			if (has_code(file, file_offset - positions[j], trampolines[i].code,
				     trampolines[i].size))
				return true;
		}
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

bool special_frame_x86_pushes_rbp(const struct elf_file *file, uint64_t file_offset)
{
	return has_code(file, file_offset, "\x55", 1) ||
	       has_code(file, file_offset, ENDBR64 "\x55", strlen(ENDBR64) + 1);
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

enum cfi_kind special_frame_find(const struct elf_file *file, enum arch arch, uint64_t file_offset,
				 uint64_t elf_vaddr)
{
	if (arch == ARCH_X86_64 && is_x86_clone(file, file_offset))
		return CFI_CLONE;
	return is_in_stub_section(file, elf_vaddr) ? CFI_STUB : CFI_ABSENT;
}
