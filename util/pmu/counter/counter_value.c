#include "pmu/counter/counter_value.h"

#include "pmu/host/perf_fd.h"

/* What read() gives for one event with both times. */
enum { WORD_VALUE, WORD_ENABLED, WORD_RUNNING, WORD_LOST, WORD_COUNT };

struct perf_event_attr counting_attr(const struct event *event)
{
	struct perf_event_attr attr = event->attr;

	attr.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
	attr.sample_period = 0;
	attr.freq = 0;
	return attr;
}

/* Tasks that slept throughout were never enabled, and their 0 is a count like any other. */
static void settle(struct counter_value *sum, const struct counter_value *part)
{
	bool slept = !sum->enabled_ns && part->status == COUNT_COUNTED;

	sum->status = sum->running_ns || slept ? COUNT_COUNTED : COUNT_NOT_COUNTED;
}

static uint64_t scale(uint64_t value, uint64_t from_ns, uint64_t to_ns)
{
	/* The product passes 64 bits after a few seconds of cycles. */
	__uint128_t scaled = ((__uint128_t)value * to_ns + from_ns / 2) / from_ns;

	return (uint64_t)MIN(scaled, UINT64_MAX);
}

uint64_t counter_value_scaled(const struct counter_value *reading)
{
	if (!reading->running_ns || reading->running_ns >= reading->enabled_ns)
		return reading->value;
	if (reading->parts.enabled_ns)
		return scale(reading->parts.estimate, reading->parts.enabled_ns,
			     reading->enabled_ns);
	return scale(reading->value, reading->running_ns, reading->enabled_ns);
}

static struct counter_value_parts parts_of(const struct counter_value *reading)
{
	if (reading->parts.enabled_ns || !reading->running_ns)
		return reading->parts;
	return (struct counter_value_parts){ counter_value_scaled(reading), reading->enabled_ns };
}

void counter_value_add(struct counter_value *sum, const struct counter_value *more)
{
	struct counter_value_parts ours = parts_of(sum), theirs = parts_of(more);

	if (__builtin_add_overflow(ours.estimate, theirs.estimate, &sum->parts.estimate))
		sum->parts.estimate = UINT64_MAX;
	sum->parts.enabled_ns = ours.enabled_ns + theirs.enabled_ns;
	sum->value += more->value;
	sum->lost += more->lost;
	sum->enabled_ns += more->enabled_ns;
	sum->running_ns += more->running_ns;
	sum->elsewhere_ns += more->elsewhere_ns;
	settle(sum, more);
}

/* Adds the same tasks on another CPU. Each is enabled while they run anywhere: that counts once. */
static void reading_join(struct counter_value *sum, const struct counter_value *view)
{
	sum->parts = (struct counter_value_parts){ 0 };
	sum->value += view->value;
	sum->lost += view->lost;
	sum->enabled_ns = MAX(sum->enabled_ns, view->enabled_ns);
	sum->running_ns = MIN(sum->running_ns + view->running_ns, sum->enabled_ns);
	settle(sum, view);
}

bool counter_read_one(const struct counter *counter, const struct counter_fd *descriptor,
		      struct counter_value *reading, struct error *err)
{
	ssize_t expected = counter->attr.read_format & PERF_FORMAT_LOST ? WORD_COUNT : WORD_LOST;
	uint64_t words[WORD_COUNT] = { 0 };
	ssize_t count = perf_fd_read(descriptor->fd, words, (size_t)expected);

	/* A pinned event that lost its counter reads as empty. */
	*reading = (struct counter_value){ COUNT_NOT_COUNTED, .was_evicted = count == 0 };
	if (reading->was_evicted)
		return true;
	if (count != expected)
		return error_set(err, count < 0 ? errno : EIO, "cannot read the count of '%s'",
				 counter->event->name);
	reading->value = words[WORD_VALUE];
	reading->enabled_ns = words[WORD_ENABLED];
	reading->running_ns = words[WORD_RUNNING];
	reading->lost = words[WORD_LOST];
	if (reading->running_ns)
		reading->status = COUNT_COUNTED;
	return true;
}

bool counter_read(const struct counter *counter, struct counter_value *reading, struct error *err)
{
	struct counter_value task = { 0 }, view;

	*reading = task;
	vector_for_each(const struct counter_fd, descriptor, &counter->descriptors) {
		if (!counter_read_one(counter, descriptor, &view, err))
			return false;
		if (view.was_evicted) {
			*reading = view;
			return true;
		}
		reading_join(&task, &view);
		if (descriptor == vector_last(&counter->descriptors) ||
		    descriptor->place.tid == -1 ||
		    descriptor->place.tid != descriptor[1].place.tid) {
			counter_value_add(reading, &task);
			task = (struct counter_value){ 0 };
		}
	}
	/* A command's exec runs it, and a CPU's time always passes, but attached tasks sleep. */
	if (!reading->enabled_ns && counter->is_attached)
		reading->status = COUNT_COUNTED;
	return true;
}
