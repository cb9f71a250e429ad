/*
 * Names as typed after an option such as -S: between commas, and each a glob or a name as any view
 * prints it. Names may themselves hold commas and stars, so the text is ambiguous until
 * name_list_resolve() has seen a recording's names. A list starts as { 0 }, and borrows the typed
 * text. One thread.
 */
#pragma once

#include <stdbool.h>

#include "base/vector.h"

struct name_pattern {
	const char *start, *end; /* in the typed list, with the spaces around it */
	const char *text; /* trimmed */
	const char *bare; /* without what a view adds to a name, such as " (inlined)" */
	const char *globs[2]; /* for fnmatch(); each may be NULL */
};

struct name_list {
	VECTOR(struct name_pattern) patterns;
	bool of_functions; /* a name also matches without parameters, or a suffix like .isra.0 */
	struct arena arena;
};

void name_list_parse(struct name_list *list, const char *typed);
/* Adds one name, whatever characters it holds. */
void name_list_add(struct name_list *list, const char *name);
void name_list_release(struct name_list *list);

/* Where the typed text spells out `name`, its commas and stars are from now on part of the name. */
void name_list_resolve(struct name_list *list, const char *name);
/* Whether name_list_resolve() could change what matches. */
bool name_list_is_ambiguous(const struct name_list *list);

bool name_pattern_matches(const struct name_list *list, const struct name_pattern *pattern,
			  const char *name);
/* False for an empty list. */
bool name_list_matches(const struct name_list *list, const char *name);
