/* Reads counters, sums them over tasks and CPUs, and scales multiplexed counts. */
#include "pmu/counter/counter_value.h"

#include "pmu/host/perf_fd.h"

/* The kernel refuses a group that would read as more. */
#define LARGEST_GROUP_READ_WORDS 2048

/* The words that read() returns for the read_format of counting_attr(). */
enum { WORD_VALUE, WORD_ENABLED, WORD_RUNNING, WORD_LOST, WORD_COUNT };

struct perf_event_attr counting_attr(const struct event *event)
{
	struct perf_event_attr attr = event->attr;

	attr.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
	attr.sample_period = 0;
	attr.freq = 0;
	return attr;
}

/* A task that slept throughout has no time enabled, and its 0 is a valid count. */
static void update_status(struct counter_value *sum, const struct counter_value *part)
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

uint64_t counter_value_scaled(const struct counter_value *count)
{
	if (!count->running_ns || count->running_ns >= count->enabled_ns)
		return count->value;
	if (count->parts.enabled_ns)
		return scale(count->parts.estimate, count->parts.enabled_ns, count->enabled_ns);
	return scale(count->value, count->running_ns, count->enabled_ns);
}

static struct counter_value_parts parts_of(const struct counter_value *count)
{
	if (count->parts.enabled_ns || !count->running_ns)
		return count->parts;
	return (struct counter_value_parts){ counter_value_scaled(count), count->enabled_ns };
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
	update_status(sum, more);
}

/* Adds a task's count on one more CPU. Time enabled is the same on each, so it is not summed. */
static void add_cpu(struct counter_value *sum, const struct counter_value *on_cpu)
{
	sum->parts = (struct counter_value_parts){ 0 };
	sum->value += on_cpu->value;
	sum->lost += on_cpu->lost;
	sum->enabled_ns = MAX(sum->enabled_ns, on_cpu->enabled_ns);
	sum->running_ns = MIN(sum->running_ns + on_cpu->running_ns, sum->enabled_ns);
	update_status(sum, on_cpu);
}

/* Reads the leader of a group with PERF_FORMAT_GROUP and _ID, as if it had neither. */
static ssize_t read_leader(int fd, uint64_t words[WORD_COUNT], ssize_t expected)
{
	enum { GROUP_ENABLED = 1, GROUP_RUNNING, LEADER_VALUE, LEADER_ID, LEADER_LOST };
	uint64_t group[LARGEST_GROUP_READ_WORDS] = { 0 };
	ssize_t size = perf_fd_read(fd, group, ARRAY_SIZE(group));

	words[WORD_VALUE] = group[LEADER_VALUE];
	words[WORD_ENABLED] = group[GROUP_ENABLED];
	words[WORD_RUNNING] = group[GROUP_RUNNING];
	words[WORD_LOST] = expected > WORD_LOST ? group[LEADER_LOST] : 0;
	return size > LEADER_ID ? expected : MIN(size, 0);
}

bool counter_read_one(const struct counter *counter, const struct counter_fd *counter_fd,
		      struct counter_value *count, struct error *err)
{
	ssize_t expected = counter->attr.read_format & PERF_FORMAT_LOST ? WORD_COUNT : WORD_LOST;
	uint64_t words[WORD_COUNT] = { 0 };
	ssize_t size = counter->attr.read_format & PERF_FORMAT_GROUP ?
			       read_leader(counter_fd->fd, words, expected) :
			       perf_fd_read(counter_fd->fd, words, (size_t)expected);

	/* A pinned event that lost its counter reads as empty. */
	*count = (struct counter_value){ COUNT_NOT_COUNTED, .was_evicted = size == 0 };
	if (count->was_evicted)
		return true;
	if (size != expected)
		return error_set(err, size < 0 ? errno : EIO, "cannot read the count of '%s'",
				 counter->event->name);
	count->value = words[WORD_VALUE];
	count->enabled_ns = words[WORD_ENABLED];
	count->running_ns = words[WORD_RUNNING];
	count->lost = words[WORD_LOST];
	if (count->running_ns)
		count->status = COUNT_COUNTED;
	return true;
}

bool counter_read(const struct counter *counter, struct counter_value *count, struct error *err)
{
	struct counter_value task = { 0 }, on_cpu;

	*count = task;
	vector_for_each(const struct counter_fd, counter_fd, &counter->fds) {
		if (!counter_read_one(counter, counter_fd, &on_cpu, err))
			return false;
		if (on_cpu.was_evicted) {
			*count = on_cpu;
			return true;
		}
		add_cpu(&task, &on_cpu);
		if (counter_fd == vector_last(&counter->fds) || counter_fd->tid == -1 ||
		    counter_fd->tid != counter_fd[1].tid) {
			counter_value_add(count, &task);
			task = (struct counter_value){ 0 };
		}
	}
	/* Attached tasks may sleep for the whole run, so no time enabled means a count of 0. */
	if (!count->enabled_ns && counter->is_attached)
		count->status = COUNT_COUNTED;
	return true;
}
