/* Parses and matches the lists of names that filters such as -S take. */
#include "profile/name_list.h"

#include <ctype.h>
#include <fnmatch.h>

#include "base/str.h"
#include "base/table/function_name.h"
#include "profile/spelling.h"

#define SEPARATORS ",\n"
#define SPACES " \t\r"
#define ELLIPSIS "..."

/* Whether the character at `at` belongs to a C++ name such as operator<< or operator,. */
static bool is_operator(const char *start, const char *at)
{
	const size_t length = strlen("operator");

	while (at > start && strchr("<>=-", at[-1]))
		at--;
	return (size_t)(at - start) >= length && str_after(at - length, "operator");
}

/* A comma inside brackets belongs to the name, as in pair<int, int>::swap(int, int). */
static const char *end_of_name(const char *start)
{
	static const char openers[] = "(<[{", closers[] = ")>]}";
	const char *cut = strstr(start, ELLIPSIS), *at;
	size_t depth = 0;

	for (at = start; *at && *at != '\n'; at++) {
		const char *opener = strchr(openers, *at);

		if (strchr("<>", *at) && is_operator(start, at))
			continue;
		if (opener)
			depth += strchr(at, closers[opener - openers]) || cut > at;
		else if (strchr(closers, *at))
			depth -= depth > 0;
		/* A shortened name may have lost its opening bracket. */
		else if (*at == ',' && !depth && !(cut && cut < at && at[1] == ' '))
			break;
	}
	return at;
}

/* Cuts off `mark` and the characters of `tail` that follow it, if those end the text. */
static void strip(char *text, const char *mark, const char *tail)
{
	for (char *at = text; *at && (at = strstr(at + 1, mark));) {
		const char *rest = at + strlen(mark);

		if (!rest[strspn(rest, tail)])
			*at = '\0';
	}
}

static const char *without_marks(const char *text, struct arena *arena)
{
	char *bare = arena_strdup(arena, text);

	strip(bare, INLINED_MARK, "");
	strip(bare, "+0x", "0123456789abcdef");
	if (strstr(bare, ELLIPSIS))
		strip(bare, "#", "0123456789");
	return bare;
}

/* As in f(char*), vector<T*> and Go's main.(*T).f. */
static bool is_pointer(const char *text, const char *star)
{
	const char *next = star + strspn(star, "*");

	while (star > text && star[-1] == '*')
		star--;
	if (star - text >= 2 && str_after(star - 2, ".(") && isalpha((unsigned char)*next))
		return true;
	return star > text && (isalnum((unsigned char)star[-1]) || star[-1] == '>') && *next &&
	       strchr(",)>&", *next);
}

/* Brackets stand for themselves, and what was left out for anything. NULL without a wildcard. */
static const char *make_glob(const char *text, struct arena *arena)
{
	SCOPED(strbuf) glob = { 0 };
	bool is_wild = false;

	for (const char *at = text; *at; at++) {
		bool is_cut = str_after(at, ELLIPSIS);

		if (is_cut || *at == '?' || (*at == '*' && !is_pointer(text, at))) {
			is_wild = true;
			strbuf_add_char(&glob, *at == '?' ? '?' : '*');
			at += is_cut ? strspn(at, ".") - 1 : 0;
		} else {
			strbuf_printf(&glob, "\\%c", *at);
		}
	}
	return is_wild ? arena_strdup(arena, glob.at) : NULL;
}

void name_list_parse(struct name_list *list, const char *typed)
{
	struct arena *arena = &list->arena;

	for (const char *start = typed, *end; *start; start = end + (*end != '\0')) {
		end = end_of_name(start);

		const char *text = str_trim(arena_strndup(arena, start, (size_t)(end - start)));

		if (!*text)
			continue;

		const char *bare = without_marks(text, arena), *glob = make_glob(bare, arena);
		/* Brackets may also be a set of characters, but not around the whole name. */
		bool may_have_sets = glob && strpbrk(text, "[\\") &&
				     !(*text == '[' && str_ends_with(text, "]"));

		vector_push(
			&list->patterns,
			(struct name_pattern){
				start, end, text, bare, { glob, may_have_sets ? text : NULL } });
	}
}

void name_list_add(struct name_list *list, const char *name)
{
	vector_push(&list->patterns,
		    (struct name_pattern){ name, name + strlen(name), name, name });
}

void name_list_release(struct name_list *list)
{
	vector_release(&list->patterns);
	arena_release(&list->arena);
}

/* If the typed text spells `name` from the pattern's start to a separator, returns that. */
static const char *spelled_end(const struct name_pattern *pattern, const char *name)
{
	const char *rest = str_after(pattern->start, name);

	if (!rest)
		rest = str_after(pattern->start + strspn(pattern->start, SPACES), name);
	if (!rest)
		return NULL;
	if (str_after(rest, INLINED_MARK))
		rest += strlen(INLINED_MARK);
	rest += strspn(rest, SPACES);
	return rest >= pattern->end && strchr(SEPARATORS, *rest) ? rest : NULL;
}

static void resolve_spelling(struct name_list *list, const char *name)
{
	size_t kept = 0;

	for (size_t i = 0; i < list->patterns.len;) {
		struct name_pattern pattern = list->patterns.at[i++];
		const char *end = spelled_end(&pattern, name);

		if (end) {
			const char *copy = arena_strdup(&list->arena, name);

			pattern = (struct name_pattern){ pattern.start, end, copy, copy };
			while (i < list->patterns.len &&
			       (uintptr_t)list->patterns.at[i].start - (uintptr_t)pattern.start <
				       (size_t)(end - pattern.start))
				i++;
		}
		list->patterns.at[kept++] = pattern;
	}
	list->patterns.len = kept;
}

void name_list_resolve(struct name_list *list, const char *name)
{
	SCOPED(strbuf) spelled = { 0 };

	resolve_spelling(list, name);
	for (enum spelling i = 0; i < SPELLING_COUNT && !name_is_plain(name); i++) {
		name_spell(name, i, &spelled);
		resolve_spelling(list, strbuf_text(&spelled));
	}
}

bool name_list_is_ambiguous(const struct name_list *list)
{
	return list->patterns.len > 1 || (list->patterns.len && list->patterns.at->globs[0]);
}

static bool matches_spelling(const struct name_list *list, const struct name_pattern *pattern,
			     const char *name)
{
	const char *rest = str_after(name, pattern->bare);

	if (spelled_end(pattern, name) || (rest && !*rest))
		return true;
	if (rest && list->of_functions &&
	    (*rest == '(' || rest == name + function_stem_length(name)))
		return true;
	for (size_t i = 0; i < ARRAY_SIZE(pattern->globs); i++) {
		if (pattern->globs[i] && fnmatch(pattern->globs[i], name, 0) == 0)
			return true;
	}
	return false;
}

bool name_pattern_matches(const struct name_list *list, const struct name_pattern *pattern,
			  const char *name)
{
	SCOPED(strbuf) spelled = { 0 };
	bool matches = matches_spelling(list, pattern, name);

	for (enum spelling i = 0; i < SPELLING_COUNT && !matches && !name_is_plain(name); i++) {
		name_spell(name, i, &spelled);
		matches = matches_spelling(list, pattern, strbuf_text(&spelled));
	}
	return matches;
}

bool name_list_matches(const struct name_list *list, const char *name)
{
	vector_for_each(const struct name_pattern, pattern, &list->patterns) {
		if (name_pattern_matches(list, pattern, name))
			return true;
	}
	return false;
}
