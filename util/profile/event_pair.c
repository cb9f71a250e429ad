/* Pairs the events and function names of two profiles for diff, and prepares the noise test. */
#include "profile/event_pair.h"

#include <math.h>

#include "base/str.h"
#include "profile/spelling.h"

/* These say how an event is sampled. perf adds p, P and H to the name of its default event. */
#define MANNER_MODIFIERS "pPHSDWe"
#define MODIFIERS "ukhIG" MANNER_MODIFIERS

/* Leaves out the modifiers in `letters`: "cycles:up" becomes "cycles", "cpu/r1/u" "cpu/r1/". */
static void drop_modifiers(char *name, const char *letters)
{
	char *modifiers = name + strlen(name);

	while (modifiers > name && !strchr(":/", modifiers[-1]))
		modifiers--;
	if (modifiers == name || modifiers[strspn(modifiers, MODIFIERS)])
		return;

	char *kept = modifiers;

	for (const char *at = modifiers; *at; at++)
		if (!strchr(letters, *at))
			*kept++ = *at;
	*(kept[-1] == ':' ? kept - 1 : kept) = '\0';
}

/* The event under a name that says only what it measures. Either clock measures CPU time. */
static struct profile_event by_quantity(const struct profile_event *event, struct arena *arena)
{
	const char *rest = str_after(event->name, "task-clock");
	char *name = rest ? arena_printf(arena, "cpu-clock%s", rest) :
			    arena_strdup(arena, event->name);
	struct profile_event renamed = *event;

	drop_modifiers(name, event->user_only ? "uh" MANNER_MODIFIERS : MANNER_MODIFIERS);
	renamed.name = name;
	return renamed;
}

static bool measure_the_same(const struct profile_event *a, const struct profile_event *b)
{
	SCOPED(arena) arena = { 0 };
	struct profile_event ours = by_quantity(a, &arena), theirs = by_quantity(b, &arena);

	return profile_events_match(&ours, &theirs);
}

static const struct profile_event *find_equal(const struct profile *profile,
					      const struct profile_event *event)
{
	vector_for_each(const struct profile_event, other, &profile->events)
		if (profile_events_match(other, event))
			return other;
	return NULL;
}

const struct profile_event *event_pair_find(const struct profile *profile,
					    const struct profile *own,
					    const struct profile_event *event)
{
	const struct profile_event *equal = find_equal(profile, event), *nearest = NULL;

	if (equal)
		return equal;
	vector_for_each(const struct profile_event, other, &profile->events) {
		if (!measure_the_same(other, event) || find_equal(own, other))
			continue;
		if (other->user_only == event->user_only)
			return other;
		nearest = nearest ? nearest : other;
	}
	return nearest;
}

void event_pair_list_events(const struct profile *profile, struct strbuf *names)
{
	vector_for_each(const struct profile_event, event, &profile->events) {
		if (!profile_event_is_shown(event))
			continue;
		strbuf_add_item(names, ", ", "");
		profile_event_label(event, names);
	}
	if (!names->len)
		strbuf_add_text(names, "none");
}

/* NULL if the input did not record the event. */
static const struct input_event *find_in_input(const struct event_pair *pair, size_t side,
					       const struct profile_input *input)
{
	for (size_t i = 0; i < input->event_count; i++)
		if (input->events[i].event == event_pair_event(pair, side))
			return &input->events[i];
	return NULL;
}

static uint32_t count_recordings(const struct event_pair *pair, size_t side)
{
	uint32_t count = 0;

	vector_for_each(const struct profile_input, input, &pair->profiles[side]->inputs)
		count += find_in_input(pair, side, input) != NULL;
	return MAX(count, 1);
}

uint32_t event_pair_run(const struct event_pair *pair, size_t side, const char *input)
{
	uint32_t run = side == OLD ? 0 : pair->noise.sides[OLD].runs;

	if (pair->is_sum || !pair->profiles[side]->inputs.len)
		return run;
	/* By address, since one file may be given twice. */
	vector_for_each(const struct profile_input, each, &pair->profiles[side]->inputs)
		if (find_in_input(pair, side, each)) {
			if (each->path == input)
				return run;
			run++;
		}
	return UINT32_MAX;
}

