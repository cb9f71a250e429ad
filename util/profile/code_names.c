#include "profile/code_names.h"

#include "code/symbol/shared_code.h"
#include "profile/frames.h"

void code_names_of_module(struct code_names *names, struct module *module, uint64_t file_offset)
{
	const char *mark = location_mark((struct location){ module_id(module), file_offset });

	names->all.len = 0;
	vector_push(&names->all, mark ? mark_module_name(mark) : module_name(module));
	if (!mark)
		vector_push(&names->all, module_path(module));
}

static void add_function(struct code_names *names, const struct module *module, const char *name)
{
	vector_push(&names->all, name ? name : UNKNOWN_NAME);
	if (name || module_kind(module) == MODULE_UNKNOWN)
		return;
	strbuf_truncate(&names->unknown, 0);
	strbuf_printf(&names->unknown, UNKNOWN_IN_FORMAT, module_name(module));
	vector_push(&names->all, names->unknown.at);
}

bool code_names_of_function(struct code_names *names, struct module *module, uint64_t file_offset,
			    size_t depth)
{
	names->all.len = 0;
	if (depth) {
		struct source_frames frames = module_find_source(module, file_offset, false);

		if (depth < frames.len)
			add_function(names, module, frames.at[frames.len - 1 - depth].function);
		return depth < frames.len;
	}

	const struct symbol *symbol = module_find_symbol(module, file_offset);

	add_function(names, module,
		     symbol ? module_symbol_name(module, symbol) :
			      location_mark((struct location){ module_id(module), file_offset }));
	if (!symbol)
		return true;

	const struct shared_code *shared = module_shared_code(module, symbol);

	vector_push(&names->all, symbol->name);
	for (size_t i = 0; shared && i < shared->names.len; i++) {
		vector_push(&names->all, shared->names.at[i]);
		vector_push(&names->all, shared->linker_names.at[i]);
	}
	return true;
}

void code_names_release(struct code_names *names)
{
	strings_release(&names->all);
	strbuf_release(&names->unknown);
}
