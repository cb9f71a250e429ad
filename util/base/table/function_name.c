/* Folds the template arguments and parameters in C++ and Rust names. */
#include "base/table/function_name.h"

#include "base/str.h"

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

bool function_name_fold(struct strbuf *name, size_t step)
{
	if (step <= DEEPEST_KEPT)
		fold_templates(name, DEEPEST_KEPT - step);
	else if (step == DEEPEST_KEPT + 1)
		fold_all_parameters(name);
	return step <= DEEPEST_KEPT + 1;
}
