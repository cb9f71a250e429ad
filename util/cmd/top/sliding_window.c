/* Keeps a profile of the last few seconds, as a list of slices of time. */
#include "cmd/top/sliding_window.h"

#include "base/clock.h"
#include "profile/accumulate.h"
#include "profile/cputype.h"

#define SLICES_PER_WINDOW 10

struct slice {
	struct profile *profile;
	uint64_t start_ns, end_ns;
};

struct sliding_window {
	struct dsos *dsos;
	const struct recording *recording;
	struct profile_builder *builder;
	uint64_t length_ns;
	struct slice open;
	VECTOR(struct slice) closed; /* oldest first */
	struct profile *sum;
};

static struct profile *new_sharing_dsos(const struct sliding_window *window)
{
	struct profile *profile = xcalloc(1, sizeof(*profile));

	profile->dsos = window->dsos;
	return profile;
}

static void free_but_dsos(struct profile *profile)
{
	if (profile)
		profile->dsos = NULL;
	profile_free(profile);
}

struct sliding_window *sliding_window_new(struct dsos *dsos, const struct recording *recording,
					  unsigned details, uint64_t length_ns, uint64_t now_ns)
{
	struct sliding_window *window = xcalloc(1, sizeof(*window));

	window->dsos = dsos;
	window->recording = recording;
	window->length_ns = length_ns;
	window->open = (struct slice){ new_sharing_dsos(window), now_ns };
	window->builder = profile_builder_new(window->open.profile, recording, details);
	return window;
}

void sliding_window_free(struct sliding_window *window)
{
	if (!window)
		return;
	profile_builder_free(window->builder);
	vector_for_each(struct slice, slice, &window->closed)
		free_but_dsos(slice->profile);
	vector_release(&window->closed);
	free_but_dsos(window->open.profile);
	free_but_dsos(window->sum);
	free(window);
}

void sliding_window_add(struct sliding_window *window, const struct record *record)
{
	profile_builder_add(window->builder, record);
}

/* A slice is freed once most of it is outside the window. The newest always stays. */
static void drop_old_slices(struct sliding_window *window, uint64_t now_ns)
{
	struct slice *slices = window->closed.at;
	size_t old = 0;

	while (old + 1 < window->closed.len &&
	       now_ns - (slices[old].start_ns + slices[old].end_ns) / 2 > window->length_ns)
		free_but_dsos(slices[old++].profile);
	window->closed.len -= old;
	memmove(slices, slices + old, window->closed.len * sizeof(*slices));
}

static void close_slice(struct sliding_window *window, uint64_t now_ns)
{
	profile_builder_finish(window->builder);
	window->open.end_ns = now_ns;
	vector_push(&window->closed, window->open);
	window->open = (struct slice){ new_sharing_dsos(window), now_ns };
	window->builder = profile_builder_continue(window->builder, window->open.profile,
						   window->recording);
	drop_old_slices(window, now_ns);
}

void sliding_window_advance(struct sliding_window *window, uint64_t now_ns)
{
	if (now_ns - window->open.start_ns >= window->length_ns / SLICES_PER_WINDOW)
		close_slice(window, now_ns);
}

static void add_events(struct profile *sum, const struct profile *slice)
{
	for (size_t i = 0; i < slice->events.len; i++) {
		struct profile_event event = slice->events.at[i];

		if (i == sum->events.len) {
			event.name = arena_strdup(&sum->arena, event.name);
			event.requested = arena_strdup(&sum->arena, event.requested);
			vector_push(&sum->events, event);
			continue;
		}
		sum->events.at[i].samples += event.samples;
		sum->events.at[i].period = add_saturating(sum->events.at[i].period, event.period);
		sum->events.at[i].lost = add_saturating(sum->events.at[i].lost, event.lost);
	}
}

static void add_slice(struct accumulator *accumulator, const struct profile *slice)
{
	add_events(accumulator->index.profile, slice);
	vector_for_each(const struct sample_key, key, &slice->keys)
		accumulator_add_key(accumulator, *key);
	vector_for_each(const struct location, location, &slice->locations)
		accumulator_add_location(accumulator, *location);
	accumulator_add_entries(accumulator, slice, NULL);
}

struct profile *sliding_window_sum(struct sliding_window *window, uint64_t now_ns,
				   uint64_t *span_ns)
{
	SCOPED(accumulator) accumulator = { .index.profile = new_sharing_dsos(window) };

	close_slice(window, now_ns);
	free_but_dsos(window->sum);
	window->sum = accumulator.index.profile;
	vector_for_each(const struct slice, slice, &window->closed)
		add_slice(&accumulator, slice->profile);
	profile_set_cputypes(window->sum, window->recording);
	profile_join_parts(window->sum, window->recording, NULL);
	*span_ns = now_ns - window->closed.at[0].start_ns;
	return window->sum;
}
