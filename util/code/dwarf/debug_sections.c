/*
 * Unpacks compressed DWARF sections before libdw opens a file. One frame in libc needs 8 MB
 * unpacked. libdw would unpack every section that it knows, in turn and with zlib. This unpacks
 * only those in use, in parallel and with a decoder three times as fast.
 */
#include "code/dwarf/debug_sections.h"

#include <libdeflate.h>
#include <zstd.h>

#include "base/hugealloc.h"
#include "base/parallel.h"
#include "base/str.h"

/* ELFCOMPRESS_ZSTD, which glibc defines from 2.37 on. */
#define COMPRESSED_WITH_ZSTD 2
/* The most that deflate can do. zstd beats it on a section that repeats, but not on a whole file.
 */
#define HIGHEST_RATIO 1032

struct packed_section {
	Elf_Scn *section;
	GElf_Chdr header;
	const uint8_t *bytes;
	size_t size;
	void *unpacked; /* NULL if it is damaged */
};

static bool is_used(const char *name)
{
	static const char *const used[] = { "info",  "abbrev",	 "str",	  "str_offsets",
					    "line",  "line_str", "addr",  "ranges",
					    "frame", "rnglists", "types", "aranges" };
	const char *kind = str_after(name, ".debug_");

	for (size_t i = 0; kind && i < ARRAY_SIZE(used); i++) {
		if (str_equal(kind, used[i]))
			return true;
	}
	return false;
}

static bool find_packed_bytes(Elf *elf, struct packed_section *packed, uint64_t *allowed_bytes)
{
	size_t skip = gelf_getclass(elf) == ELFCLASS32 ? sizeof(Elf32_Chdr) : sizeof(Elf64_Chdr);
	const Elf_Data *raw = elf_rawdata(packed->section, NULL);

	if (!raw || raw->d_size <= skip || !gelf_getchdr(packed->section, &packed->header))
		return false;
	packed->bytes = (const uint8_t *)raw->d_buf + skip;
	packed->size = raw->d_size - skip;
	if (!packed->header.ch_size || packed->header.ch_size > *allowed_bytes)
		return false;
	*allowed_bytes -= packed->header.ch_size;
	return true;
}

static bool decode(const struct packed_section *packed, void *to, size_t size)
{
	if (packed->header.ch_type == COMPRESSED_WITH_ZSTD)
		return ZSTD_decompress(to, size, packed->bytes, packed->size) == size;

	struct libdeflate_decompressor *decoder = libdeflate_alloc_decompressor();
	bool whole = decoder && packed->header.ch_type == ELFCOMPRESS_ZLIB &&
		     libdeflate_zlib_decompress(decoder, packed->bytes, packed->size, to, size,
						NULL) == LIBDEFLATE_SUCCESS;

	libdeflate_free_decompressor(decoder);
	return whole;
}

static void unpack(void *sections, size_t index)
{
	struct packed_section *packed = (struct packed_section *)sections + index;
	size_t size = packed->header.ch_size;
	OWNED_MEMORY void *bytes = huge_alloc(size);

	if (bytes && decode(packed, bytes, size))
		packed->unpacked = take(&bytes);
}

static void hide(Elf_Scn *section)
{
	GElf_Shdr header;

	gelf_getshdr(section, &header);
	header.sh_type = SHT_NOBITS;
	header.sh_flags &= ~(GElf_Xword)SHF_COMPRESSED;
	gelf_update_shdr(section, &header);
}

/* libdw asks for the converted data or for the raw data, according to its version. */
static void replace_data(const struct packed_section *packed)
{
	Elf_Data *views[] = { elf_getdata(packed->section, NULL),
			      elf_rawdata(packed->section, NULL) };
	GElf_Shdr header;

	for (size_t i = 0; i < ARRAY_SIZE(views); i++) {
		views[i]->d_buf = packed->unpacked;
		views[i]->d_size = packed->header.ch_size;
		views[i]->d_type = ELF_T_BYTE;
	}
	gelf_getshdr(packed->section, &header);
	header.sh_flags &= ~(GElf_Xword)SHF_COMPRESSED;
	gelf_update_shdr(packed->section, &header);
}

static int compare_sizes(const void *left, const void *right)
{
	const struct packed_section *a = left, *b = right;

	return COMPARE(b->size, a->size);
}

Dwarf *debug_sections_open(struct elf_file *file)
{
	VECTOR(struct packed_section) sections = { 0 };
	GElf_Shdr header;
	size_t names, file_size;

	if (elf_getshdrstrndx(file->elf, &names) != 0 || !elf_rawfile(file->elf, &file_size))
		return NULL;

	uint64_t allowed_bytes = (uint64_t)file_size * HIGHEST_RATIO;

	for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section));) {
		struct packed_section packed = { section };

		if (!gelf_getshdr(section, &header) || !(header.sh_flags & SHF_COMPRESSED))
			continue;

		const char *name = elf_strptr(file->elf, names, header.sh_name);

		if (name && !is_used(name))
			hide(section);
		else if (name && find_packed_bytes(file->elf, &packed, &allowed_bytes))
			vector_push(&sections, packed);
		else
			file->has_damaged_dwarf = true;
	}
	vector_sort(&sections, compare_sizes);
	parallel_for(sections.len, unpack, sections.at);
	vector_for_each(const struct packed_section, packed, &sections) {
		file->has_damaged_dwarf |= !packed->unpacked;
		if (!packed->unpacked)
			continue;
		replace_data(packed);
		vector_push(&file->unpacked, packed->unpacked);
	}
	vector_release(&sections);
	return file->has_damaged_dwarf ? NULL : dwarf_begin_elf(file->elf, DWARF_C_READ, NULL);
}
