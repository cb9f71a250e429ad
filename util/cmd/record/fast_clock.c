/* Turns a faster clock on while the sampled tasks are short, and notes that it did. */
#include "cmd/record/fast_clock.h"

#include <inttypes.h>

#include "cmd/record/stage.h"

/* The clock is turned on or off after at least this many samples and exits, and this long. */
#define UPDATE_RECORDS 48
#define UPDATE_INTERVAL_NS (10 * NS_PER_MS)
/* In periods of CPU time for each exit. A task leaves half a period unsampled, on average. */
#define PERIODS_TO_START 2
#define PERIODS_TO_STOP 4
/* A smaller share of the profile, taken by the fast clock, needs no note. */
#define NOTABLE_PERCENT 5

void fast_clock_init(struct fast_clock *clock, const struct sampler *sampler)
{
	*clock = (struct fast_clock){ 0 };
	vector_for_each(const struct helper_event, helper, &sampler->helpers)
		if (helper->kind == HELPER_FAST_CLOCK)
			*clock = (struct fast_clock){ helper,
						      &sampler->counters.at[helper->event] };
}

bool fast_clock_keeps(struct fast_clock *clock, const struct record *sample, bool is_fast)
{
	if (!clock->helper || sample->event != clock->helper->event)
		return true;
	clock->new_samples += !is_fast;
	if (is_fast && clock->is_on)
		clock->sampled_ns += sample->sample.period;
	return is_fast == clock->is_on;
}

/* Samples may cover only user or kernel mode, so the clock's count measures the tasks' length. */
static bool tasks_are_short(struct fast_clock *clock, uint64_t exits)
{
	uint64_t periods = clock->is_on ? PERIODS_TO_STOP : PERIODS_TO_START;

	if (clock->new_samples >= periods * (exits - clock->exits))
		return false;

	uint64_t count_ns = counter_read_or_zero(clock->normal).value;
	uint64_t spent_ns = count_ns - clock->read_count_ns, new_exits = exits - clock->read_exits;

	clock->read_count_ns = count_ns;
	clock->read_exits = exits;
	return spent_ns < new_exits * periods * attr_sample_interval_ns(&clock->normal->attr);
}

void fast_clock_update(struct fast_clock *clock, uint64_t exits)
{
	struct error ignored;

	if (!clock->helper || clock->new_samples + (exits - clock->exits) < UPDATE_RECORDS ||
	    clock_now_ns() < clock->due_ns)
		return;

	bool is_needed = tasks_are_short(clock, exits);
	bool toggles = is_needed != clock->is_on;

	/* A task that is forked during the ioctl may miss it, so the next update repeats it. */
	if (toggles || clock->was_toggled) {
		if (!is_needed || !counter_resume(&clock->helper->counter, &ignored)) {
			counter_stop(&clock->helper->counter);
			is_needed = false;
		}
	}
	clock->is_on = is_needed;
	clock->was_toggled = toggles;
	clock->new_samples = 0;
	clock->exits = exits;
	clock->due_ns = clock_now_ns() + UPDATE_INTERVAL_NS;
}

/* Tasks that do the same work are all sampled at the same few points of their lives. */
static void add_notes(const void *state, enum note_scope scope, struct notes *notes)
{
	const struct stage_context *context = state;
	const struct helper_event *fast = context->fast_clock->helper;

	if (!fast || scope == NOTES_SO_FAR)
		return;

	uint64_t count_ns = context->stats.at[fast->event].totals.value;

	if (count_ns && context->fast_clock->sampled_ns >= count_ns / (100 / NOTABLE_PERCENT))
		notes_add(notes, NOTE_DETAIL, "short tasks",
			  "short tasks were sampled every %" PRIu64 " us from their start, so a "
			  "shorter step of theirs may be missed or overweighted",
			  attr_sample_interval_ns(&fast->counter.attr) / NS_PER_US);
}

const struct stage_ops fast_clock_stage = { .add_notes = add_notes };
