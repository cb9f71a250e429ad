#include "symbol/debug_file.h"

#include "base/strbuf.h"
#include "symbol/build_id.h"

struct elf_file *debug_file_open(const struct elf_file *code)
{
	const struct build_id *id = &code->build_id;
	SCOPED(strbuf) path = { 0 };

	if (!id->size)
		return NULL;
	strbuf_printf(&path, "/usr/lib/debug/.build-id/%02x/", id->bytes[0]);
	for (size_t i = 1; i < id->size; i++)
		strbuf_printf(&path, "%02x", id->bytes[i]);
	strbuf_add_text(&path, ".debug");

	OWNED(elf_file) *debug = elf_file_open(path.at);

	return debug && build_id_equal(&debug->build_id, id) ? take(&debug) : NULL;
}
