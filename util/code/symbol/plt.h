/* The stubs through which x86-64 and arm64 code calls other DSOs. For the file's thread. */
#pragma once

#include "code/elf/elf_file.h"
#include "code/symbol/symtab.h"

/* Adds each as "callee@plt", with names in `arena`. `functions` names the file's own ifuncs. */
void plt_add_stubs(struct symtab *symtab, const struct elf_file *file,
		   const struct symtab *functions, struct arena *arena);
