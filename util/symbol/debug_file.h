/* Finds the detached symbols of a stripped binary, on this machine's disks only. Any thread. */
#pragma once

#include "symbol/elf_file.h"

/* The debug file that was made from `code`, or NULL. */
struct elf_file *debug_file_open(const struct elf_file *code);
