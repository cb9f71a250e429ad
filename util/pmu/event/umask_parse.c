/* Parses what follows a native event's name: unit masks, modifiers and OProfile's numbers. */
#include "pmu/event/umask_parse.h"

#include <inttypes.h>

#include "base/str.h"
#include "pmu/event/spec.h"

#define DIGITS "0123456789"

enum level { LEVEL_KERNEL, LEVEL_USER, LEVEL_COUNT };

struct parser {
	struct native_words *words;
	const struct cpu_model *model;
	struct native_word_list fields; /* the masks and numbers that follow a colon */
	size_t colons; /* so far */
	bool wanted[LEVEL_COUNT], excluded[LEVEL_COUNT];
	struct error *err;
};

static void parser_release(struct parser *parser)
{
	vector_release(&parser->fields);
}

static struct error *error_at(struct parser *parser, const struct native_word *word)
{
	parser->words->error_offset = word->offset;
	return parser->err;
}

static bool is_hexadecimal(const char *text)
{
	return strncasecmp(text, "0x", 2) == 0;
}

static bool is_number(const char *text)
{
	return is_hexadecimal(text) || (*text && !text[strspn(text, DIGITS)]);
}

/* pfmon and OProfile both read numbers as C does. */
static bool read_number(struct parser *parser, struct native_word *word, const char *text)
{
	size_t prefix = is_hexadecimal(text) ? 2 : 0;
	unsigned base = text[0] == '0' ? 8 : 10;

	if (parse_digits(text + prefix, strlen(text + prefix), prefix ? 16 : base, &word->value))
		return true;
	error_set(error_at(parser, word), 0, "bad number in '%s'", word->text);
	return error_hint(parser->err, "write up to 64 bits as 16, 0x10 or 020");
}

static bool is_key(const char *word, const char *key)
{
	size_t length = strcspn(word, "=");

	return length == strlen(key) && strncasecmp(word, key, length) == 0;
}

static bool is_level(const char *word)
{
	return is_key(word, "u") || is_key(word, "k");
}

static bool set_level(struct parser *parser, const struct native_word *word, enum level level)
{
	if (word->value > 1)
		return error_set(error_at(parser, word), 0,
				 "the field '%s' is 0 or 1, not %" PRIu64,
				 level == LEVEL_USER ? "user" : "kernel", word->value);
	/* OProfile's 1 is its default, and asks for nothing. */
	if (!word->value)
		parser->excluded[level] = true;
	else if (is_level(word->text))
		parser->wanted[level] = true;
	return true;
}

static const struct native_field *field_named(const struct cpu_model *model, const char *word)
{
	/* Without a value, the field 'any' would swallow Intel's INST_RETIRED.ANY. */
	bool has_value = strchr(word, '=');

	for (const struct native_field *field = native_fields; field->name; field++)
		if ((is_key(word, field->modifier) || (has_value && is_key(word, field->name))) &&
		    native_has_format(model, field->name))
			return field;
	return NULL;
}

static bool modifier_error(struct parser *parser, const struct native_word *word)
{
	SCOPED(strbuf) known = { 0 };

	for (const struct native_field *field = native_fields; field->name; field++)
		if (native_has_format(parser->model, field->name))
			strbuf_printf(&known, "%s%s, ", field->modifier,
				      field->width > 1 ? "=N" : "");
	error_set(error_at(parser, word), 0, "%s has no modifier '%s'", parser->model->title,
		  word->text);
	return error_hint(parser->err, "its modifiers are %su and k", strbuf_text(&known));
}

static bool parse_modifier(struct parser *parser, struct native_word *word)
{
	const char *equals = strchr(word->text, '=');

	word->value = 1;
	if (equals && !read_number(parser, word, equals + 1))
		return false;
	if (is_level(word->text))
		return set_level(parser, word, is_key(word->text, "u") ? LEVEL_USER : LEVEL_KERNEL);
	if (!word->field)
		return modifier_error(parser, word);
	if (!equals && word->field->width > 1)
		return error_set(error_at(parser, word), 0,
				 "the modifier '%s' needs a value, as in %s=4", word->text,
				 word->text);
	vector_push(&parser->words->modifiers, *word);
	return true;
}

/* Intel's formulas write c=1 as c1, and u and k as USER and SUP. */
static const char *respell(struct native_words *words, const char *text)
{
	size_t letters = strcspn(text, DIGITS);

	if (str_equal_nocase(text, "USER") || str_equal_nocase(text, "SUP"))
		return strlen(text) == strlen("USER") ? "u" : "k";
	if (letters == 1 && strchr("cei", *text) && is_number(text + 1))
		return arena_printf(&words->arena, "%c=%s", *text, text + 1);
	return text;
}

