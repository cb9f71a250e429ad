/*
 * Parses the C expressions of a tracepoint's print format, and writes them again with every
 * operation in parentheses, for libtraceevent ("the library").
 */
#include "cmd/script/trace_syntax.h"

#include <ctype.h>

#include "base/str.h"

/* These bound the recursion here, and in the library. */
#define MAX_DEPTH 200
#define MAX_LENGTH 65536
#define SPACE " \t\r\n"
#define WORD "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"

struct parser {
	const char *at; /* the next token */
	struct strbuf *out;
	unsigned depth;
	unsigned names; /* how many identifiers were operands */
};

/* Longest first: "<=" before "<". */
static const struct binary_operator {
	const char *text;
	int precedence;
} operators[] = {
	{ "||", 1 }, { "&&", 2 }, { "==", 6 }, { "!=", 6 }, { "<=", 7 }, { ">=", 7 },
	{ "<<", 8 }, { ">>", 8 }, { "|", 3 },  { "^", 4 },  { "&", 5 },	 { "<", 7 },
	{ ">", 7 },  { "+", 9 },  { "-", 9 },  { "*", 10 }, { "/", 10 }, { "%", 10 },
};

static bool parse_expression(struct parser *p);

static void skip(struct parser *p, size_t length)
{
	p->at += length;
	p->at += strspn(p->at, SPACE);
}

static void copy(struct parser *p, size_t length)
{
	strbuf_add(p->out, p->at, length);
	skip(p, length);
}

static bool drop(struct parser *p, const char *token)
{
	bool found = str_after(p->at, token);

	if (found)
		skip(p, strlen(token));
	return found;
}

static bool pass(struct parser *p, const char *token)
{
	bool found = drop(p, token);

	if (found)
		strbuf_add_text(p->out, token);
	return found;
}

/* Puts parentheses around what was written since `start`. */
static void enclose(struct parser *p, size_t start)
{
	size_t length = p->out->len - start;

	strbuf_add_text(p->out, "))");
	memmove(p->out->at + start + 1, p->out->at + start, length);
	p->out->at[start] = '(';
}

/* Adjacent strings become one. */
static bool parse_string(struct parser *p)
{
	strbuf_add_char(p->out, '"');
	while (*p->at == '"') {
		const char *end = p->at + 1;

		while (*end && *end != '"')
			end += end[0] == '\\' && end[1] ? 2 : 1;
		if (!*end)
			return false;
		strbuf_add(p->out, p->at + 1, (size_t)(end - p->at) - 1);
		skip(p, (size_t)(end - p->at) + 1);
	}
	strbuf_add_char(p->out, '"');
	return true;
}

/* The library takes 'x' for a string. */
static bool parse_character(struct parser *p)
{
	if (!p->at[1] || p->at[1] == '\\' || p->at[2] != '\'')
		return false;
	strbuf_printf(p->out, "%d", (unsigned char)p->at[1]);
	skip(p, 3);
	return true;
}

/*
 * { VALUE, "NAME" }, of __print_flags() or __print_symbolic(). The kernel leaves some enumerators
 * as names, and within an operation the library takes those for 0.
 */
static bool parse_table_row(struct parser *p)
{
	size_t start = p->out->len;
	unsigned names = p->names;

	if (!parse_expression(p))
		return false;
	if (p->names > names && p->out->at[start] == '(') {
		strbuf_truncate(p->out, start);
		strbuf_add_text(p->out, "unknown");
	}
	return pass(p, ",") && parse_expression(p) && pass(p, "}");
}

static bool parse_call(struct parser *p)
{
	do {
		if (!(pass(p, "{") ? parse_table_row(p) : parse_expression(p)))
			return false;
	} while (pass(p, ","));
	return pass(p, ")");
}

static bool parse_field(struct parser *p)
{
	strbuf_add_text(p->out, "REC->");
	if (!drop(p, "->") || !strspn(p->at, WORD))
		return false;
	copy(p, strspn(p->at, WORD));
	return true;
}

