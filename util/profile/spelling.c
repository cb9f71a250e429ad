/* Escapes a name as each kind of output does, and finds a compiler's clone suffix. */
#include "profile/spelling.h"

#include "base/str.h"
#include "base/table/text.h"
#include "code/symbol/shared_code.h"
#include "profile/frames.h"

static void add_valid_utf8(const char *name, struct strbuf *out)
{
	while (*name) {
		uint32_t code_point;
		size_t length = utf8_decode(name, &code_point);

		if (length)
			strbuf_add(out, name, length);
		else
			strbuf_add_text(out, "\uFFFD");
		name += MAX(length, 1);
	}
}

/* Folded stacks have no quoting, so a semicolon in a name becomes a colon. */
static void add_folded(const char *name, bool is_frame, struct strbuf *out)
{
	text_escape(*name ? name : UNKNOWN_NAME, out);
	for (char *at = out->at; (at = strchr(at, ';'));)
		*at = ':';

	char *space = strrchr(out->at, ' ');

	/* FlameGraph would read "stub 12" at the end of a stack as a second weight. */
	if (is_frame && space && !space[1 + strspn(space + 1, "0123456789.")])
		*space = '_';
}

void name_spell(const char *name, enum spelling spelling, struct strbuf *out)
{
	strbuf_truncate(out, 0);
	if (spelling == SPELLING_ESCAPED)
		text_escape(name, out);
	else if (spelling == SPELLING_JSON)
		add_valid_utf8(name, out);
	else
		add_folded(name, spelling == SPELLING_FOLDED_FRAME, out);
}

bool name_is_plain(const char *name)
{
	for (const unsigned char *at = (const unsigned char *)name; *at; at++) {
		if (*at < ' ' || *at > '~' || *at == ';' ||
		    (*at == ' ' && !at[1 + strspn((const char *)at + 1, "0123456789.")]))
			return false;
	}
	return *name;
}

size_t function_stem_length(const char *name)
{
	static const char *const marks[] = { " [clone .", ".constprop.", ".isra.",
					     ".part.",	  ".lto_priv.",	 ".llvm." };
	size_t length = strlen(name);

	/* This name lists several functions, and cutting it would leave only the first. */
	if (str_ends_with(name, SHARED_CODE_MARK))
		return length;
	for (size_t i = 0; i < ARRAY_SIZE(marks); i++) {
		const char *mark = strstr(name, marks[i]);

		if (mark && mark > name)
			length = MIN(length, (size_t)(mark - name));
	}
	return length;
}
