/* Folds the template arguments and parameters in C++ and Rust names. */
#include "base/table/function_name.h"

#include "base/str.h"
#include "base/table/text.h"

#define FOLDED "..."
#define FOLDED_LENGTH (sizeof(FOLDED) - 1)
/* Anything deeper is folded at the first step, which bounds the work. */
#define DEEPEST_KEPT 16

/* The length of an "operator<<" or a "->", whose brackets pair with nothing, or else 0. */
static size_t operator_length(const char *at)
{
	static const char *const operators[] = { "operator<=>", "operator<<", "operator>>",
						 "operator<",	"operator>",  "->" };

	for (size_t i = 0; i < ARRAY_SIZE(operators); i++) {
		if (*at == *operators[i] && str_after(at, operators[i]))
			return strlen(operators[i]);
	}
	return 0;
}

/* Folds the lists of arguments that lie within `kept` others. */
static void fold_templates(struct strbuf *name, size_t kept)
{
	SCOPED(strbuf) folded = { 0 };
	size_t depth = 0, list_start = 0;

	for (const char *at = name->at; *at;) {
		size_t length = MAX(operator_length(at), 1);

		if (*at == '>' && depth && --depth == kept &&
		    folded.len - list_start > FOLDED_LENGTH) {
			strbuf_truncate(&folded, list_start);
			strbuf_add_text(&folded, FOLDED);
		}
		strbuf_add(&folded, at, length);
		/* Rust's leading <Type as Trait> is the name itself, and no list. */
		if (*at == '<' && at != name->at && depth++ == kept)
			list_start = folded.len;
		at += length;
	}
	strbuf_truncate(name, 0);
	strbuf_add(name, folded.at, folded.len);
}

/* From "f(int, void (*)(int)) const" to "f(...) const". */
static void fold_parameters(struct strbuf *name)
{
	const char *close = strrchr(name->at, ')'), *open = close;

	/* These parentheses would be inside the name, as in "(anonymous namespace)::f". */
	if (!close || strstr(close, "::"))
		return;
	for (size_t depth = 1; depth; depth += (*open == ')') - (*open == '(')) {
		if (open == name->at)
			return;
		open--;
	}
	if ((size_t)(close - open - 1) <= FOLDED_LENGTH)
		return;

	OWNED_MEMORY char *rest = xstrdup(close);

	strbuf_truncate(name, (size_t)(open + 1 - name->at));
	strbuf_printf(name, FOLDED "%s", rest);
}

/* Code that the linker shares among functions is named by a list of them. */
static void fold_all_parameters(struct strbuf *name)
{
	OWNED_MEMORY char *list = xstrdup(name->at);

	strbuf_truncate(name, 0);
	for (const char *start = list, *end; *start; start = end) {
		SCOPED(strbuf) one = { 0 };

		end = strstr(start + 1, " | ");
		if (!end)
			end = start + strlen(start);
		strbuf_add(&one, start, (size_t)(end - start));
		fold_parameters(&one);
		strbuf_add(name, one.at, one.len);
	}
}

void function_name_fold(struct strbuf *name, size_t width)
{
	for (size_t kept = DEEPEST_KEPT + 1; kept-- && text_width(strbuf_text(name)) > width;)
		fold_templates(name, kept);
	if (text_width(strbuf_text(name)) > width)
		fold_all_parameters(name);
}

/* Counts one more name that shortens to `name`, and returns how many there are. */
static uint32_t count_use(struct distinct_names *names, const struct strbuf *name)
{
	uint32_t id = intern_string(&names->shown, name->at);

	while (names->uses.len <= id)
		vector_push(&names->uses, 0);
	return ++names->uses.at[id];
}

static void shorten_anew(struct distinct_names *names, const char *full, size_t width,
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
		shorten_anew(names, interner_get(&names->full, id), width, name);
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
