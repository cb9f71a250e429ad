#include "event/spec.h"

#include "base/str.h"

#define SPACES " \t\r\n"
#define WORD_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-.="

struct parser {
	const char *list;
	size_t offset;
	struct arena *arena;
	struct error *err;
};

static const char *rest(const struct parser *parser)
{
	return parser->list + parser->offset;
}

static bool skip(struct parser *parser, const char *token)
{
	if (!str_after(rest(parser), token))
		return false;
	parser->offset += strlen(token);
	return true;
}

/* A list that was pasted from a script may bring the shell's line continuations along. */
static bool skip_spaces(struct parser *parser)
{
	size_t start = parser->offset;

	do
		parser->offset += strspn(rest(parser), SPACES);
	while (skip(parser, "\\\n"));
	return parser->offset > start;
}

static bool expected(const struct parser *parser, const char *what)
{
	error_set(parser->err, 0, "bad list of events: expected %s", what);
	error_point_at(parser->err, parser->list, parser->offset);
	return error_hint(parser->err,
			  "write it as in 'cycles:u,page-faults,r1a8'; see 'pmt list'");
}

static bool parse_word(struct parser *parser, const char *what, struct spec_word *word)
{
	size_t length = strspn(rest(parser), WORD_CHARACTERS);

	if (!length)
		return expected(parser, what);
	word->text = arena_strndup(parser->arena, rest(parser), length);
	word->offset = parser->offset;
	parser->offset += length;
	return true;
}

static bool parse_spec(struct parser *parser, struct event_spec *spec)
{
	size_t start = parser->offset;

	spec->list = parser->list;
	if (!parse_word(parser, "an event's name", &spec->name))
		return false;
	while (skip(parser, ":"))
		if (!parse_word(parser, "a modifier", vector_add(&spec->qualifiers)))
			return false;
	spec->text = arena_strndup(parser->arena, parser->list + start, parser->offset - start);
	return true;
}

static bool parse_separator(struct parser *parser)
{
	bool spaced = skip_spaces(parser);

	if (!skip(parser, ",") && !spaced && *rest(parser))
		return expected(parser, "a comma");
	skip_spaces(parser);
	return true;
}

bool event_specs_parse(struct event_specs *specs, const char *list, struct arena *arena,
		       struct error *err)
{
	struct parser parser = { .list = list, .arena = arena, .err = err };

	skip_spaces(&parser);
	if (!*rest(&parser)) {
		error_set(err, 0, "the list of events is empty");
		return error_hint(err, "'pmt list' shows the events");
	}
	while (*rest(&parser))
		if (!parse_spec(&parser, vector_add(specs)) || !parse_separator(&parser))
			return false;
	return true;
}

bool spec_is_modifiers(const char *qualifier)
{
	return !qualifier[strspn(qualifier, "ukhpPGHDWIe")];
}

void event_specs_release(struct event_specs *specs)
{
	vector_for_each(struct event_spec, spec, specs)
		vector_release(&spec->qualifiers);
	vector_release(specs);
}
