/* Escapes, measures, shortens, wraps and colours text for a terminal. */
#include "base/table/text.h"

#include <locale.h>
#include <pthread.h>
#include <wchar.h>

#include "base/str.h"

#include "base/table/function_name.h"

#define ELLIPSIS "..."
#define ELLIPSIS_WIDTH 3

static size_t plain_ascii_length(const char *text)
{
	size_t length = 0;

	while ((uint8_t)text[length] >= 0x20 && (uint8_t)text[length] < 0x7f)
		length++;
	return length;
}

void text_escape(const char *text, struct strbuf *out)
{
	for (;;) {
		size_t length = plain_ascii_length(text);
		uint32_t c;

		strbuf_add(out, text, length);
		text += length;
		if (!*text)
			return;
		length = utf8_decode(text, &c);
		if (length && !code_point_is_unsafe(c))
			strbuf_add(out, text, length);
		else if (c == '\n' || c == '\t')
			strbuf_add_text(out, c == '\n' ? "\\n" : "\\t");
		else
			strbuf_printf(out, length > 1 ? "\\u%04x" : "\\x%02x", c);
		text += MAX(length, 1);
	}
}

/* Loaded on the first character beyond ASCII, which most runs never meet. */
static locale_t utf8_locale;

static void load_utf8_locale(void)
{
	utf8_locale = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
}

/* Steps over one character and returns its columns. */
static size_t next_width(const char **text)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	uint32_t c;
	size_t length = utf8_decode(*text, &c);

	*text += MAX(length, 1);
	if (length < 2)
		return 1;
	pthread_once(&once, load_utf8_locale);

	locale_t previous = uselocale(utf8_locale);
	int width = wcwidth((wchar_t)c);

	uselocale(previous);
	return width < 0 ? 1 : (size_t)width;
}

size_t text_width(const char *escaped)
{
	size_t width = plain_ascii_length(escaped);

	for (escaped += width; *escaped;)
		width += next_width(&escaped);
	return width;
}

/* The length in bytes of the longest start of `text` that fits in `width`. */
static size_t length_within(const char *text, size_t width)
{
	const char *end = text;

	for (const char *next = text; *next; end = next) {
		size_t needed = next_width(&next);

		if (needed > width)
			break;
		width -= needed;
	}
	return (size_t)(end - text);
}

static void shorten(struct strbuf *escaped, size_t width, enum text_cut cut)
{
	for (size_t step = 0; cut == CUT_FUNCTION && text_width(strbuf_text(escaped)) > width;
	     step++)
		if (!function_name_fold(escaped, step))
			break;

	size_t left = cut == CUT_NEVER ? 0 : text_width(strbuf_text(escaped));

	if (left <= width || width < ELLIPSIS_WIDTH)
		return;

	size_t tail_width = cut == CUT_END ? 0 : (width - ELLIPSIS_WIDTH) / 2;
	const char *tail = escaped->at;

	while (*tail && (left > tail_width || !tail_width))
		left -= next_width(&tail);

	OWNED_MEMORY char *kept_tail = xstrdup(tail);

	strbuf_truncate(escaped, length_within(escaped->at, width - ELLIPSIS_WIDTH - left));
	strbuf_printf(escaped, ELLIPSIS "%s", kept_tail);
}

void text_shorten(struct strbuf *escaped, size_t width, enum text_cut cut)
{
	const size_t mark_width = strlen(INLINED_MARK);

	if (cut != CUT_FUNCTION || width <= mark_width + ELLIPSIS_WIDTH ||
	    !str_ends_with(strbuf_text(escaped), INLINED_MARK)) {
		shorten(escaped, width, cut);
		return;
	}
	strbuf_truncate(escaped, escaped->len - mark_width);
	shorten(escaped, width - mark_width, cut);
	strbuf_add_text(escaped, INLINED_MARK);
}

