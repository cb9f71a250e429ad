/*
 * Where functions start and end, by the unwind tables that stripping leaves in place. For the
 * thread that has the file.
 */
#pragma once

#include "code/elf/elf_file.h"

struct function_bounds {
	uint64_t elf_vaddr, file_offset, size;
};

VECTOR_TYPE(function_list, struct function_bounds);

void eh_frame_list_functions(const struct elf_file *file, struct function_list *functions);