void event_pair_totals(const struct event_pair *pair, struct cost *by_run)
{
	for (size_t side = 0; side < SIDES; side++) {
		const struct profile_event *event = pair->events[side];

		if (pair->noise.sides[side].runs == 1) {
			*by_run++ = (struct cost){ event->samples, event->period };
			continue;
		}
		vector_for_each(const struct profile_input, input, &pair->profiles[side]->inputs) {
			const struct input_event *own = find_in_input(pair, side, input);

			if (own)
				*by_run++ = (struct cost){ own->samples, own->period };
		}
	}
}

/* Sums the entries, because the event's own period includes what no sample covers. */
static void measure_samples(const struct profile *profile, size_t index, struct noise_side *side)
{
	const struct profile_event *event = &profile->events.at[index];
	struct cost sampled = { 0 };
	double longest = 0;

	vector_for_each(const struct hist_entry, entry, &profile->entries) {
		if (!entry->samples || profile->keys.at[entry->key].event != index)
			continue;
		cost_add(&sampled, (struct cost){ entry->samples, entry->period });
		longest = fmax(longest, (double)entry->period / (double)entry->samples);
	}
	if (!sampled.samples)
		sampled = (struct cost){ event->samples, event->period };
	side->tick_ns = event->tick_ns;
	if (profile_event_is_simulated(event) || !sampled.samples ||
	    sampled.period == sampled.samples)
		return;
	side->mean_period = (double)sampled.period / (double)sampled.samples;
	side->longest_period = longest;
}

void event_pair_measure(struct event_pair *pair)
{
	struct noise *noise = &pair->noise;

	for (size_t i = 0; i < SIDES; i++) {
		struct noise_side *side = &noise->sides[i];

		side->runs = pair->is_sum ? 1 : count_recordings(pair, i);
		side->total = (double)pair->events[i]->period / side->runs;
		measure_samples(pair->profiles[i], event_pair_event(pair, i), side);
	}

	OWNED_MEMORY struct cost *totals = xcalloc(noise_runs(noise), sizeof(*totals));

	event_pair_totals(pair, totals);
	for (uint32_t run = 1; run < noise_runs(noise); run++)
		noise->totals_vary |= run != noise->sides[OLD].runs &&
				      totals[run].period != totals[run - 1].period;
}

void event_pair_describe(const struct event_pair *pair, struct strbuf *out)
{
	const struct noise *noise = &pair->noise;
	uint32_t old = count_recordings(pair, OLD), new = count_recordings(pair, NEW);

	if (noise_has_spread(noise)) {
		strbuf_printf(out, "means of %u old and %u new runs", old, new);
		if (old == 1 || new == 1)
			strbuf_printf(out, ": only the spread of the %s runs is known%s",
				      old == 1 ? "new" : "old", old + new == 3 ? ", roughly" : "");
		return;
	}
	if (old + new > SIDES)
		strbuf_printf(out, "sums of %u old and %u new recordings: ", old, new);
	else
		strbuf_add_text(out, "one run a side: ");
	strbuf_add_text(out, noise_is_sampled(noise) ?
				     "only sampling noise is known, not how runs vary" :
				     "there is no sampling noise, but how runs vary is not known");
}

void event_pair_add_notes(const struct event_pair *pair, struct notes *notes)
{
	const struct profile_event *old = pair->events[OLD], *new = pair->events[NEW];

	if (old->user_only == new->user_only)
		return;
	note_hint(notes_add(notes, NOTE_WRONG, "kernel on one side",
			    "only the %s recording of %s includes the kernel{, and the %s one is "
			    "user space only: the kernel's cost reads as %s, also in totals}",
			    old->user_only ? "new" : "old", (old->user_only ? new : old)->name,
			    old->user_only ? "old" : "new", old->user_only ? "new" : "gone"),
		  "record both with the same privileges, or both with :u after the event");
}

/* A compiler numbers its specialised copies of a function afresh in each build. */
const char *event_pair_function_name(const char *name, struct arena *arena)
{
	size_t length = function_stem_length(name);

	return name[length] ? arena_strndup(arena, name, length) : name;
}
