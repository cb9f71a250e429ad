#include "cmd/top/sliding_window.h"

#include "base/clock.h"
#include "profile/accumulate.h"
#include "profile/cputype.h"

#define SLICES_PER_WINDOW 10

struct slice {
	struct profile *profile;
	uint64_t start_ns, end_ns;
};

struct window {
	struct modules *modules;
	const struct recording *recording;
	struct profile_builder *builder;
	uint64_t length_ns;
	struct slice open;
	VECTOR(struct slice) closed; /* oldest first */
	struct profile *sum;
};

static struct profile *new_sharing_modules(const struct window *window)
{
	struct profile *profile = xcalloc(1, sizeof(*profile));

	profile->modules = window->modules;
	return profile;
}

static void free_but_modules(struct profile *profile)
{
	if (profile)
		profile->modules = NULL;
	profile_free(profile);
}

struct window *window_new(struct modules *modules, const struct recording *recording,
			  unsigned details, uint64_t length_ns, uint64_t now_ns)
{
	struct window *window = xcalloc(1, sizeof(*window));

	window->modules = modules;
	window->recording = recording;
	window->length_ns = length_ns;
	window->open = (struct slice){ new_sharing_modules(window), now_ns };
	window->builder = profile_builder_new(window->open.profile, recording, details);
	return window;
}

void window_free(struct window *window)
{
	if (!window)
		return;
	profile_builder_free(window->builder);
	vector_for_each(struct slice, slice, &window->closed)
		free_but_modules(slice->profile);
	vector_release(&window->closed);
	free_but_modules(window->open.profile);
	free_but_modules(window->sum);
	free(window);
}

void window_add(struct window *window, const struct record *record)
{
	profile_builder_add(window->builder, record);
}

/* A slice goes once most of it is outside. The newest always stays. */
static void drop_old_slices(struct window *window, uint64_t now_ns)
{
	struct slice *slices = window->closed.at;
	size_t old = 0;

	while (old + 1 < window->closed.len &&
	       now_ns - (slices[old].start_ns + slices[old].end_ns) / 2 > window->length_ns)
		free_but_modules(slices[old++].profile);
	window->closed.len -= old;
	memmove(slices, slices + old, window->closed.len * sizeof(*slices));
}

static void close_slice(struct window *window, uint64_t now_ns)
{
	profile_builder_finish(window->builder);
	window->open.end_ns = now_ns;
	vector_push(&window->closed, window->open);
	window->open = (struct slice){ new_sharing_modules(window), now_ns };
	window->builder = profile_builder_continue(window->builder, window->open.profile,
						   window->recording);
	drop_old_slices(window, now_ns);
}

void window_advance(struct window *window, uint64_t now_ns)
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

static void add_slice(struct adder *adder, const struct profile *slice)
{
	add_events(adder->interning.profile, slice);
	vector_for_each(const struct context, context, &slice->contexts)
		adder_add_context(adder, *context);
	vector_for_each(const struct location, location, &slice->locations)
		adder_add_location(adder, *location);
	adder_add_weights(adder, slice, NULL);
}

struct profile *window_sum(struct window *window, uint64_t now_ns, uint64_t *span_ns)
{
	SCOPED(adder) adder = { .interning.profile = new_sharing_modules(window) };

	close_slice(window, now_ns);
	free_but_modules(window->sum);
	window->sum = adder.interning.profile;
	vector_for_each(const struct slice, slice, &window->closed)
		add_slice(&adder, slice->profile);
	profile_set_cputypes(window->sum, window->recording);
	profile_join_parts(window->sum, window->recording, NULL);
	*span_ns = now_ns - window->closed.at[0].start_ns;
	return window->sum;
}
