#include "count/counts.h"

#include "host/perf_fd.h"

/* What read() gives for one event with both times. */
enum { WORD_VALUE, WORD_ENABLED, WORD_RUNNING, WORD_COUNT };

bool reading_take(const struct counter *counter, struct reading *reading, struct error *err)
{
	*reading = (struct reading){ 0 };
	vector_for_each(const struct descriptor, descriptor, &counter->descriptors) {
		uint64_t words[WORD_COUNT];
		ssize_t count = perf_fd_read(descriptor->fd, words, WORD_COUNT);

		/* A pinned event that lost its counter reads as empty, and spoils the sum. */
		if (count == 0) {
			*reading = (struct reading){ .status = READING_NOT_COUNTED };
			return true;
		}
		if (count != WORD_COUNT)
			return error_set(err, count < 0 ? errno : EIO,
					 "cannot read the count of '%s'", counter->event->name);
		reading->value += words[WORD_VALUE];
		reading->enabled_ns += words[WORD_ENABLED];
		reading->running_ns += words[WORD_RUNNING];
	}
	reading->status = reading->running_ns ? READING_COUNTED : READING_NOT_COUNTED;
	return true;
}

static bool is_partial(const struct reading *reading)
{
	return reading->running_ns < reading->enabled_ns;
}

uint64_t reading_estimate(const struct reading *reading)
{
	if (!reading->running_ns || !is_partial(reading))
		return reading->value;

	/* The product passes 64 bits after a few seconds of cycles. */
	__uint128_t product = (__uint128_t)reading->value * reading->enabled_ns;
	__uint128_t estimate = (product + reading->running_ns / 2) / reading->running_ns;

	return (uint64_t)MIN(estimate, UINT64_MAX);
}

unsigned attr_exclusions(const struct perf_event_attr *attr)
{
	const bool bits[] = { attr->exclude_user, attr->exclude_kernel, attr->exclude_hv,
			      attr->exclude_idle, attr->exclude_host,	attr->exclude_guest };
	unsigned exclusions = 0;

	for (size_t i = 0; i < ARRAY_SIZE(bits); i++)
		exclusions |= (unsigned)bits[i] << i;
	return exclusions;
}

void counts_init(struct counts *counts, const struct event_list *events)
{
	size_t count = events->events.len;

	*counts = (struct counts){ .events = events };
	counts->facts = arena_alloc(&counts->arena, count * sizeof(*counts->facts));

	struct reading *readings = arena_alloc(&counts->arena, count * sizeof(*readings));

	vector_push(&counts->scopes, (struct scope){ .kind = SCOPE_TOTAL, .readings = readings });
}

void counts_release(struct counts *counts)
{
	vector_release(&counts->scopes);
	notes_release(&counts->notes);
	arena_release(&counts->arena);
}

static double running_percent(const struct reading *reading)
{
	if (!is_partial(reading))
		return 100;
	return 100 * (double)reading->running_ns / (double)reading->enabled_ns;
}

struct tally counts_tally(const struct counts *counts, const struct scope *scope,
			  const struct event_name *name)
{
	struct tally tally = { .name = name, .status = READING_COUNTED };
	__int128_t sum = 0;

	tally.facts = counts->facts[name->first];
	for (size_t i = name->first; i < name->first + name->count; i++) {
		const struct reading *reading = &scope->readings[i];

		if (reading->status != READING_COUNTED)
			return (struct tally){ .name = name,
					       .status = reading->status,
					       .facts.reason = counts->facts[i].reason };
		sum += (__int128_t)reading_estimate(reading) * counts->events->events.at[i].sign;
		tally.facts.user_only |= counts->facts[i].user_only;
		tally.scaled |= is_partial(reading);
		if (i == name->first || running_percent(reading) < tally.running_percent) {
			tally.running_percent = running_percent(reading);
			tally.running_ns = reading->running_ns;
		}
	}
	tally.count = (int64_t)MAX(MIN(sum, INT64_MAX), INT64_MIN);
	return tally;
}
