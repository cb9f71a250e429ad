/*
 * The grammar of event lists, which knows no names:
 *
 *	list = spec { (',' | space) spec } [ ',' ]
 *	spec = name { ':' qualifier }
 *
 * Specs borrow the list's text and keep their own strings in an arena.
 */
#pragma once

#include "base/error.h"
#include "base/vector.h"

#define SPEC_MAX_QUALIFIERS 64

struct spec_word {
	const char *text;
	size_t offset; /* in the list, for errors */
};

struct event_spec {
	const char *list;
	const char *text; /* all of the spec, as typed */
	struct spec_word name;
	VECTOR(struct spec_word) qualifiers;
};

VECTOR_TYPE(event_specs, struct event_spec);

bool event_specs_parse(struct event_specs *specs, const char *list, struct arena *arena,
		       struct error *err);
void event_specs_release(struct event_specs *specs);
/* Whether a qualifier is made of perf's modifier letters alone, as "upp" is. */
bool spec_is_modifiers(const char *qualifier);
