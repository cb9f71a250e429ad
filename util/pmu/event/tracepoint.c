/* Resolves a tracepoint, SYSTEM:NAME. Either part may be a glob. */
#include <ctype.h>

#include "pmu/event/provider.h"
#include "pmu/host/tracefs.h"

static bool may_be_tracepoint(const struct event_spec *spec)
{
	const char *name = spec->qualifiers.len ? spec->qualifiers.at[0].text : "";

	return !spec_is_modifiers(name) && !strchr(name, '=');
}

static enum lookup resolve_tracepoint(const struct event_spec *spec, struct host *host,
				      struct resolution *resolution, struct error *err)
{
	SCOPED(tracepoints) found = { 0 };
	struct error ignored;

	(void)err;
	if (!may_be_tracepoint(spec) ||
	    !tracepoints_find(&found, host, spec->name.text, spec->qualifiers.at[0].text,
			      resolution->arena, &ignored) ||
	    !found.len)
		return LOOKUP_UNKNOWN;
	resolution_consume(resolution, 0);

	const struct spec_word *name = spec->qualifiers.at;
	const char *modifiers = spec->text + (name->offset - spec->name.offset) +
				strlen(name->text);

	resolution->name_per_event = strpbrk(spec->text, "*?[") != NULL;
	vector_for_each(const struct tracepoint, tracepoint, &found) {
		resolution_add(resolution, PERF_TYPE_TRACEPOINT, tracepoint->id);
		vector_last(&resolution->events)->name = arena_printf(resolution->arena, "%s:%s%s",
								      tracepoint->system,
								      tracepoint->name, modifiers);
	}
	return LOOKUP_FOUND;
}

/* Without tracefs, a tracepoint cannot be told from a mistyped event with a unit mask. */
static void hint_no_tracefs(const struct event_spec *spec, const struct error *cause,
			    struct error *err)
{
	if (isupper((unsigned char)spec->name.text[0]))
		return;
	if (err->hints[0]) {
		error_hint(err, "if it is a tracepoint: %s", cause->message);
		for (const char *at = cause->hints, *end; (end = strchr(at, ERROR_HINT_END));
		     at = end + 1)
			error_hint(err, "%.*s", (int)(end - at), at);
		return;
	}
	*err = *cause;
	error_prefix(err, "cannot look up '%s'", spec->text);
}

static void hint_tracepoint(const struct event_spec *spec, struct host *host, struct error *err)
{
	SCOPED(tracepoints) found = { 0 };
	SCOPED(arena) arena = { 0 };
	struct error cause;

	if (!may_be_tracepoint(spec))
		return;

	const char *system = spec->name.text, *name = spec->qualifiers.at[0].text;
	struct suggestions suggestions = { .typed = arena_printf(&arena, "%s:%s", system, name) };

	if (!tracepoints_find(&found, host, system, "*", &arena, &cause) ||
	    (!found.len && !tracepoints_find(&found, host, "*", name, &arena, &cause))) {
		hint_no_tracefs(spec, &cause, err);
		return;
	}
	vector_for_each(const struct tracepoint, near, &found)
		suggestions_consider(&suggestions,
				     arena_printf(&arena, "%s:%s", near->system, near->name));
	suggestions_hint(&suggestions, "", err);
}

const struct name_provider tracepoint_provider = {
	.resolve = resolve_tracepoint,
	.hint_unknown = hint_tracepoint,
};
