/* The DWARF of a binary, from its own file or its debug file. Nothing is read before a look-up. */
#pragma once

#include "code/dwarf/dwarf_index.h"
#include "code/symbol/binary.h"

/* The offset of a last embedded frame that says that other frames could not be embedded. */
#define SOURCE_LEFT_OUT UINT64_MAX

/* The binary's DWARF and the address in it of `file_offset`, or NULL. */
struct dwarf_index *binary_dwarf_at(struct binary *binary, uint64_t file_offset,
				    uint64_t *elf_vaddr);
void binary_dwarf_free(struct binary_dwarf *debug);

/* These are operations of struct dso_ops. */
struct source_frames binary_find_source(struct dso *dso, uint64_t file_offset, bool with_lines);
const struct note *binary_source_problem(const struct dso *dso);
bool binary_check_files(struct dso *dso);
