/* Code that has no unwind rules, but is known by its section or its bytes. */
#pragma once

#include "arch/registers.h"
#include "code/elf/elf_file.h"
#include "code/unwind/cfi_row.h"

/* Where the kernel enters a program or the dynamic loader. 0 for a library. */
uint64_t special_frame_entry_point(const struct elf_file *file);
bool special_frame_is_sigreturn(const struct elf_file *file, enum arch arch, uint64_t file_offset);
/* Whether the x86-64 function at `file_offset` starts with `push %rbp`. */
bool special_frame_x86_pushes_rbp(const struct elf_file *file, uint64_t file_offset);
/* CFI_STUB, CFI_CLONE, or else CFI_ABSENT. */
enum cfi_kind special_frame_find(const struct elf_file *file, enum arch arch, uint64_t file_offset,
				 uint64_t elf_vaddr);
