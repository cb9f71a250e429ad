/* Parses the syntax of an event list into specs. spec.h has the grammar. */
#include "pmu/event/spec.h"

#include "base/str.h"

#define SPACES " \t\r\n"
#define KEY_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-."
#define NAME_CHARACTERS KEY_CHARACTERS "*?[]"
#define QUALIFIER_CHARACTERS NAME_CHARACTERS "="
#define VALUE_CHARACTERS KEY_CHARACTERS ":+@"
#define MODIFIER_LETTERS "ukhpPGHDWIe"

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

/* Skips the spaces that come with text pasted from a script, a web page or a Windows file. */
static bool skip_pasted_space(struct parser *parser)
{
	static const char *const spaces[] = {
		"\\\n",		"\\\r\n", "\xc2\xa0", /* no-break space */
		"\xe2\x80\xaf", /* narrow no-break space */
		"\xe2\x80\x8b", /* zero-width space */
		"\xef\xbb\xbf", /* byte order mark */
	};

	for (size_t i = 0; i < ARRAY_SIZE(spaces); i++)
		if (skip(parser, spaces[i]))
			return true;
	return false;
}

static bool skip_spaces(struct parser *parser)
{
	size_t start = parser->offset;

	do
		parser->offset += strspn(rest(parser), SPACES);
	while (skip_pasted_space(parser));
	return parser->offset > start;
}

static bool expected(const struct parser *parser, const char *what)
{
	error_set(parser->err, 0, "bad list of events: expected %s", what);
	error_point_at(parser->err, parser->list, parser->offset);
	if ((unsigned char)*rest(parser) >= 0x80)
		return error_hint(parser->err, "that character is not ASCII; if it is a dash or a "
					       "quote from a document, type it again");
	return error_hint(parser->err,
			  "write it as in 'cycles:u,page-faults,r1a8'; see 'pmt list'");
}

static void take_word(struct parser *parser, size_t length, struct spec_word *word)
{
	word->text = arena_strndup(parser->arena, rest(parser), length);
	word->offset = parser->offset;
	parser->offset += length;
}

static bool parse_word(struct parser *parser, const char *characters, const char *what,
		       struct spec_word *word)
{
	take_word(parser, strspn(rest(parser), characters), word);
	return *word->text || expected(parser, what);
}

static bool parse_value(struct parser *parser, struct spec_word *value)
{
	if (!skip(parser, "'"))
		return parse_word(parser, VALUE_CHARACTERS, "a value", value);
	take_word(parser, strcspn(rest(parser), "'"), value);
	if (!*value->text)
		return expected(parser, "a value");
	return skip(parser, "'") || expected(parser, "a closing quote");
}

/*
 * Whether a lone alias follows, with no closing slash. In "cpu/a,cpu/b" the next slash opens
 * another event, which shows in what comes after it: more than modifiers.
 */
static bool is_unclosed_alias(const char *text)
{
	const char *end = text + strspn(text, KEY_CHARACTERS);

	if (end == text || *end == '=' || end[strspn(end, KEY_CHARACTERS ":")] == '/')
		return false;

	const char *next = end + strspn(end, KEY_CHARACTERS "*?[]," SPACES);

	if (*next != '/')
		return *next != '=' || *end == ':';
	next += 1 + strspn(next + 1, MODIFIER_LETTERS);
	return !strchr(",:}" SPACES, *next);
}

static bool parse_terms(struct parser *parser, struct event_spec *spec)
{
	if (is_unclosed_alias(rest(parser)))
		return parse_word(parser, KEY_CHARACTERS, "a term", &vector_add(&spec->terms)->key);
	for (skip_spaces(parser); !skip(parser, "/"); skip_spaces(parser)) {
		if (spec->terms.len && !skip(parser, ","))
			return expected(parser, "a comma or the closing '/'");
		skip_spaces(parser);

		struct spec_term *term = vector_add(&spec->terms);

		if (!parse_word(parser, KEY_CHARACTERS ":", "a term", &term->key) ||
		    (skip(parser, "=") && !parse_value(parser, &term->value)))
			return false;
	}

	size_t modifiers = strspn(rest(parser), KEY_CHARACTERS);

	if (modifiers)
		take_word(parser, modifiers, vector_add(&spec->qualifiers));
	return true;
}

static bool parse_spec(struct parser *parser, struct event_spec *spec)
{
	size_t start = parser->offset;

	spec->list = parser->list;
	if (!parse_word(parser, NAME_CHARACTERS, "an event's name", &spec->name))
		return false;
	if (skip(parser, "::")) {
		spec->prefix = spec->name;
		if (!parse_word(parser, KEY_CHARACTERS, "an event's name", &spec->name))
			return false;
	}
	spec->has_slashes = !spec->prefix.text && skip(parser, "/");
	if (spec->has_slashes && !parse_terms(parser, spec))
		return false;

	/* In a breakpoint, the length follows a slash. */
	const char *characters = str_equal_nocase(spec->name.text, "mem") ? KEY_CHARACTERS "/" :
									    QUALIFIER_CHARACTERS;

	while (skip(parser, ":")) {
		if (spec->qualifiers.len == SPEC_MAX_QUALIFIERS)
			return expected(parser, "fewer masks and modifiers");
		if (!parse_word(parser, characters, "a modifier", vector_add(&spec->qualifiers)))
			return false;
	}
	if (parser->offset - start > SPEC_MAX_BYTES) {
		error_set(parser->err, 0, "bad list of events: this one is longer than %d bytes",
			  SPEC_MAX_BYTES);
		return error_point_at(parser->err, parser->list, start);
	}
	spec->text = arena_strndup(parser->arena, parser->list + start, parser->offset - start);
	return true;
}

static bool parse_separator(struct parser *parser)
{
	bool spaced = skip_spaces(parser);

	if (!skip(parser, ",") && !spaced && !strchr("}", *rest(parser)))
		return expected(parser, "a comma");
	skip_spaces(parser);
	return true;
}

static bool parse_group(struct parser *parser, struct event_specs *specs)
{
	size_t first = specs->len;

	skip_spaces(parser);
	do {
		if (!*rest(parser))
			return expected(parser, "'}'");
		if (!parse_spec(parser, vector_add(specs)) || !parse_separator(parser))
			return false;
		vector_last(specs)->in_group = true;
		vector_last(specs)->joins_group = specs->len - 1 > first;
	} while (!skip(parser, "}"));
	while (skip(parser, ":")) {
		struct spec_word word;

		if (vector_last(specs)->group_modifiers.len == SPEC_MAX_QUALIFIERS)
			return expected(parser, "fewer modifiers");
		if (!parse_word(parser, KEY_CHARACTERS, "a modifier", &word))
			return false;
		for (size_t i = first; i < specs->len; i++)
			vector_push(&specs->at[i].group_modifiers, word);
	}
	return true;
}

static bool parse_item(struct parser *parser, struct event_specs *specs)
{
	if (skip(parser, "{"))
		return parse_group(parser, specs);
	return parse_spec(parser, vector_add(specs));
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
		if (!parse_item(&parser, specs) || !parse_separator(&parser))
			return false;
	return true;
}

bool spec_is_modifiers(const char *qualifier)
{
	return !qualifier[strspn(qualifier, MODIFIER_LETTERS)];
}

void event_specs_release(struct event_specs *specs)
{
	vector_for_each(struct event_spec, spec, specs) {
		vector_release(&spec->terms);
		vector_release(&spec->qualifiers);
		vector_release(&spec->group_modifiers);
	}
	vector_release(specs);
}
