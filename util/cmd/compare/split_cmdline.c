/* Splits a command line into words as sh would, and refuses what needs a shell. */
#include "cmd/compare/split_cmdline.h"

#include <ctype.h>

#include "base/strbuf.h"

#define BLANKS " \t"

static const struct {
	const char *characters, *meaning;
	bool starts_word, works_in_quotes;
} shell_syntax[] = {
	{ "|", "a pipe" },
	{ "<>", "a redirection" },
	{ ";&\n", "a list of commands" },
	{ "$`", "a substitution", .works_in_quotes = true },
	{ "*", "a file name pattern" },
	{ "~", "a home folder", .starts_word = true },
	{ "#", "a comment", .starts_word = true },
};

struct splitter {
	const char *text, *at;
	struct error *err;
};

static bool refuse_syntax(const struct splitter *splitter, const char *meaning)
{
	error_set(splitter->err, 0, "%s needs a shell, and none is run unless you ask", meaning);
	error_point_at(splitter->err, splitter->text, (size_t)(splitter->at - splitter->text));
	return error_hint(splitter->err, "add --shell, or put it in single quotes to pass it on");
}

static bool check_character(const struct splitter *splitter, bool starts_word, bool is_quoted)
{
	for (size_t i = 0; i < ARRAY_SIZE(shell_syntax); i++)
		if (strchr(shell_syntax[i].characters, *splitter->at) &&
		    (starts_word || !shell_syntax[i].starts_word) &&
		    (!is_quoted || shell_syntax[i].works_in_quotes))
			return refuse_syntax(splitter, shell_syntax[i].meaning);
	return true;
}

/* Reads a character, or a backslash and the character that it escapes. */
static bool read_character(struct splitter *splitter, bool starts_word, bool is_quoted,
			   struct strbuf *word)
{
	char next = splitter->at[1];

	if (*splitter->at == '\\' && next && (!is_quoted || strchr("$`\"\\\n", next))) {
		if (next != '\n')
			strbuf_add_char(word, next);
		splitter->at += 2;
		return true;
	}
	if (!check_character(splitter, starts_word, is_quoted))
		return false;
	strbuf_add_char(word, *splitter->at++);
	return true;
}

static bool read_quoted(struct splitter *splitter, struct strbuf *word)
{
	const char *quote = splitter->at++;

	while (*splitter->at && *splitter->at != *quote) {
		if (*quote == '\'')
			strbuf_add_char(word, *splitter->at++);
		else if (!read_character(splitter, false, true, word))
			return false;
	}
	if (!*splitter->at) {
		error_set(splitter->err, 0, "this quote is never closed");
		error_point_at(splitter->err, splitter->text, (size_t)(quote - splitter->text));
		return error_hint(splitter->err, "close it, or put a backslash before it");
	}
	splitter->at++;
	return true;
}

static bool read_word(struct splitter *splitter, struct strbuf *word)
{
	const char *start = splitter->at;

	while (*splitter->at && !strchr(BLANKS, *splitter->at)) {
		bool is_quote = *splitter->at == '\'' || *splitter->at == '"';

		if (is_quote ? !read_quoted(splitter, word) :
			       !read_character(splitter, splitter->at == start, false, word))
			return false;
	}
	return true;
}

/* Returns false at the end of the text. */
static bool skip_blanks(struct splitter *splitter)
{
	for (;; splitter->at += 2) {
		splitter->at += strspn(splitter->at, BLANKS);
		if (strncmp(splitter->at, "\\\n", 2) != 0)
			return splitter->at[strspn(splitter->at, BLANKS "\n")];
	}
}

static bool is_assignment(const char *word)
{
	const char *at = word;

	while (isalnum((unsigned char)*at) || *at == '_')
		at++;
	return at > word && *at == '=';
}

char **split_cmdline(const char *text, struct arena *arena, struct error *err)
{
	struct splitter splitter = { text, text, err };
	/* Each word but the last takes a character and a blank. */
	char **words = arena_alloc(arena, (strlen(text) / 2 + 2) * sizeof(*words));

	if (!skip_blanks(&splitter)) {
		error_set(err, 0, "the command is empty");
		return NULL;
	}
	if (is_assignment(splitter.at)) {
		refuse_syntax(&splitter, "setting a variable");
		return NULL;
	}
	for (size_t count = 0; skip_blanks(&splitter); count++) {
		SCOPED(strbuf) word = { 0 };

		if (!read_word(&splitter, &word))
			return NULL;
		words[count] = arena_strdup(arena, strbuf_text(&word));
	}
	return words;
}

char **shell_argv(const char *text, struct arena *arena)
{
	char *words[] = { arena_strdup(arena, "/bin/sh"), arena_strdup(arena, "-c"),
			  arena_strdup(arena, text), NULL };

	return arena_copy(arena, (const void *)words, sizeof(words));
}
