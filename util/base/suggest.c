/* Ranks names by their edit distance from a mistyped one. */
#include "base/suggest.h"

#include <ctype.h>
#include <string.h>

#include "base/str.h"
#include "base/strbuf.h"

#define LONGEST_NAME 128

static int fold(char c)
{
	return c == '_' ? '-' : tolower((unsigned char)c);
}

/* Insertions, deletions, replacements and swaps of two neighbours count one each. */
static size_t edit_distance(const char *a, size_t a_length, const char *b, size_t b_length)
{
	size_t rows[3][LONGEST_NAME + 1] = { 0 };

	for (size_t j = 0; j <= b_length; j++)
		rows[0][j] = j;
	for (size_t i = 1; i <= a_length; i++) {
		const size_t *above = rows[(i + 2) % 3], *two_above = rows[(i + 1) % 3];
		size_t *row = rows[i % 3];

		row[0] = i;
		for (size_t j = 1; j <= b_length; j++) {
			size_t best = above[j - 1] + (fold(a[i - 1]) != fold(b[j - 1]));

			best = MIN(best, MIN(above[j], row[j - 1]) + 1);
			if (i > 1 && j > 1 && fold(a[i - 1]) == fold(b[j - 2]) &&
			    fold(a[i - 2]) == fold(b[j - 1]))
				best = MIN(best, two_above[j - 2] + 1);
			row[j] = best;
		}
	}
	return rows[a_length % 3][b_length];
}

/* SIZE_MAX if the name is too far to be worth suggesting. */
static size_t distance_to(const char *typed, const char *name)
{
	size_t typed_length = strlen(typed), length = strlen(name);
	size_t reach = MIN(typed_length / 4 + 1, 4);

	if (length <= LONGEST_NAME && typed_length <= length + reach &&
	    length <= typed_length + reach) {
		size_t distance = edit_distance(typed, typed_length, name, length);

		if (distance <= reach && distance < typed_length)
			return distance;
	}
	/* A part of a name ranks below every misspelling. */
	return typed_length >= 3 && strcasestr(name, typed) ? LONGEST_NAME : SIZE_MAX;
}

void suggestions_consider(struct suggestions *suggestions, const char *name)
{
	size_t distance = distance_to(suggestions->typed, name), at = 0;
	size_t room = ARRAY_SIZE(suggestions->names);

	for (size_t i = 0; i < suggestions->len; i++) {
		if (str_equal_nocase(suggestions->names[i], name))
			return;
		at += suggestions->distances[i] <= distance;
	}
	if (distance == SIZE_MAX || at == room)
		return;
	suggestions->len = MIN(suggestions->len + 1, room);
	for (size_t i = suggestions->len - 1; i > at; i--) {
		suggestions->names[i] = suggestions->names[i - 1];
		suggestions->distances[i] = suggestions->distances[i - 1];
	}
	suggestions->names[at] = name;
	suggestions->distances[at] = distance;
}

bool suggestions_hint(const struct suggestions *suggestions, const char *prefix, struct error *err)
{
	SCOPED(strbuf) names = { 0 };
	size_t count = 0;

	/* A name much further than the nearest is noise. */
	while (count < suggestions->len &&
	       suggestions->distances[count] <= suggestions->distances[0] * 3 / 2)
		count++;
	for (size_t i = 0; i < count; i++) {
		if (i)
			strbuf_add_text(&names, i + 1 < count ? ", " : " or ");
		strbuf_printf(&names, "'%s%s'", prefix, suggestions->names[i]);
	}
	if (!count)
		return false;
	err->id = ID_MISSPELLED;
	error_hint(err, "did you mean %s?", names.at);
	return true;
}
