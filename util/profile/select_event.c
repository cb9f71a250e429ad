/* Matches the event names that users type against those of a profile. */
#include "profile/select_event.h"

#include "base/str.h"
#include "base/strbuf.h"

struct pmu_event_name pmu_event_name_split(const char *name, struct arena *arena)
{
	const char *first = strchr(name, '/'), *last = strrchr(name, '/');

	if (first == last)
		return (struct pmu_event_name){ NULL, name };
	return (struct pmu_event_name){
		arena_strndup(arena, name, (size_t)(first - name)),
		arena_printf(arena, "%.*s%s%s", (int)(last - first - 1), first + 1,
			     last[1] && last[1] != ':' ? ":" : "", last + 1),
	};
}

/* What may be left out is modifiers and terms, as in cycles:u and page-faults/period=1/. */
static bool is_called(const char *own, const char *name, bool exactly)
{
	size_t length = strlen(name);

	return strncasecmp(own, name, length) == 0 &&
	       (!own[length] || (!exactly && strchr(":/,", own[length])));
}

bool event_name_matches(const char *own, const char *typed, bool exactly)
{
	if (!own || exactly)
		return own && is_called(own, typed, true);

	SCOPED(arena) arena = { 0 };
	struct pmu_event_name have = pmu_event_name_split(own, &arena);
	struct pmu_event_name want = pmu_event_name_split(typed, &arena);

	if (have.pmu && want.pmu && str_equal_nocase(have.pmu, want.pmu))
		return is_called(have.plain, want.plain, false);
	return is_called(own, typed, false) || is_called(have.plain, typed, false);
}

/* An event may have a period and no samples, if all of it is unsampled. */
static bool has_cost(const struct profile_event *event)
{
	return event->samples || event->period;
}

static void list_events(const struct profile *profile, size_t except, struct strbuf *names)
{
	for (size_t i = 0; i < profile->events.len; i++)
		if (i != except && has_cost(&profile->events.at[i]))
			strbuf_add_item(names, ", ", profile->events.at[i].name);
}

bool profile_choose_event(const struct profile *profile, const char *name, size_t *event,
			  struct error *err)
{
	SCOPED(strbuf) names = { 0 };

	for (int exactly = 1; exactly >= 0; exactly--) {
		for (*event = 0; *event < profile->events.len; ++*event) {
			const struct profile_event *each = &profile->events.at[*event];

			if (name ? event_name_matches(each->name, name, exactly) ||
					    event_name_matches(each->requested, name, exactly) :
				   has_cost(each) || !exactly)
				return true;
		}
	}
	list_events(profile, SIZE_MAX, &names);
	error_set(err, 0, "the recording has no event '%s'", name ? name : "");
	return error_hint(err, "it has samples of: %s", names.len ? names.at : "nothing");
}

void profile_note_other_events(const struct profile *profile, size_t event, struct notes *notes)
{
	SCOPED(strbuf) names = { 0 };

	list_events(profile, event, &names);
	if (names.len)
		note_hint(notes_add(notes, NOTE_INFO, "other events",
				    "this is %s alone; the recording also has %s",
				    profile->events.at[event].name, names.at),
			  "choose another with -e");
}