void text_add_styled(struct strbuf *line, const char *escaped, enum text_style style, bool colour)
{
	static const char *const codes[] = {
		[STYLE_BOLD] = "1",	[STYLE_DIM] = "2",  [STYLE_GOOD] = "32",
		[STYLE_WARNING] = "33", [STYLE_BAD] = "31",
	};

	if (colour && style != STYLE_PLAIN && *escaped)
		strbuf_printf(line, "\x1b[%sm%s\x1b[m", codes[style], escaped);
	else
		strbuf_add_text(line, escaped);
}

void text_printf(const struct text_output *out, enum text_style style, const char *format, ...)
{
	SCOPED(strbuf) escaped = { 0 };
	SCOPED(strbuf) line = { 0 };
	bool ends_line = str_ends_with(format, "\n");
	va_list values;

	va_start(values, format);
	OWNED_MEMORY char *text = xvasprintf(format, values);
	va_end(values);

	if (ends_line)
		text[strlen(text) - 1] = '\0';
	text_escape(text, &escaped);
	text_add_styled(&line, escaped.at, style, out->colour);
	fprintf(out->file, "%s%s", line.at, ends_line ? "\n" : "");
}

/* Where the line that starts at `text` ends: at the last space that fits, or else the first. */
static size_t break_at_word(const char *text, size_t width)
{
	size_t length = length_within(text, width);
	const char *space = text[length] ? memrchr(text, ' ', length + 1) : NULL;

	return space && space > text ? (size_t)(space - text) :
				       length + strcspn(text + length, " ");
}

/* The same, but only after punctuation outside quotes, which keeps a command whole for pasting. */
static size_t break_at_clause(const char *text, size_t width)
{
	size_t fitting = length_within(text, width), found = 0, i;
	bool quoted = false;

	for (i = 0; (i <= fitting || !found) && text[i]; i++) {
		if (text[i] == '\'')
			quoted = !quoted && (!i || strchr(" $/'", text[i - 1]));
		else if (!quoted && i && text[i] == ' ' && strchr(",;:", text[i - 1]))
			found = i;
	}
	return found && text[fitting] ? found : i;
}

static void write_lines(const struct text_output *out, enum text_style label_style,
			const char *label, const char *text,
			size_t (*line_length)(const char *text, size_t width))
{
	SCOPED(strbuf) escaped = { 0 };
	SCOPED(strbuf) lines = { 0 };
	size_t indent = text_width(label);
	size_t width = out->width > indent + 20 ? out->width - indent : SIZE_MAX;

	text_escape(text, &escaped);
	text_add_styled(&lines, label, label_style, out->colour);
	for (const char *at = escaped.at; *at; at += strspn(at, " ")) {
		size_t length = line_length(at, width);

		if (at > escaped.at) {
			strbuf_add_char(&lines, '\n');
			strbuf_repeat(&lines, ' ', indent);
		}
		strbuf_add(&lines, at, length);
		at += length;
	}
	fprintf(out->file, "%s\n", lines.at);
}

void text_write_wrapped(const struct text_output *out, enum text_style label_style,
			const char *label, const char *text)
{
	write_lines(out, label_style, label, text, break_at_word);
}

void text_write_hint(const struct text_output *out, const char *hint)
{
	write_lines(out, STYLE_DIM, "hint: ", hint, break_at_clause);
}

void text_write_error(const struct text_output *out, const struct error *err)
{
	text_printf(out, STYLE_BAD, "pmt: ");
	text_printf(out, STYLE_PLAIN, "%s%s%s\n", err->message, err->cause ? ": " : "",
		    err->cause ? strerror(err->cause) : "");
	if (err->excerpt[0]) {
		OWNED_MEMORY char *before = xstrndup(err->excerpt, err->excerpt_offset);
		SCOPED(strbuf) escaped = { 0 };

		text_escape(before, &escaped);
		text_printf(out, STYLE_PLAIN, "    %s\n", err->excerpt);
		text_printf(out, STYLE_BAD, "    %*s^\n", (int)text_width(escaped.at), "");
	}
	for (const char *at = err->hints, *end; (end = strchr(at, ERROR_HINT_END)); at = end + 1) {
		OWNED_MEMORY char *hint = xstrndup(at, (size_t)(end - at));

		text_write_hint(out, hint);
	}
}
