/*
 * A growing buffer of text or bytes that starts as { 0 }. Once anything has been added, `at[len]`
 * is NUL; before that `at` is NULL, which strbuf_text() hides.
 */
#pragma once

#include <stdint.h>

#include "base/vector.h"

VECTOR_TYPE(strbuf, char);

/* Appends `size` unset bytes and returns their address. */
static inline char *strbuf_extend(struct strbuf *buf, size_t size)
{
	vector_reserve(buf, size + 1);
	buf->len += size;
	buf->at[buf->len] = '\0';
	return buf->at + buf->len - size;
}

static inline void strbuf_add(struct strbuf *buf, const void *bytes, size_t size)
{
	char *end = strbuf_extend(buf, size);

	if (size)
		memcpy(end, bytes, size);
}

static inline void strbuf_add_char(struct strbuf *buf, char c)
{
	*strbuf_extend(buf, 1) = c;
}

static inline void strbuf_add_text(struct strbuf *buf, const char *text)
{
	strbuf_add(buf, text, strlen(text));
}

static inline const char *strbuf_text(const struct strbuf *buf)
{
	return buf->at ? buf->at : "";
}

void strbuf_repeat(struct strbuf *buf, char c, size_t count);
void strbuf_printf(struct strbuf *buf, const char *format, ...) PRINTF_LIKE(2, 3);
/* Appends `text`, after `separator` unless the buffer is empty. */
void strbuf_add_item(struct strbuf *buf, const char *separator, const char *text);
/* Appends 1234567 as "1,234,567". */
void strbuf_add_grouped(struct strbuf *buf, uint64_t number);
/* Appends 1536 as "1.5 KiB". */
void strbuf_add_size(struct strbuf *buf, uint64_t bytes);
/* Appends a word, or a NULL-terminated command, so that a shell would read it back. */
void strbuf_add_shell_word(struct strbuf *buf, const char *word);
void strbuf_add_command(struct strbuf *buf, char *const *argv);
void strbuf_truncate(struct strbuf *buf, size_t len);
/* Hands the text on, for free(), and leaves the buffer empty. */
char *strbuf_take(struct strbuf *buf);
void strbuf_release(struct strbuf *buf);
