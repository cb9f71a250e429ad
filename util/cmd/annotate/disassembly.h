/* A function's instructions, as objdump reads them from the file that was recorded. One thread. */
#pragma once

#include "code/symbol/dso.h"

struct disassembler {
	const char *program; /* NULL for objdump */
	const char *style; /* for its -M, or NULL */
};

struct instruction {
	uint64_t file_offset;
	const char *text;
};

/* It starts as { 0 }, and owns its text. */
struct disassembly {
	VECTOR(struct instruction) instructions; /* by rising offset */
	/* These are set even when there are no instructions. */
	bool has_file;
	uint64_t address_bias; /* the address that code is linked at, less its file offset */
	struct timespec file_time; /* without the file, that of the recording, or zero */
	struct strbuf text;
	struct arena arena;
};

/* `symbol` is NULL for code that has no name, and then the error says why it has none. */
bool dso_disassemble(struct dso *dso, const struct symbol *symbol,
		     const struct disassembler *disassembler, struct disassembly *disassembly,
		     struct error *err);
void disassembly_release(struct disassembly *disassembly);
