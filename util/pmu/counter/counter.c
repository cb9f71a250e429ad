/* Starts, stops and closes the file descriptors of an open event. */
#include "pmu/counter/counter.h"

#include "pmu/host/perf_fd.h"

void counter_close(struct counter *counter)
{
	vector_for_each(const struct counter_fd, counter_fd, &counter->fds)
		close(counter_fd->fd);
	vector_release(&counter->fds);
}

bool counter_resume(const struct counter *counter, struct error *err)
{
	if (!counter->attr.disabled)
		return true;
	vector_for_each(const struct counter_fd, counter_fd, &counter->fds)
		if (!perf_fd_enable(counter_fd->fd))
			return error_set(err, errno, "cannot start '%s'", counter->event->name);
	return true;
}

bool counter_start(const struct counter *counter, struct error *err)
{
	return counter->attr.enable_on_exec || counter_resume(counter, err);
}

void counter_stop(const struct counter *counter)
{
	vector_for_each(const struct counter_fd, counter_fd, &counter->fds)
		perf_fd_disable(counter_fd->fd);
}

void counter_release(struct counter *counter)
{
	counter_close(counter);
	free(take(&counter->reason));
	free(take(&counter->hint));
}

static bool follows_in_term(const struct counter *counter)
{
	return counter->event->continues_term && counter->event == counter[-1].event + 1;
}

bool counter_has_open_sibling(const struct counter *counters, size_t count, size_t index)
{
	size_t i = index;

	while (i && follows_in_term(&counters[i]))
		i--;
	do {
		if (i != index && counters[i].state == COUNTER_OPEN)
			return true;
	} while (++i < count && follows_in_term(&counters[i]));
	return false;
}

bool counter_error(const struct counter *counter, struct error *err)
{
	error_set(err, 0, "cannot open '%s': %s", counter->event->name, counter->reason);
	err->id = counter->reason_id;
	if (counter->hint)
		error_hint(err, "%s", counter->hint);
	return false;
}
