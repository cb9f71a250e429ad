/* Splits and trims strings, and parses numbers and sizes. */
#include "base/str.h"

#include <ctype.h>
#include <math.h>

#define DIGITS "0123456789"

const char *str_after(const char *text, const char *prefix)
{
	size_t length = strlen(prefix);

	return strncmp(text, prefix, length) == 0 ? text + length : NULL;
}

bool str_ends_with(const char *text, const char *suffix)
{
	size_t length = strlen(text), suffix_length = strlen(suffix);

	return length >= suffix_length && str_equal(text + length - suffix_length, suffix);
}

const char *str_basename(const char *path)
{
	const char *slash = strrchr(path, '/');

	return slash ? slash + 1 : path;
}

char *str_trim(char *text)
{
	size_t length = strlen(text);

	while (length && isspace((unsigned char)text[length - 1]))
		text[--length] = '\0';
	while (isspace((unsigned char)*text))
		text++;
	return text;
}

void str_split(const char *text, const char *separators, struct arena *arena,
	       struct strings *pieces)
{
	while (*text) {
		size_t length = strcspn(text, separators);
		const char *piece = str_trim(arena_strndup(arena, text, length));

		if (*piece)
			vector_push(pieces, piece);
		text += length + (text[length] != '\0');
	}
}

static unsigned digit_value(char c)
{
	if (c >= '0' && c <= '9')
		return (unsigned)(c - '0');
	c |= 0x20;
	return c >= 'a' && c <= 'f' ? (unsigned)(c - 'a') + 10 : UINT8_MAX;
}

bool parse_digits(const char *text, size_t length, unsigned base, uint64_t *value)
{
	uint64_t sum = 0;

	for (size_t i = 0; i < length; i++) {
		unsigned digit = digit_value(text[i]);

		if (digit >= base || __builtin_mul_overflow(sum, base, &sum) ||
		    __builtin_add_overflow(sum, digit, &sum))
			return false;
	}
	if (length)
		*value = sum;
	return length > 0;
}

bool parse_u64(const char *text, uint64_t *value)
{
	if (text[0] == '0' && (text[1] == 'x' || text[1] == 'X'))
		return parse_digits(text + 2, strlen(text + 2), 16, value);
	return parse_digits(text, strlen(text), 10, value);
}

/* Parses "2.5M" and returns what follows. A fraction must come out whole, so 1.5 is no count. */
static const char *parse_multiple(const char *text, uint64_t step, uint64_t *value)
{
	static const char prefixes[] = "kmg";
	size_t whole_digits = strspn(text, DIGITS), decimals = 0;
	const char *rest = text + whole_digits;
	uint64_t whole, fraction = 0, multiplier = 1;

	if (!parse_digits(text, whole_digits, 10, &whole))
		return NULL;
	if (*rest == '.') {
		decimals = strspn(++rest, DIGITS);
		if (decimals > 9 || !parse_digits(rest, decimals, 10, &fraction))
			return NULL;
		rest += decimals;
	}

	const char *prefix = *rest ? strchr(prefixes, tolower((unsigned char)*rest)) : NULL;

	/* Without a prefix, "10.000" may well mean ten thousand. */
	if (!prefix && decimals)
		return NULL;
	for (const char *p = prefixes; prefix && p <= prefix; p++)
		multiplier *= step;
	for (fraction *= multiplier; decimals > 0; decimals--, fraction /= 10)
		if (fraction % 10)
			return NULL;
	if (__builtin_mul_overflow(whole, multiplier, &whole) ||
	    __builtin_add_overflow(whole, fraction, value))
		return NULL;
	return prefix ? rest + 1 : rest;
}

bool parse_count(const char *text, uint64_t *value)
{
	if (parse_u64(text, value))
		return true;

	const char *rest = parse_multiple(text, 1000, value);

	return rest && !*rest;
}

bool parse_size(const char *text, uint64_t *bytes)
{
	if (parse_u64(text, bytes))
		return true;

	const char *rest = parse_multiple(text, 1024, bytes);

	return rest && (!*rest || str_equal_nocase(rest, "B") ||
			(str_equal_nocase(rest, "iB") && !isdigit((unsigned char)rest[-1])));
}

bool parse_real(const char *text, double *value)
{
	char *end;

	/* pmt never sets LC_NUMERIC, so the decimal mark is a point. */
	if (!*text || text[strspn(text, DIGITS "+-.eE")])
		return false;
	*value = strtod(text, &end);
	return !*end && isfinite(*value);
}

bool strings_have(const struct strings *strings, const char *text)
{
	for (size_t i = 0; i < strings->len; i++)
		if (str_equal(strings->at[i], text))
			return true;
	return false;
}

void strings_add_once(struct strings *strings, const char *text)
{
	if (!strings_have(strings, text))
		vector_push(strings, text);
}
