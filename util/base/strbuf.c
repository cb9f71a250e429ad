#include "base/strbuf.h"

#include <inttypes.h>
#include <stdio.h>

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

void strbuf_add_shell_word(struct strbuf *buf, const char *word)
{
	static const char plain[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
				    "0123456789%+,-./:=@_";

	if (*word && !word[strspn(word, plain)]) {
		strbuf_add_text(buf, word);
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
