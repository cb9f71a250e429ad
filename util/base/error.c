/* Fills in errors: the message, its hints, and the input at fault. */
#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

/* How much of a long line is shown on each side of a syntax error. */
#define EXCERPT_REACH 56

/* Keeps what fits, and says so with "..." if that is not all. */
PRINTF_LIKE(3, 0)
static void format_into(char *text, size_t size, const char *format, va_list values)
{
	if (vsnprintf(text, size, format, values) >= (int)size)
		memcpy(text + size - sizeof("..."), "...", sizeof("..."));
}

bool error_set(struct error *err, int cause, const char *format, ...)
{
	char message[sizeof(err->message)];
	va_list values;

	/* The values may point into the error that this one replaces. */
	va_start(values, format);
	format_into(message, sizeof(message), format, values);
	va_end(values);
	error_clear(err);
	err->cause = cause;
	memcpy(err->message, message, strlen(message) + 1);
	return false;
}

bool error_hint(struct error *err, const char *format, ...)
{
	char hint[sizeof(err->hints) / 2];
	size_t used = strlen(err->hints);
	va_list values;

	va_start(values, format);
	format_into(hint, sizeof(hint), format, values);
	va_end(values);
	/* A name that held this byte would start a hint of its own. */
	for (char *at = hint; (at = strchr(at, ERROR_HINT_END));)
		*at = '?';
	if (used + strlen(hint) + 2 <= sizeof(err->hints))
		snprintf(err->hints + used, sizeof(err->hints) - used, "%s%c", hint,
			 ERROR_HINT_END);
	return false;
}

bool error_prefix(struct error *err, const char *format, ...)
{
	char context[sizeof(err->message) / 2];
	va_list values;

	va_start(values, format);
	format_into(context, sizeof(context), format, values);
	va_end(values);

	size_t length = strlen(context);
	size_t kept = MIN(strlen(err->message), sizeof(err->message) - length - 3);

	memmove(err->message + length + 2, err->message, kept);
	memcpy(err->message, context, length);
	err->message[length] = ':';
	err->message[length + 1] = ' ';
	err->message[length + 2 + kept] = '\0';
	return false;
}

bool error_point_at(struct error *err, const char *text, size_t offset)
{
	size_t at = strnlen(text, offset), start = at, end = at;

	while (start > 0 && text[start - 1] != '\n' && at - start < EXCERPT_REACH)
		start--;
	while (text[end] && text[end] != '\n' && text[end] != '\r' && end - at < EXCERPT_REACH)
		end++;

	const char *before = start > 0 && text[start - 1] != '\n' ? "..." : "";
	const char *after = end - at == EXCERPT_REACH && text[end] ? "..." : "";

	snprintf(err->excerpt, sizeof(err->excerpt), "%s%.*s%s", before, (int)(end - start),
		 text + start, after);
	err->excerpt_offset = strlen(before) + at - start;
	return false;
}

void error_clear(struct error *err)
{
	err->cause = 0;
	err->id = NULL;
	err->message[0] = err->excerpt[0] = err->hints[0] = '\0';
	err->excerpt_offset = 0;
}