static bool parse_word(struct parser *parser, struct native_word *word, bool after_dot)
{
	struct native_words *words = parser->words;

	if (!native_mask_named(parser->model, words->event, word->text)) {
		word->text = after_dot ? word->text : respell(words, word->text);
		word->field = field_named(parser->model, word->text);
		if (word->field || strchr(word->text, '=') || is_level(word->text))
			return parse_modifier(parser, word);
		if (!after_dot && spec_is_modifiers(word->text)) {
			words->perf_modifiers |= 1ULL << (parser->colons - 1) % SPEC_MAX_QUALIFIERS;
			return true;
		}
		if (is_number(word->text) && !read_number(parser, word, word->text))
			return false;
	}

	struct native_word_list *list = after_dot && !is_number(word->text) ? &words->masks :
									      &parser->fields;

	vector_push(list, *word);
	return true;
}

/* The field that is operf's count, or NULL. */
static const struct native_word *find_period(const struct native_word_list *fields, bool sampling)
{
	const struct native_word *number = NULL;
	size_t numbers = 0;

	vector_for_each(const struct native_word, field, fields) {
		if (is_number(field->text) && !numbers++)
			number = field;
	}
	if (!number)
		return NULL;

	bool is_first = number == fields->at;

	if (is_first && fields->len == 4 && numbers >= 3)
		return number;
	if (numbers > 1)
		return sampling && is_first ? number : NULL;
	/* Before a mask's name, a number too wide to be a mask can only be a count. */
	if (is_first && fields->len > 1 && number->value > UINT8_MAX)
		return number;
	return sampling && !is_hexadecimal(number->text) ? number : NULL;
}

/* Without the count, operf's fields are ocount's: the mask, then kernel, then user. */
static bool parse_fields(struct parser *parser, bool sampling)
{
	struct native_words *words = parser->words;
	const struct native_word *period = find_period(&parser->fields, sampling);
	bool has_mask = false;
	enum level level = LEVEL_KERNEL;

	if (period && (!period->value || period->value > INT64_MAX))
		return error_set(error_at(parser, period), 0,
				 "a period is from 1 to 2^63 - 1, not %s", period->text);
	words->period = period ? period->value : 0;
	vector_for_each(const struct native_word, field, &parser->fields) {
		if (field == period)
			continue;
		if (!is_number(field->text)) {
			vector_push(&words->masks, *field);
		} else if (!has_mask || (!words->number.text && is_hexadecimal(field->text))) {
			words->number = *field;
		} else if (level == LEVEL_COUNT || !set_level(parser, field, level++)) {
			if (!error_is_set(parser->err))
				error_set(error_at(parser, field), 0, "too many numbers in '%s'",
					  words->spec);
			return error_hint(parser->err, "OProfile's form is NAME:%sMASK:KERNEL:USER",
					  sampling ? "COUNT:" : "");
		}
		has_mask = true;
	}

	/* OProfile's 0 asks for the default mask. Alone, 0x0 is pfmon's mask with no bits. */
	bool is_default = words->number.text && !words->number.value &&
			  (parser->fields.len > 1 || !is_hexadecimal(words->number.text));

	if (is_default)
		words->number.text = NULL;
	words->is_oprofile = period || is_default || level != LEVEL_KERNEL;
	return true;
}

static bool finish_levels(struct parser *parser)
{
	if (parser->excluded[LEVEL_KERNEL] && parser->excluded[LEVEL_USER]) {
		error_set(parser->err, 0, "'%s' would count nothing", parser->words->spec);
		return error_hint(parser->err, "set kernel, user or both to 1");
	}

	bool user = parser->wanted[LEVEL_USER] || parser->excluded[LEVEL_KERNEL];
	bool kernel = parser->wanted[LEVEL_KERNEL] || parser->excluded[LEVEL_USER];

	parser->words->levels_given = user || kernel;
	parser->words->exclude_user = kernel && !user;
	parser->words->exclude_kernel = user && !kernel;
	return true;
}

bool native_words_parse(struct native_words *words, const struct cpu_model *model, bool sampling,
			struct error *err)
{
	SCOPED(parser) parser = { .words = words, .model = model, .err = err };
	const char *at = words->spec + strcspn(words->spec, ".:");

	error_clear(err);
	while (*at) {
		bool after_dot = *at++ == '.';
		size_t length = strcspn(at, ".:");
		struct native_word word = {
			.text = arena_strndup(&words->arena, at, length),
			.offset = (size_t)(at - words->spec),
		};

		parser.colons += !after_dot;
		if (!parse_word(&parser, &word, after_dot))
			return false;
		at += length;
	}
	return parse_fields(&parser, sampling) && finish_levels(&parser);
}

/* On POWER, OProfile names an event once for each group of counters that holds it. */
static void drop_group_suffix(char *name)
{
	char *suffix = strrchr(name, '_');

	if (suffix && strncasecmp(suffix, "_GRP", 4) == 0 && suffix[4] &&
	    !suffix[4 + strspn(suffix + 4, DIGITS)])
		*suffix = '\0';
}

void native_words_init(struct native_words *words, const struct cpu_model *model, const char *spec)
{
	char *name = arena_strndup(&words->arena, spec, strcspn(spec, ".:"));

	if (model->identity.arch == ARCH_POWERPC)
		drop_group_suffix(name);
	words->spec = spec;
	words->name = name;
	words->event = native_event_named(model, name);
}

void native_words_release(struct native_words *words)
{
	vector_release(&words->masks);
	vector_release(&words->modifiers);
	arena_release(&words->arena);
}
