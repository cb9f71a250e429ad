#include "target/reading.h"

#include "host/perf_fd.h"

/* What read() gives for one event with both times. */
enum { WORD_VALUE, WORD_ENABLED, WORD_RUNNING, WORD_LOST, WORD_COUNT };

static void settle(struct reading *reading)
{
	reading->status = reading->running_ns ? READING_COUNTED : READING_NOT_COUNTED;
}

void reading_add(struct reading *sum, const struct reading *more)
{
	sum->value += more->value;
	sum->lost += more->lost;
	sum->enabled_ns += more->enabled_ns;
	sum->running_ns += more->running_ns;
	settle(sum);
}

void reading_join(struct reading *sum, const struct reading *view)
{
	sum->value += view->value;
	sum->lost += view->lost;
	sum->enabled_ns = MAX(sum->enabled_ns, view->enabled_ns);
	sum->running_ns = MIN(sum->running_ns + view->running_ns, sum->enabled_ns);
	settle(sum);
}

bool reading_take(const struct counter *counter, struct reading *reading, struct error *err)
{
	ssize_t expected = counter->attr.read_format & PERF_FORMAT_LOST ? WORD_COUNT : WORD_LOST;
	struct reading task = { 0 };

	*reading = task;
	vector_for_each(const struct descriptor, descriptor, &counter->descriptors) {
		uint64_t words[WORD_COUNT] = { 0 };
		ssize_t count = perf_fd_read(descriptor->fd, words, (size_t)expected);

		/* A pinned event that lost its counter reads as empty, and spoils the sum. */
		if (count == 0) {
			*reading = (struct reading){ .status = READING_NOT_COUNTED };
			return true;
		}
		if (count != expected)
			return error_set(err, count < 0 ? errno : EIO,
					 "cannot read the count of '%s'", counter->event->name);
		reading_join(&task, &(struct reading){ .value = words[WORD_VALUE],
						       .enabled_ns = words[WORD_ENABLED],
						       .running_ns = words[WORD_RUNNING],
						       .lost = words[WORD_LOST] });
		if (descriptor == vector_last(&counter->descriptors) ||
		    descriptor->place.tid == -1 ||
		    descriptor->place.tid != descriptor[1].place.tid) {
			reading_add(reading, &task);
			task = (struct reading){ 0 };
		}
	}
	return true;
}
