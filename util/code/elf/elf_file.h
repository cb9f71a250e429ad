/*
 * An ELF file, mapped into memory. It holds no descriptor, and trusts nothing that the file says.
 * One thread at a time, because libelf does no locking.
 */
#pragma once

#include <gelf.h>
#include <stdbool.h>
#include <sys/stat.h>

#include "base/cursor.h"
#include "base/vector.h"
#include "data/dso_id.h"

struct elf_segment {
	uint64_t elf_vaddr, file_offset, size;
};

struct elf_file {
	Elf *elf;
	struct build_id build_id;
	struct stat status; /* zero for the vdso */
	VECTOR(struct elf_segment) segments;
	char *path; /* NULL for an image */
	void *image; /* the bytes of one that is in no file */
	VECTOR(void *) unpacked; /* the contents of sections that were compressed */
	const char *mapping; /* NULL for an image */
	uint64_t head_hash; /* of the mapping's first bytes, when it was opened */
	bool has_damaged_dwarf; /* one of those could not be unpacked */
	unsigned other_owners;
};

/* Returns NULL and sets errno, to ENOEXEC for what is not an ELF file. */
struct elf_file *elf_file_open(const char *path);
/* The same, but libelf keeps the descriptor, which the caller closes after ELF_C_FDREAD. */
struct elf_file *elf_file_open_with_descriptor(const char *path, int *fd);
/* This process's vdso, or NULL. */
struct elf_file *elf_file_open_vdso(void);
/* Takes `image` over, for free(). NULL if it is not ELF. */
struct elf_file *elf_file_from_image(void *image, size_t size);
/* The same file read into memory, where no writer reaches it; NULL if `path` is no longer it. */
struct elf_file *elf_file_copy(const struct elf_file *file, const char *path);
/* Adds an owner, who must free it too. */
struct elf_file *elf_file_share(struct elf_file *file);
void elf_file_free(struct elf_file *file);
DEFINE_OWNED(elf_file);

/* Steps to the next section whose name starts with `prefix`. NULL comes first and last. */
Elf_Scn *elf_next_section(Elf *elf, Elf_Scn *section, const char *prefix, GElf_Shdr *header);
/* The section of that name, if it has contents, or NULL. */
Elf_Scn *elf_file_section(const struct elf_file *file, const char *name);
/* Its bytes, in the file's byte order. The cursor has failed if there is no such section. */
struct cursor elf_file_contents(const struct elf_file *file, const char *name);
/* Whether it ends before its section headers, which a linker puts last. */
bool elf_file_is_cut_short(const struct elf_file *file);
bool elf_file_has_dwarf(const struct elf_file *file);
/* Whether it is a program that is not position-independent. */
bool elf_file_has_fixed_addresses(const struct elf_file *file);
/* The path of its dynamic loader, or NULL. */
const char *elf_file_loader(const struct elf_file *file);
/* Where the byte that is linked at `elf_vaddr` lies in the file, and the reverse. */
bool elf_file_offset_of(const struct elf_file *file, uint64_t elf_vaddr, uint64_t *file_offset);
bool elf_file_vaddr_of(const struct elf_file *file, uint64_t file_offset, uint64_t *elf_vaddr);
/* Whether this is the file that the kernel reports under that device and inode when mapped. */
bool elf_file_has_inode(const struct elf_file *file, uint64_t device, uint64_t inode);
uint64_t elf_file_modified_ns(const struct elf_file *file);
/* Whether its mapping has come to show other contents. False for NULL. Any thread. */
bool elf_file_has_changed(const struct elf_file *file);
/* Whether `status` shows the same file, unchanged since it was opened. */
bool elf_file_is_as(const struct elf_file *file, const struct stat *status);
