#include "profile/code_names.h"

#include "code/symbol/shared_code.h"
#include "profile/frames.h"

void code_names_of_dso(struct code_names *names, struct dso *dso, uint64_t file_offset)
{
	const char *mark = location_mark((struct location){ dso_id(dso), file_offset });

	names->all.len = 0;
	vector_push(&names->all, mark ? mark_dso_name(mark) : dso_name(dso));
	if (!mark)
		vector_push(&names->all, dso_path(dso));
}

static void add_function(struct code_names *names, const struct dso *dso, const char *name)
{
	vector_push(&names->all, name ? name : UNKNOWN_NAME);
	if (name || dso_kind(dso) == DSO_UNKNOWN)
		return;
	strbuf_truncate(&names->unknown, 0);
	strbuf_printf(&names->unknown, UNKNOWN_IN_FORMAT, dso_name(dso));
	vector_push(&names->all, names->unknown.at);
}

bool code_names_of_function(struct code_names *names, struct dso *dso, uint64_t file_offset,
			    size_t depth)
{
	names->all.len = 0;
	if (depth) {
		struct source_frames frames = dso_find_source(dso, file_offset, false);

		if (depth < frames.len)
			add_function(names, dso, frames.at[frames.len - 1 - depth].function);
		return depth < frames.len;
	}

	const struct symbol *symbol = dso_find_symbol(dso, file_offset);

	add_function(names, dso,
		     symbol ? dso_symbol_name(dso, symbol) :
			      location_mark((struct location){ dso_id(dso), file_offset }));
	if (!symbol)
		return true;

	const struct shared_code *shared = dso_shared_code(dso, symbol);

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
