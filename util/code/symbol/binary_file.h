/* Finds the file that a binary was mapped from, and checks that it is the recorded build. */
#pragma once

#include "code/symbol/binary.h"

/*
 * The pinned file if a recorder tried to pin one. Otherwise the file at the path, of whichever
 * build, unless only debuginfod has the recorded one. The caller frees it. NULL, with errno, if
 * there is none.
 */
struct elf_file *binary_open_file(struct binary *binary);
bool binary_is_recorded_file(const struct binary *binary, const struct elf_file *file);
/* When the pinned file was modified, or MODIFIED_UNKNOWABLE. */
uint64_t binary_pinned_time_ns(const struct binary *binary);
