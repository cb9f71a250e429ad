/* Tries what this process may count and sample, for the end of pmt test. */
#include "cmd/test/host_check.h"

#include <sys/mman.h>

#include "base/str.h"
#include "pmu/counter/open.h"
#include "pmu/event/parse_events.h"
#include "pmu/host/perf_fd.h"
#include "pmu/host/sysctl.h"

/* In cycles or nanoseconds: a millisecond or less, so the wait spans dozens of periods. */
#define SAMPLE_PERIOD 1000000
/* In CPU time: on a loaded machine, wall time passes without a cycle being spent. */
#define SAMPLE_WAIT_NS (60 * NS_PER_MS)
#define SPINS_BETWEEN_LOOKS 100000

static void add_remedy(struct host_check *check, const char *remedy)
{
	if (remedy && !strings_have(&check->remedies, remedy))
		vector_push(&check->remedies, arena_strdup(&check->arena, remedy));
}

/* No other record type was asked for, so data_head moves only for a sample. */
static bool spin_until_sampled(const volatile struct perf_event_mmap_page *ring)
{
	uint64_t end_ns = clock_thread_ns() + SAMPLE_WAIT_NS;

	while (!ring->data_head && clock_thread_ns() < end_ns)
		for (volatile unsigned i = 0; i < SPINS_BETWEEN_LOOKS; i++)
			;
	return ring->data_head;
}

static struct sampling_probe refused(struct host_check *check, const char *reason,
				     const char *remedy)
{
	add_remedy(check, remedy);
	return (struct sampling_probe){ SAMPLING_REFUSED, arena_strdup(&check->arena, reason) };
}

static struct sampling_probe await_sample(struct host_check *check, int fd)
{
	size_t ring_bytes = 2 * page_bytes();
	void *ring = mmap(NULL, ring_bytes, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	struct sampling_probe probe = { SAMPLING_SILENT };

	if (ring == MAP_FAILED && errno == EPERM)
		return refused(check, "no locked memory is left for its ring",
			       "to sample, stop this user's other profilers, or raise 'ulimit -l'");
	if (ring == MAP_FAILED)
		return refused(check, "its ring cannot be mapped", NULL);
	if (!perf_fd_enable(fd))
		probe = refused(check, "it opens, but does not start", NULL);
	else if (spin_until_sampled(ring))
		probe.result = SAMPLING_WORKS;
	perf_fd_disable(fd);
	munmap(ring, ring_bytes);
	return probe;
}

static struct sampling_probe sample_event(struct host_check *check, const struct event *event)
{
	struct open_target caller = { 0, -1 };
	struct open_targets places = { &caller, 1, 1 };
	struct counter_request request = { .event = event,
					   .attr = event->attr,
					   .targets = &places };
	SCOPED(counter) counter = { 0 };

	request.attr.disabled = 1;
	request.attr.sample_period = SAMPLE_PERIOD;
	request.attr.sample_type = PERF_SAMPLE_IP;
	if (counter_open(&counter, &request, check->host))
		return await_sample(check, counter.fds.at[0].fd);
	/* With a PMU, an unsupported event's hint names a fallback that the summary shows. */
	bool is_curable = counter.state != COUNTER_UNSUPPORTED || !host_has_core_pmu(check->host);

	return refused(check, counter.reason, is_curable ? counter.hint : NULL);
}

/* On a hybrid CPU the name is several events, and only the current core's ticks. */
static bool try_sampling(struct host_check *check, const char *name, struct sampling_probe *best,
			 struct error *err)
{
	SCOPED(event_list) list = { 0 };

	if (!event_list_parse(&list, check->host, name, err))
		return false;
	for (size_t i = 0; i < list.events.len && best->result != SAMPLING_WORKS; i++) {
		struct sampling_probe probe = sample_event(check, &list.events.at[i]);

		if (probe.result >= best->result)
			*best = probe;
	}
	return true;
}

static bool can_count(struct host_check *check, const struct event *event)
{
	SCOPED(counter) counter = { 0 };

	if (counter_probe(&counter, event, check->host))
		return true;
	add_remedy(check, counter.hint);
	return false;
}

static bool try_levels(struct host_check *check, struct error *err)
{
	SCOPED(event_list) list = { 0 };
	SCOPED(open_error) open_error = { 0 };

	if (!event_list_parse(&list, check->host, "page-faults:u,page-faults:k", err))
		return false;
	check->counts_user = can_count(check, &list.events.at[0]);
	if (!check->counts_user)
		return true;
	check->counts_kernel = can_count(check, &list.events.at[1]);
	check->counts_system = !diagnose_system_wide(&check->permissions, &open_error);
	add_remedy(check, open_error.hint);
	return true;
}

static void check_watchdog(struct host_check *check)
{
	int64_t enabled = 0;

	check->has_watchdog_setting = sysctl_read(SYSCTL_NMI_WATCHDOG, &enabled);
	check->watchdog_is_on = enabled;
	if (watchdog_holds_counter() && host_has_core_pmu(check->host))
		add_remedy(check, "to free the watchdog's counter, " WATCHDOG_HINT);
}

bool host_check_run(struct host_check *check, struct error *err)
{
	check->host = host_new();
	check->permissions = permissions_read();
	if (!try_levels(check, err) || !try_sampling(check, "cycles", &check->cycles, err))
		return false;
	check_watchdog(check);
	if (!host_has_core_pmu(check->host))
		add_remedy(check, "to simulate instructions, branches and caches, about 25 to 100 "
				  "times slower: pmt stat --simulate -- COMMAND");
	return check->cycles.result == SAMPLING_WORKS ||
	       try_sampling(check, "cpu-clock", &check->clock, err);
}

void host_check_drop_repeated_hints(const struct host_check *check, struct notes *notes)
{
	vector_for_each(struct note, note, notes) {
		if (note->hint && strings_have(&check->remedies, note->hint))
			free(take(&note->hint));
	}
}

void host_check_release(struct host_check *check)
{
	host_free(take(&check->host));
	vector_release(&check->remedies);
	arena_release(&check->arena);
}
