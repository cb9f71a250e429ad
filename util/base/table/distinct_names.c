/* Numbers the names of functions that look alike once they are shortened. */
#include "base/table/distinct_names.h"

#include "base/table/text.h"

/* Counts one more name that shortens to `name`, and returns how many there are. */
static uint32_t count_use(struct distinct_names *names, const struct strbuf *name)
{
	uint32_t id = intern_string(&names->shown, name->at);

	while (names->uses.len <= id)
		vector_push(&names->uses, 0);
	return ++names->uses.at[id];
}

static void shorten_new_name(struct distinct_names *names, const char *full, size_t width,
			     struct strbuf *name)
{
	text_shorten(name, width, CUT_FUNCTION);
	for (uint32_t number = count_use(names, name); number > 1; number++) {
		OWNED_MEMORY char *suffix = xasprintf("#%u", number);

		strbuf_truncate(name, 0);
		strbuf_add_text(name, full);
		text_shorten(name, width - MIN(strlen(suffix), width), CUT_FUNCTION);
		strbuf_add_text(name, suffix);
		if (count_use(names, name) == 1)
			break;
	}
	vector_push(&names->shown_ids, intern_string(&names->shown, name->at));
}

void distinct_names_shorten(struct distinct_names *names, struct strbuf *name, size_t width)
{
	if (text_width(strbuf_text(name)) <= width)
		return;

	uint32_t id = intern_string(&names->full, name->at);

	if (id == names->shown_ids.len)
		shorten_new_name(names, interner_get(&names->full, id), width, name);
	strbuf_truncate(name, 0);
	strbuf_add_text(name, interner_get(&names->shown, names->shown_ids.at[id]));
}

void distinct_names_release(struct distinct_names *names)
{
	interner_release(&names->full);
	interner_release(&names->shown);
	ids_release(&names->shown_ids);
	ids_release(&names->uses);
}
