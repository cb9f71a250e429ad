/* A recursive-descent parser for metric formulas, and the arithmetic of their operators. */
#include "pmu/metric/formula.h"

#include <ctype.h>
#include <math.h>

#include "base/str.h"

#define SPACES " \t\r\n"

struct parser {
	const char *text;
	size_t offset;
	unsigned nesting;
	struct host *host;
	struct arena *arena;
	struct error *err;
};

/* Longest first: `<=` before `<`. */
static const struct infix {
	const char *token;
	unsigned precedence;
	enum formula_kind kind;
} infixes[] = {
	{ "or", 1, FORMULA_OR },       { "and", 2, FORMULA_AND },    { "<=", 3, FORMULA_AT_MOST },
	{ ">=", 3, FORMULA_AT_LEAST }, { "==", 3, FORMULA_EQUAL },   { "!=", 3, FORMULA_UNEQUAL },
	{ "<", 3, FORMULA_LESS },      { ">", 3, FORMULA_GREATER },  { "+", 4, FORMULA_ADD },
	{ "-", 4, FORMULA_SUBTRACT },  { "*", 5, FORMULA_MULTIPLY }, { "/", 5, FORMULA_DIVIDE },
};

static const struct function {
	const char *name;
	enum formula_kind kind;
	bool takes_name; /* rather than two formulas */
} functions[] = {
	{ "min", FORMULA_MIN },
	{ "max", FORMULA_MAX },
	{ "d_ratio", FORMULA_DIVIDE }, /* as perf has it */
	{ "flagged", FORMULA_FLAGGED, .takes_name = true },
	{ "permitted", FORMULA_PERMITTED, .takes_name = true },
	{ "has", FORMULA_HAS, .takes_name = true },
	{ "boxes", FORMULA_BOXES, .takes_name = true },
	{ "unknown", FORMULA_UNKNOWN, .takes_name = true },
};

static const struct formula *parse_choice(struct parser *parser);

static bool is_word(char c)
{
	return isalnum((unsigned char)c) || c == '_';
}

/* Skips spaces, and returns the text that is not yet parsed. */
static const char *rest(struct parser *parser)
{
	parser->offset += strspn(parser->text + parser->offset, SPACES);
	return parser->text + parser->offset;
}

static bool comes_next(struct parser *parser, const char *token)
{
	const char *after = str_after(rest(parser), token);

	return after && !(is_word(*token) && is_word(*after));
}

static bool skip(struct parser *parser, const char *token)
{
	if (!comes_next(parser, token))
		return false;
	parser->offset += strlen(token);
	return true;
}

static struct formula *syntax_error(struct parser *parser, const char *why)
{
	error_set(parser->err, 0, "bad formula: %s", why);
	error_point_at(parser->err, parser->text, parser->offset);
	if ((unsigned char)parser->text[parser->offset] >= 0x80)
		error_hint(parser->err, "that character is not ASCII; type it again");
	else
		error_hint(parser->err, "write it as in 'ipc=instructions/cycles'");
	return NULL;
}

static struct formula *add_part(struct parser *parser, struct formula part)
{
	for (size_t i = 0; i < ARRAY_SIZE(part.operands) && part.operands[i]; i++)
		part.depth = MAX(part.depth, part.operands[i]->depth);
	if (++part.depth > FORMULA_MAX_DEPTH)
		return syntax_error(parser, "it is too long");
	return arena_copy(parser->arena, &part, sizeof(part));
}

static const struct formula *parse_number(struct parser *parser)
{
	const char *start = rest(parser);
	char *end;
	double number = strtod(start, &end);

	if (end == start || is_word(*end) || *end == '.' || !isfinite(number))
		return syntax_error(parser, "that is not a number");
	parser->offset += (size_t)(end - start);
	return add_part(parser, (struct formula){ FORMULA_NUMBER, .number = number });
}

/* perf's formulas write task\-clock, because there a bare '-' subtracts. */
static bool is_escape(const char *text)
{
	return text[0] == '\\' && text[1] && strchr("-,=", text[1]);
}

