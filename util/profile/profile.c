/* Creates and frees a profile, and compares, adds and labels its events. */
#include "profile/profile.h"

#include "base/str.h"
#include "base/table/json.h"

struct profile *profile_new(void)
{
	struct profile *profile = xcalloc(1, sizeof(*profile));

	profile->dsos = dsos_new();
	return profile;
}

void profile_free(struct profile *profile)
{
	if (!profile)
		return;
	vector_release(&profile->events);
	vector_release(&profile->keys);
	vector_release(&profile->locations);
	vector_release(&profile->stacks);
	vector_release(&profile->entries);
	vector_release(&profile->inputs);
	if (profile->parts)
		fclose(profile->parts);
	dsos_free(profile->dsos);
	notes_release(&profile->notes);
	arena_release(&profile->arena);
	free(profile);
}

bool profile_has_stacks(const struct profile *profile)
{
	vector_for_each(const struct profile_event, event, &profile->events) {
		if (event->has_stacks && profile_event_is_shown(event))
			return true;
	}
	return false;
}

bool profile_events_match(const struct profile_event *a, const struct profile_event *b)
{
	return str_equal(a->name, b->name) && !a->origin == !b->origin &&
	       a->tracking == b->tracking &&
	       str_equal(a->meaning ? a->meaning : "", b->meaning ? b->meaning : "");
}

void profile_event_add(struct profile_event *sum, const struct profile_event *event)
{
	sum->samples += event->samples;
	sum->period = add_saturating(sum->period, event->period);
	sum->lost = add_saturating(sum->lost, event->lost);
	sum->tick_ns = MAX(sum->tick_ns, event->tick_ns);
	sum->user_only &= event->user_only;
	sum->has_stacks |= event->has_stacks;
	sum->may_skid |= event->may_skid;
	sum->samples_every_event &= event->samples_every_event;
	sum->is_read_by_leader &= event->is_read_by_leader;
	sum->origin = MAX(sum->origin, event->origin);
}

void profile_event_label(const struct profile_event *event, struct strbuf *label)
{
	strbuf_add_text(label, event->name);
	if (event->meaning)
		strbuf_printf(label, " (%s)", event->meaning);
	if (event->requested)
		strbuf_printf(label, " (in place of %s)", event->requested);
	strbuf_add_text(label, origin_suffix(event->origin));
}

void profile_event_write_json(const struct profile_event *event, struct json *json)
{
	json_string_if_set(json, "meaning", event->meaning);
	json_string(json, "requested", event->requested);
	json_flag(json, "simulated", profile_event_is_simulated(event));
	json_flag_if_set(json, "partial", event->origin == ORIGIN_SIMULATED_PART);
}
