#include "profile/pairing.h"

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

const struct profile_event *pairing_find(const struct profile *profile, const struct profile *own,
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

void pairing_list_events(const struct profile *profile, struct strbuf *names)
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
static const struct input_event *find_in_input(const struct pairing *pairing, size_t side,
					       const struct profile_input *input)
{
	for (size_t i = 0; i < input->event_count; i++)
		if (input->events[i].event == pairing_event(pairing, side))
			return &input->events[i];
	return NULL;
}

static uint32_t count_recordings(const struct pairing *pairing, size_t side)
{
	uint32_t count = 0;

	vector_for_each(const struct profile_input, input, &pairing->profiles[side]->inputs)
		count += find_in_input(pairing, side, input) != NULL;
	return MAX(count, 1);
}

uint32_t pairing_run(const struct pairing *pairing, size_t side, const char *input)
{
	uint32_t run = side == OLD ? 0 : pairing->noise.sides[OLD].runs;

	if (pairing->is_sum || !pairing->profiles[side]->inputs.len)
		return run;
	/* By address, since one file may be given twice. */
	vector_for_each(const struct profile_input, each, &pairing->profiles[side]->inputs)
		if (find_in_input(pairing, side, each)) {
			if (each->path == input)
				return run;
			run++;
		}
	return UINT32_MAX;
}

void pairing_totals(const struct pairing *pairing, struct cost *by_run)
{
	for (size_t side = 0; side < SIDES; side++) {
		const struct profile_event *event = pairing->events[side];

		if (pairing->noise.sides[side].runs == 1) {
			*by_run++ = (struct cost){ event->samples, event->period };
			continue;
		}
		vector_for_each(const struct profile_input, input,
				&pairing->profiles[side]->inputs) {
			const struct input_event *own = find_in_input(pairing, side, input);

			if (own)
				*by_run++ = (struct cost){ own->samples, own->period };
		}
	}
}

/* From the weights, because the event's own period includes what no sample covers. */
static void measure_samples(const struct profile *profile, size_t index, struct noise_side *side)
{
	const struct profile_event *event = &profile->events.at[index];
	struct cost sampled = { 0 };
	double longest = 0;

	vector_for_each(const struct hist_entry, weight, &profile->weights) {
		if (!weight->samples || profile->contexts.at[weight->context].event != index)
			continue;
		cost_add(&sampled, (struct cost){ weight->samples, weight->period });
		longest = fmax(longest, (double)weight->period / (double)weight->samples);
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

void pairing_measure(struct pairing *pairing)
{
	struct noise *noise = &pairing->noise;

	for (size_t i = 0; i < SIDES; i++) {
		struct noise_side *side = &noise->sides[i];

		side->runs = pairing->is_sum ? 1 : count_recordings(pairing, i);
		side->total = (double)pairing->events[i]->period / side->runs;
		measure_samples(pairing->profiles[i], pairing_event(pairing, i), side);
	}

	OWNED_MEMORY struct cost *totals = xcalloc(noise_runs(noise), sizeof(*totals));

	pairing_totals(pairing, totals);
	for (uint32_t run = 1; run < noise_runs(noise); run++)
		noise->totals_vary |= run != noise->sides[OLD].runs &&
				      totals[run].period != totals[run - 1].period;
}

void pairing_describe(const struct pairing *pairing, struct strbuf *out)
{
	const struct noise *noise = &pairing->noise;
	uint32_t old = count_recordings(pairing, OLD), new = count_recordings(pairing, NEW);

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

void pairing_add_notes(const struct pairing *pairing, struct notes *notes)
{
	const struct profile_event *old = pairing->events[OLD], *new = pairing->events[NEW];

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
const char *pairing_function_name(const char *name, struct arena *arena)
{
	size_t length = function_stem_length(name);

	return name[length] ? arena_strndup(arena, name, length) : name;
}
