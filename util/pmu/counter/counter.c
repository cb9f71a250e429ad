#include "pmu/counter/counter.h"

#include "pmu/host/perf_fd.h"

void counter_close(struct counter *counter)
{
	vector_for_each(const struct counter_fd, descriptor, &counter->descriptors)
		close(descriptor->fd);
	vector_release(&counter->descriptors);
}

bool counter_resume(const struct counter *counter, struct error *err)
{
	if (!counter->attr.disabled)
		return true;
	vector_for_each(const struct counter_fd, descriptor, &counter->descriptors)
		if (!perf_fd_enable(descriptor->fd))
			return error_set(err, errno, "cannot start '%s'", counter->event->name);
	return true;
}

bool counter_start(const struct counter *counter, struct error *err)
{
	return counter->attr.enable_on_exec || counter_resume(counter, err);
}

void counter_stop(const struct counter *counter)
{
	vector_for_each(const struct counter_fd, descriptor, &counter->descriptors)
		perf_fd_disable(descriptor->fd);
}

void counter_release(struct counter *counter)
{
	counter_close(counter);
	free(take(&counter->reason));
	free(take(&counter->remedy));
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
	if (counter->remedy)
		error_hint(err, "%s", counter->remedy);
	return false;
}