/* Punctuation belongs to a name only between its words, and '=' only in a qualifier. */
static size_t words_length(const char *text)
{
	bool in_qualifier = false;
	size_t length = 0;

	for (;; length++) {
		char c = text[length];

		if (is_word(c))
			continue;
		if (is_escape(text + length)) {
			length++;
			continue;
		}
		in_qualifier |= c == ':';
		if (!c || !strchr(in_qualifier ? "-.:=" : "-.", c))
			return length;
		if (!is_word(text[length + 1]) && !(c == ':' && text[length + 1] == ':'))
			return length;
	}
}

/* Whether the slash after `length` bytes opens a list of terms, and is no division. */
static bool opens_terms(struct parser *parser, const char *name, size_t length)
{
	if (name[length] != '/' || !parser->host)
		return false;

	const char *term = name + length + 1, *after = term + words_length(term);

	if (after == term)
		return false;
	if (after[0] == '=' && after[1] != '=')
		return true;
	if (!strchr(after, '/'))
		return false;

	OWNED_MEMORY char *word = xstrndup(name, length);

	vector_for_each(const struct pmu, pmu, host_pmus(parser->host))
		if (pmu_matches(pmu, word))
			return true;
	return str_equal(word, "cpu");
}

static struct formula *take_name(struct parser *parser, enum formula_kind kind, size_t length)
{
	struct formula part = { kind, .offset = parser->offset };
	char *name = arena_strndup(parser->arena, parser->text + parser->offset, length);

	part.name = name;
	for (const char *from = name; *from; from++)
		if (!is_escape(from))
			*name++ = *from;
	*name = '\0';
	parser->offset += length;
	return add_part(parser, part);
}

static struct formula *parse_quoted_name(struct parser *parser, enum formula_kind kind)
{
	const char *start = rest(parser), *end = strchr(start + 1, *start);

	if (!end)
		return syntax_error(parser, "this quote is not closed");
	parser->offset++;

	struct formula *part = take_name(parser, kind, (size_t)(end - start - 1));

	parser->offset++;
	return part;
}

static struct formula *parse_name(struct parser *parser, enum formula_kind kind)
{
	const char *start = rest(parser);
	size_t length = words_length(start);

	if (*start == '"' || *start == '\'')
		return parse_quoted_name(parser, kind);
	if (!is_word(*start) || comes_next(parser, "if") || comes_next(parser, "else") ||
	    comes_next(parser, "and") || comes_next(parser, "or"))
		return syntax_error(parser, "expected an event, a metric or a number");
	if (opens_terms(parser, start, length)) {
		const char *end = strchr(start + length + 1, '/');

		if (!end) {
			parser->offset += length;
			return syntax_error(parser, "these terms have no closing '/'");
		}
		length = (size_t)(++end - start);
		if (*end != '-')
			length += words_length(end);
	}
	return take_name(parser, kind, length);
}

static const struct formula *parse_pair(struct parser *parser, enum formula_kind kind)
{
	const struct formula *left = parse_choice(parser);

	if (!left)
		return NULL;
	if (!skip(parser, ","))
		return syntax_error(parser, "expected a comma and a second value");

	const struct formula *right = parse_choice(parser);

	return right ? add_part(parser, (struct formula){ kind,
							  { left, right },
							  .name = "the second value" }) :
		       NULL;
}

static const struct formula *close_parenthesis(struct parser *parser, const struct formula *inner)
{
	return !inner || skip(parser, ")") ? inner : syntax_error(parser, "expected ')'");
}

static const struct formula *parse_name_or_call(struct parser *parser)
{
	const struct formula *callee = parse_name(parser, FORMULA_NAME);

	if (!callee || !skip(parser, "("))
		return callee;
	for (size_t i = 0; i < ARRAY_SIZE(functions); i++) {
		const struct function *function = &functions[i];

		if (!str_equal(function->name, callee->name))
			continue;
		if (function->takes_name)
			return close_parenthesis(parser, parse_name(parser, function->kind));
		return close_parenthesis(parser, parse_pair(parser, function->kind));
	}
	parser->offset = callee->offset;
	return syntax_error(
		parser, "the functions are min, max, has, boxes, permitted, flagged and unknown");
}

