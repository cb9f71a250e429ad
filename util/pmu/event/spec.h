/*
 * The grammar of event lists, which knows no names:
 *
 *	list  = item { (',' | space) item } [ ',' ]
 *	item  = spec | '{' list '}' { ':' modifiers }
 *	spec  = name [ '/' [ term { ',' term } ] '/' [ modifiers ] | '/' name ] { ':' qualifier }
 *	      | prefix '::' name { ':' qualifier }
 *	term  = name [ '=' value ]
 *
 * Specs borrow the list's text and keep their own strings in an arena. One thread.
 */
#pragma once

#include "base/error.h"
#include "base/vector.h"

#define SPEC_MAX_QUALIFIERS 64
#define SPEC_MAX_BYTES 4096

struct spec_word {
	const char *text;
	size_t offset; /* in the list, for errors */
};

struct spec_term {
	struct spec_word key, value; /* the value's text is NULL without '=' */
};

VECTOR_TYPE(spec_words, struct spec_word);
VECTOR_TYPE(spec_terms, struct spec_term);

struct event_spec {
	const char *list;
	const char *text; /* all of the spec, as typed */
	struct spec_word prefix; /* its text is NULL without "::" */
	struct spec_word name;
	bool has_slashes;
	struct spec_terms terms;
	struct spec_words qualifiers;
	struct spec_words group_modifiers; /* those after its group's closing brace */
	bool in_group;
	bool joins_group; /* it is in the group of the spec before it */
};

VECTOR_TYPE(event_specs, struct event_spec);

bool event_specs_parse(struct event_specs *specs, const char *list, struct arena *arena,
		       struct error *err);
void event_specs_release(struct event_specs *specs);
/* Whether a qualifier is made of perf's modifier letters alone, as "upp" is. */
bool spec_is_modifiers(const char *qualifier);
