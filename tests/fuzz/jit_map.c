/*
 * A runtime's map. Each address belongs to the last line that holds it.
 * libFuzzer: -runs=50000 -max_len=1024
 */
#include "symbol/jit_map.h"

#include "inputs.h"

static void check_lookup(struct symtab *symtab, const struct jit_lines *lines, uint64_t address)
{
	const struct symbol *found = symtab_find(symtab, address);
	const char *name = NULL;

	vector_for_each(const struct symbol, line, lines)
		if (address - line->file_offset < line->size)
			name = line->name;
	REQUIRE(found ? found->name == name : !name);
	REQUIRE(!found || symtab_readable_name(symtab, found));
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	SCOPED(arena) arena = { 0 };
	SCOPED(symtab) symtab = { 0 };
	struct jit_lines lines = { 0 };

	jit_map_parse((const char *)bytes, size, &arena, &lines);
	jit_map_add(&symtab, &lines);
	symtab_finish(&symtab);
	vector_for_each(const struct symbol, line, &lines) {
		REQUIRE(*line->name && !strchr(line->name, '\n'));
		for (uint64_t before = 0; before < 2; before++) {
			check_lookup(&symtab, &lines, line->file_offset - before);
			check_lookup(&symtab, &lines, line->file_offset + line->size - before);
		}
	}
	vector_release(&lines);
	return 0;
}