static const struct formula *parse_unsigned(struct parser *parser)
{
	if (skip(parser, "("))
		return close_parenthesis(parser, parse_choice(parser));
	if (isdigit((unsigned char)*rest(parser)) || *rest(parser) == '.')
		return parse_number(parser);
	if (!skip(parser, "#"))
		return parse_name_or_call(parser);

	size_t length = 0;

	while (is_word(parser->text[parser->offset + length]))
		length++;
	return take_name(parser, FORMULA_CONSTANT, length);
}

static const struct formula *parse_operand(struct parser *parser)
{
	static const struct formula zero = { FORMULA_NUMBER };
	bool is_negated = false;

	while (skip(parser, "-"))
		is_negated = !is_negated;

	const struct formula *operand = parse_unsigned(parser);

	if (!operand || !is_negated)
		return operand;
	return add_part(parser, (struct formula){ FORMULA_SUBTRACT, { &zero, operand } });
}

static const struct infix *skip_infix(struct parser *parser, unsigned min_precedence)
{
	for (size_t i = 0; i < ARRAY_SIZE(infixes); i++)
		if (infixes[i].precedence >= min_precedence && skip(parser, infixes[i].token))
			return &infixes[i];
	return NULL;
}

static const char *abridge(struct arena *arena, const char *text, size_t length)
{
	enum { LONGEST = 120 };

	return length > LONGEST ? arena_printf(arena, "%.*s...", LONGEST, text) :
				  str_trim(arena_strndup(arena, text, length));
}

static const struct formula *parse_infixes(struct parser *parser, unsigned min_precedence)
{
	const struct formula *left = parse_operand(parser);

	for (const struct infix *infix; left && (infix = skip_infix(parser, min_precedence));) {
		const char *start = rest(parser);
		struct formula part = { infix->kind,
					{ left, parse_infixes(parser, infix->precedence + 1) } };

		if (!part.operands[1])
			return NULL;
		if (part.kind == FORMULA_DIVIDE)
			part.name = abridge(parser->arena, start, (size_t)(rest(parser) - start));
		left = add_part(parser, part);
	}
	return left;
}

static const struct formula *parse_condition(struct parser *parser, const struct formula *then)
{
	struct formula part = { FORMULA_IF, { parse_infixes(parser, 0), then } };

	if (!part.operands[0])
		return NULL;
	if (!skip(parser, "else"))
		return syntax_error(parser, "expected 'else'");
	part.operands[2] = parse_choice(parser);
	return part.operands[2] ? add_part(parser, part) : NULL;
}

static const struct formula *parse_choice(struct parser *parser)
{
	if (parser->nesting++ > FORMULA_MAX_NESTING)
		return syntax_error(parser, "it is nested too deeply");

	const struct formula *formula = parse_infixes(parser, 0);

	if (formula && skip(parser, "if"))
		formula = parse_condition(parser, formula);
	parser->nesting--;
	return formula;
}

const struct formula *formula_parse(const char *text, size_t *offset, struct host *host,
				    struct arena *arena, struct error *err)
{
	struct parser parser = { text, *offset, .host = host, .arena = arena, .err = err };
	const struct formula *formula = parse_choice(&parser);

	if (formula && *rest(&parser) == ')')
		return syntax_error(&parser, "this ')' closes nothing");
	if (formula && *rest(&parser) && *rest(&parser) != ',')
		return syntax_error(&parser, "expected an operator");
	*offset = parser.offset;
	return formula;
}

struct writer {
	const char *(*name_of)(const struct formula *part, void *context);
	void *context;
	struct strbuf *out;
};

