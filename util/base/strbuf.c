/* Appends formatted numbers, sizes and shell-quoted words to a string buffer. */
#include "base/strbuf.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/utf8.h"

void strbuf_repeat(struct strbuf *buf, char c, size_t count)
{
	memset(strbuf_extend(buf, count), c, count);
}

void strbuf_printf(struct strbuf *buf, const char *format, ...)
{
	va_list values;

	for (size_t wanted = 64;;) {
		vector_reserve(buf, wanted);
		va_start(values, format);
		int length = vsnprintf(buf->at + buf->len, buf->cap - buf->len, format, values);
		va_end(values);

		wanted = (size_t)MAX(length, 0) + 1;
		if (wanted <= buf->cap - buf->len) {
			strbuf_extend(buf, wanted - 1);
			return;
		}
	}
}

void strbuf_add_item(struct strbuf *buf, const char *separator, const char *text)
{
	if (buf->len)
		strbuf_add_text(buf, separator);
	strbuf_add_text(buf, text);
}

void strbuf_add_grouped(struct strbuf *buf, uint64_t number)
{
	if (number < 1000) {
		strbuf_printf(buf, "%" PRIu64, number);
		return;
	}
	strbuf_add_grouped(buf, number / 1000);
	strbuf_printf(buf, ",%03" PRIu64, number % 1000);
}

void strbuf_add_size(struct strbuf *buf, uint64_t bytes)
{
	const char *prefix = "KMGTPE";
	double size = (double)bytes / 1024;

	if (bytes < 1024) {
		strbuf_printf(buf, "%" PRIu64 " B", bytes);
		return;
	}
	for (; size >= 1023.95; prefix++)
		size /= 1024;
	strbuf_printf(buf, "%.1f %ciB", size, *prefix);
}

/* The bytes of the first character, or 0 if it would be shown as an escape. */
static size_t visible_length(const char *text)
{
	uint32_t c;
	size_t length = utf8_decode(text, &c);

	return code_point_is_unsafe(c) ? 0 : length;
}

static bool is_visible(const char *text)
{
	for (size_t length; (length = visible_length(text));)
		text += length;
	return !*text;
}

/* A shell undoes escapes only within $'...'. Octal ones end after three digits in every shell. */
static void add_dollar_quoted(struct strbuf *buf, const char *word)
{
	strbuf_add_text(buf, "$'");
	for (size_t length; *word; word += MAX(length, 1)) {
		length = strchr("'\\", *word) ? 0 : visible_length(word);
		if (length)
			strbuf_add(buf, word, length);
		else if (*word == '\n' || *word == '\t')
			strbuf_add_text(buf, *word == '\n' ? "\\n" : "\\t");
		else
			strbuf_printf(buf, "\\%03o", (uint8_t)*word);
	}
	strbuf_add_char(buf, '\'');
}

void strbuf_add_shell_word(struct strbuf *buf, const char *word)
{
	static const char plain[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
				    "0123456789%+,-./:=@_";

	/* zsh takes =NAME for the path of that program. */
	if (*word && *word != '=' && !word[strspn(word, plain)]) {
		strbuf_add_text(buf, word);
		return;
	}
	if (!is_visible(word)) {
		add_dollar_quoted(buf, word);
		return;
	}
	strbuf_add_char(buf, '\'');
	for (; *word; word++)
		if (*word == '\'')
			strbuf_add_text(buf, "'\\''");
		else
			strbuf_add_char(buf, *word);
	strbuf_add_char(buf, '\'');
}

void strbuf_add_command(struct strbuf *buf, char *const *argv)
{
	for (size_t i = 0; argv[i]; i++) {
		if (i)
			strbuf_add_char(buf, ' ');
		strbuf_add_shell_word(buf, argv[i]);
	}
}

void strbuf_truncate(struct strbuf *buf, size_t len)
{
	if (len < buf->len) {
		buf->len = len;
		buf->at[len] = '\0';
	}
}

char *strbuf_take(struct strbuf *buf)
{
	strbuf_extend(buf, 0);
	buf->len = buf->cap = 0;
	return take(&buf->at);
}

void strbuf_release(struct strbuf *buf)
{
	vector_release(buf);
}
