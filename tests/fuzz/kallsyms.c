/*
 * /proc/kallsyms, and after a form feed /proc/modules.
 * libFuzzer: -runs=30000 -max_len=1024
 */
#include "code/symbol/kallsyms.h"

#include "inputs.h"

/* Whether a line gives this address to this name. */
static bool is_listed(const char *text, uint64_t address, const char *name)
{
	for (const char *line = text, *end; (end = strchr(line, '\n')); line = end + 1) {
		char *rest;

		if (strtoull(line, &rest, 16) == address && end - rest >= 3 &&
		    str_after(rest + 3, name))
			return true;
	}
	return false;
}

static void check_module(const struct kallsyms *kallsyms, const char *text, const char *module,
			 uint64_t base)
{
	SCOPED(symtab) symtab = { 0 };

	kallsyms_add(kallsyms, module, base, &symtab);
	symtab_finish(&symtab);
	for (const char *line = text, *end; (end = strchr(line, '\n')); line = end + 1) {
		uint64_t offset = strtoull(line, NULL, 16) - base + 1;
		const struct symbol *found = symtab_find(&symtab, offset);

		if (!found)
			continue;
		REQUIRE(offset - found->file_offset < found->size);
		REQUIRE(is_listed(text, found->file_offset + base, found->name));
	}
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	OWNED_MEMORY char *text = xstrndup((const char *)bytes, size);
	char *modules = strchrnul(text, '\f');
	SCOPED(memory_file) file = memory_file_of(bytes, *modules ? (size_t)(modules - text) : size,
						  false);
	SCOPED(kallsyms) kallsyms = { 0 };

	if (*modules)
		*modules++ = '\0';
	REQUIRE(kallsyms_read(&kallsyms, file.path, size % 2 ? 0 : UINT64_C(0xffffffff81000100)));
	kallsyms_parse(&kallsyms);
	/* The search above would stop at a NUL. */
	if (memchr(bytes, '\0', size))
		text[0] = '\0';
	check_module(&kallsyms, text, "", kallsyms_address(&kallsyms, "_text") - 0x1000);
	check_module(&kallsyms, text, "[snd]", kallsyms_module_base(modules, "[snd]"));
	return 0;
}