static void write_name(const char *name, struct strbuf *out)
{
	const char *quote = strchr(name, '\'') ? "\"" : "'";
	bool is_plain = isalpha((unsigned char)*name) && !name[words_length(name)];

	strbuf_printf(out, "%s%s%s", is_plain ? "" : quote, name, is_plain ? "" : quote);
}

static void write_part(const struct writer *writer, const struct formula *part, unsigned binding);

static void write_operand(const struct writer *writer, const char *before,
			  const struct formula *part, unsigned binding)
{
	const char *name = writer->name_of(part, writer->context);

	strbuf_add_text(writer->out, before);
	if (name)
		write_name(name, writer->out);
	else
		write_part(writer, part, binding);
}

static bool write_call(const struct writer *writer, const struct formula *part)
{
	for (size_t i = 0; i < ARRAY_SIZE(functions); i++) {
		if (functions[i].kind != part->kind || part->kind == FORMULA_DIVIDE)
			continue;
		strbuf_printf(writer->out, "%s(", functions[i].name);
		if (functions[i].takes_name) {
			write_name(part->name, writer->out);
		} else {
			write_operand(writer, "", part->operands[0], 0);
			write_operand(writer, ", ", part->operands[1], 0);
		}
		strbuf_add_char(writer->out, ')');
		return true;
	}
	return false;
}

/* An operator whose precedence is below `binding` needs parentheses. That of `if` is 0. */
static void write_operator(const struct writer *writer, const struct formula *part,
			   unsigned binding)
{
	const struct infix *infix = infixes;

	while (part->kind != FORMULA_IF && infix->kind != part->kind)
		infix++;

	bool is_enclosed = (part->kind == FORMULA_IF ? 0 : infix->precedence) < binding;

	if (part->kind == FORMULA_IF) {
		write_operand(writer, is_enclosed ? "(" : "", part->operands[1], 1);
		write_operand(writer, " if ", part->operands[0], 1);
		write_operand(writer, " else ", part->operands[2], 0);
	} else {
		write_operand(writer, is_enclosed ? "(" : "", part->operands[0], infix->precedence);
		strbuf_printf(writer->out, " %s", infix->token);
		write_operand(writer, " ", part->operands[1], infix->precedence + 1);
	}
	strbuf_add_text(writer->out, is_enclosed ? ")" : "");
}

static void write_part(const struct writer *writer, const struct formula *part, unsigned binding)
{
	if (part->kind == FORMULA_NUMBER)
		strbuf_printf(writer->out, "%.15g", part->number);
	else if (part->kind == FORMULA_NAME)
		write_name(part->name, writer->out);
	else if (part->kind == FORMULA_CONSTANT)
		strbuf_printf(writer->out, "#%s", part->name);
	else if (!write_call(writer, part))
		write_operator(writer, part, binding);
}

void formula_write(const struct formula *tree,
		   const char *(*name_of)(const struct formula *part, void *context), void *context,
		   struct strbuf *out)
{
	write_part(&(struct writer){ name_of, context, out }, tree, 0);
}

double formula_apply(enum formula_kind kind, double left, double right)
{
	switch (kind) {
	case FORMULA_OR:
		return left != 0 || right != 0;
	case FORMULA_AND:
		return left != 0 && right != 0;
	case FORMULA_LESS:
		return left < right;
	case FORMULA_AT_MOST:
		return left <= right;
	case FORMULA_GREATER:
		return left > right;
	case FORMULA_AT_LEAST:
		return left >= right;
	case FORMULA_EQUAL:
		return left == right;
	case FORMULA_UNEQUAL:
		return left != right;
	case FORMULA_ADD:
		return left + right;
	case FORMULA_SUBTRACT:
		return left - right;
	case FORMULA_MULTIPLY:
		return left * right;
	case FORMULA_DIVIDE:
		return left / right;
	case FORMULA_MIN:
		return MIN(left, right);
	case FORMULA_MAX:
		return MAX(left, right);
	default:
		return NAN;
	}
}

bool formula_is_decided(enum formula_kind kind, double left)
{
	return kind == (left != 0 ? FORMULA_OR : FORMULA_AND);
}