static bool parse_word(struct parser *p)
{
	size_t length = strspn(p->at, WORD);
	bool is_number = isdigit((unsigned char)*p->at);

	if (length == strlen("REC") && drop(p, "REC"))
		return parse_field(p);
	if (length == strlen("sizeof") && pass(p, "sizeof")) {
		copy(p, strcspn(p->at, ")\""));
		return pass(p, ")");
	}
	copy(p, length);
	if (!is_number && length && pass(p, "("))
		return parse_call(p);
	p->names += !is_number;
	return length;
}

/* The length of the "(TYPE)" that comes next, or 0. Only an operand after it shows a cast. */
static size_t cast_length(const struct parser *p)
{
	if (*p->at != '(')
		return 0;

	const char *type = p->at + 1 + strspn(p->at + 1, SPACE);
	const char *end = type + strspn(type, WORD SPACE);

	end += strspn(end, "*" SPACE);
	if (*end != ')' || !(isalpha((unsigned char)*type) || *type == '_'))
		return 0;

	const char *next = end + 1 + strspn(end + 1, SPACE);

	if (str_after(next, "->") || str_after(next, "!=") || !strspn(next, WORD "(\"'~!-"))
		return 0;
	return (size_t)(end + 1 - p->at);
}

static bool parse_primary(struct parser *p)
{
	if (*p->at == '"')
		return parse_string(p);
	if (*p->at == '\'')
		return parse_character(p);
	if (drop(p, "(REC)"))
		return parse_field(p);
	if (drop(p, "("))
		return parse_expression(p) && drop(p, ")");
	return parse_word(p);
}

static bool parse_operand(struct parser *p)
{
	size_t start = p->out->len, cast = cast_length(p);
	bool parsed;

	if (++p->depth > MAX_DEPTH)
		return false;
	if (cast || strspn(p->at, "-+~!")) {
		copy(p, MAX(cast, 1));
		strbuf_add_char(p->out, '(');
		parsed = parse_operand(p);
		strbuf_add_char(p->out, ')');
		enclose(p, start);
	} else if ((parsed = parse_primary(p)) && pass(p, "[")) {
		parsed = parse_expression(p) && pass(p, "]");
		enclose(p, start);
	}
	p->depth--;
	return parsed;
}

static const struct binary_operator *next_operator(const struct parser *p, int lowest)
{
	for (size_t i = 0; i < ARRAY_SIZE(operators); i++)
		if (str_after(p->at, operators[i].text))
			return operators[i].precedence >= lowest ? &operators[i] : NULL;
	return NULL;
}

static bool parse_binary(struct parser *p, int lowest)
{
	size_t start = p->out->len;
	unsigned depth = p->depth;
	bool parsed = parse_operand(p);

	for (const struct binary_operator *op; parsed && (op = next_operator(p, lowest));) {
		skip(p, strlen(op->text));
		strbuf_printf(p->out, " %s (" GROUPING_CAST ")(", op->text);
		p->depth++;
		parsed = parse_binary(p, op->precedence + 1);
		strbuf_add_char(p->out, ')');
		enclose(p, start);
	}
	p->depth = depth;
	return parsed;
}

static bool parse_expression(struct parser *p)
{
	size_t start = p->out->len;

	if (!parse_binary(p, 0))
		return false;
	if (!pass(p, "?"))
		return true;
	p->depth++;

	bool parsed = parse_expression(p) && pass(p, ":") && parse_expression(p);

	p->depth--;
	enclose(p, start);
	return parsed;
}

bool trace_parenthesize(const char *arguments, struct strbuf *out)
{
	struct parser p = { arguments, out };

	skip(&p, 0);
	if (strlen(arguments) > MAX_LENGTH || *p.at != '"' || !parse_string(&p))
		return false;
	while (pass(&p, ","))
		if (!parse_expression(&p))
			return false;
	return !*p.at;
}
