/* Searches an ELF file's code for CALLGRIND_TOGGLE_COLLECT. */
#include "cmd/simulate/toggle.h"

#include "code/elf/elf_file.h"

/* The request's number. All of callgrind's have the same upper half, "CT". */
#define TOGGLE_REQUEST 0x43540002u
#define UPPER_HALF (TOGGLE_REQUEST >> 16)
/* Between the opcode of a mov and its immediate: ModRM, SIB and a displacement. */
#define X86_OPERAND_BYTES_MAX 6

static const struct architecture {
	uint16_t machine;
	uint32_t marker[2]; /* how the instructions of every request to valgrind begin */
	/* An instruction that loads UPPER_HALF, or 0 where a number is loaded in one piece. */
	uint32_t load_mask, load;
} architectures[] = {
	{ EM_X86_64, { 0x03c7c148, 0x0dc7c148 } }, /* rol $3,%rdi; rol $13,%rdi */
	{ EM_386, { 0xc103c7c1, 0xc7c10dc7 } },
	{ EM_AARCH64, { 0x93cc0d8c, 0x93cc358c }, 0x5fffffe0, 0x52a00000 | UPPER_HALF << 5 },
	{ EM_PPC64, { 0x78001800, 0x78006800 }, 0xfc1fffff, 0x3c000000 | UPPER_HALF },
};

static const uint8_t *find(const uint8_t *at, const uint8_t *end, const void *bytes, size_t size)
{
	return memmem(at, (size_t)(end - at), bytes, size);
}

static bool follows_x86_mov(const uint8_t *start, const uint8_t *at)
{
	return at - start > X86_OPERAND_BYTES_MAX &&
	       ((at[-1] & 0xf8) == 0xb8 ||
		memchr(at - X86_OPERAND_BYTES_MAX - 1, 0xc7, X86_OPERAND_BYTES_MAX));
}

/* Whether TOGGLE_REQUEST is the immediate of a mov, or an aligned constant. */
static bool has_whole_number(const uint8_t *start, const uint8_t *end)
{
	const uint32_t number = TOGGLE_REQUEST;

	for (const uint8_t *at = start; (at = find(at, end, &number, sizeof(number))); at++)
		if (follows_x86_mov(start, at) || (uintptr_t)at % sizeof(number) == 0)
			return true;
	return false;
}

/* A compiler may compute the lower half, so any callgrind request counts as a match. */
static bool loads_upper_half(const struct architecture *architecture, const uint8_t *at,
			     const uint8_t *end)
{
	uint32_t word;

	for (; architecture->load && end - at >= (ptrdiff_t)sizeof(word); at += sizeof(word)) {
		memcpy(&word, at, sizeof(word));
		if ((word & architecture->load_mask) == architecture->load)
			return true;
	}
	return false;
}

/* Where the last segment ends. Symbols and DWARF come after it. */
static size_t loaded_size(const struct elf_file *file)
{
	uint64_t size = 0;

	vector_for_each(const struct elf_segment, segment, &file->segments)
		size = MAX(size, segment->file_offset + segment->size);
	return (size_t)MIN(size, (uint64_t)file->status.st_size);
}

bool file_holds_toggle_request(const char *path)
{
	OWNED(elf_file) *file = elf_file_open(path);
	GElf_Ehdr header;

	if (!file || !file->mapping || !gelf_getehdr(file->elf, &header))
		return false;

	const uint8_t *start = (const uint8_t *)file->mapping, *end = start + loaded_size(file);

	for (size_t i = 0; i < ARRAY_SIZE(architectures); i++) {
		const struct architecture *each = &architectures[i];

		if (each->machine == header.e_machine)
			return find(start, end, each->marker, sizeof(each->marker)) &&
			       (has_whole_number(start, end) || loads_upper_half(each, start, end));
	}
	return false;
}
