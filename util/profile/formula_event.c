/* Compares event names by what they count, whatever they say about sampling. */
#include "profile/formula_event.h"

#include "base/str.h"
#include "pmu/event/event.h"
#include "pmu/event/generic.h"

#define MODIFIER_LETTERS "ukhpPSDWe"

struct event_parts {
	const char *pmu; /* of one kind of core, or "" */
	const char *base;
	char levels[4]; /* those of "ukh" that the name has */
};

static bool is_sampling_term(const char *term)
{
	static const char *const prefixes[] = { "period=", "freq=", "call-graph=", "stack-size=",
						"max-stack=" };

	for (size_t i = 0; i < ARRAY_SIZE(prefixes); i++)
		if (str_after(term, prefixes[i]))
			return true;
	return false;
}

static bool are_modifiers(const char *text)
{
	return !text[strspn(text, MODIFIER_LETTERS ":")];
}

/* Takes apart NAME/TERMS/ or PMU/TERMS/, of which `name` has lost the last slash. */
static void split_terms(char *name, struct arena *arena, struct event_parts *parts)
{
	char *slash = strchr(name, '/');
	SCOPED(strings) terms = { 0 };
	SCOPED(strbuf) kept = { 0 };

	*slash = '\0';
	str_split(slash + 1, ",", arena, &terms);
	vector_for_each(const char *, term, &terms)
		if (!is_sampling_term(*term))
			strbuf_add_item(&kept, ",", *term);
	if (!kept.len)
		return;
	if (str_after(name, "cpu_") || str_after(name, "armv") || str_after(name, "apple_"))
		parts->pmu = name;
	if (*parts->pmu || str_equal(name, "cpu"))
		parts->base = arena_strdup(arena, kept.at);
	else
		parts->base = arena_printf(arena, "%s/%s/", name, kept.at);
}

static struct event_parts split_name(const char *name, struct arena *arena)
{
	char *copy = arena_strndup(arena, name, strlen(name)), *last = strrchr(copy, '/');
	struct event_parts parts = { "", copy };
	SCOPED(strbuf) modifiers = { 0 };

	if (last != strchr(copy, '/') && are_modifiers(last + 1)) {
		strbuf_add_text(&modifiers, last + 1);
		*last = '\0';
		split_terms(copy, arena, &parts);
	}
	while ((last = strrchr(parts.base, ':')) && are_modifiers(last)) {
		strbuf_add_text(&modifiers, last);
		*last = '\0';
	}
	for (const char *level = "ukh"; *level; level++)
		if (strchr(strbuf_text(&modifiers), *level))
			parts.levels[strlen(parts.levels)] = *level;

	const struct generic_event *generic = generic_event_named(parts.base);

	parts.base = generic ? generic->name : parts.base;
	return parts;
}

bool profile_event_is_unseen(const struct profile_event *event)
{
	if (!event->user_only || event->period)
		return false;

	SCOPED(arena) arena = { 0 };
	const struct generic_event *generic = generic_event_named(
		event->meaning ? event->meaning : split_name(event->name, &arena).base);

	return generic && event_is_kernel_only(&(struct event){
				  .attr = { .type = generic->type, .config = generic->config } });
}

enum fit { FIT_NONE, FIT_PART, FIT_SAME, FIT_SPELLING };

static enum fit find_fit(const struct profile_event *event, const char *name, struct arena *arena,
			 const char **limits)
{
	struct event_parts have = split_name(event->name, arena), want = split_name(name, arena);
	bool is_as_named = str_equal(have.levels, want.levels) && str_equal(have.pmu, want.pmu);

	/* An event may have fallen back to user mode, whatever its name says. */
	if (event->user_only && !*have.levels)
		have.levels[0] = 'u';
	if (!profile_event_is_shown(event) || !str_equal_nocase(have.base, want.base) ||
	    (*want.levels && !str_equal(have.levels, want.levels)) ||
	    (*want.pmu && !str_equal(have.pmu, want.pmu)))
		return FIT_NONE;
	*limits = *want.levels || *want.pmu ? NULL :
					      arena_printf(arena, "%s:%s", have.pmu, have.levels);
	return str_equal(event->name, name) ? FIT_SPELLING : is_as_named ? FIT_SAME : FIT_PART;
}

static bool missing_error(const struct profile *profile, const char *name, struct error *err)
{
	SCOPED(strbuf) names = { 0 };

	vector_for_each(const struct profile_event, event, &profile->events) {
		if (!profile_event_is_shown(event))
			continue;
		strbuf_add_item(&names, ", ", "");
		profile_event_label(event, &names);
	}
	error_set(err, 0, "the recording has no event '%s'", name);
	err->id = ID_NOT_RECORDED;
	return error_hint(err, "it has %s", names.len ? names.at : "no events");
}

bool formula_event_find(const struct profile *profile, const char *name, struct arena *arena,
			struct formula_event *found, struct error *err)
{
	const struct profile_event *events = profile->events.at, *rival = NULL;
	enum fit best = FIT_NONE;

	for (uint32_t i = 0; i < profile->events.len; i++) {
		const char *limits = NULL;
		enum fit fit = find_fit(&events[i], name, arena, &limits);

		if (fit > best) {
			best = fit;
			rival = NULL;
			*found = (struct formula_event){ i, limits };
		} else if (fit && fit == best) {
			rival = &events[i];
		}
	}
	if (!best)
		return missing_error(profile, name, err);
	if (!rival)
		return true;
	error_set(err, 0, "'%s' may be the recording's '%s' or its '%s'", name,
		  events[found->event].name, rival->name);
	if (str_equal(events[found->event].name, rival->name))
		return error_hint(err, "record it once, or tell the two apart with /name=NAME/");
	return error_hint(err, "write the formula with the whole name");
}
