#include "cmd/test/host_check.h"

#include <sys/mman.h>

#include "base/str.h"
#include "pmu/counter/open.h"
#include "pmu/event/parse_events.h"
#include "pmu/host/perf_fd.h"
#include "pmu/host/sysctl.h"

/* In cycles or nanoseconds: a millisecond or less, so patience lasts for dozens of periods. */
#define SAMPLE_PERIOD 1000000
/* Of CPU time: the time of day passes on a loaded machine without a cycle being spent. */
#define PATIENCE_NS (60 * NS_PER_MS)
#define SPINS_BETWEEN_LOOKS 100000

static void add_remedy(struct host_check *survey, const char *remedy)
{
	if (remedy && !strings_have(&survey->remedies, remedy))
		vector_push(&survey->remedies, arena_strdup(&survey->arena, remedy));
}

/* No other record was asked for, so whatever moves the head starts with a sample. */
static bool spin_until_sampled(const volatile struct perf_event_mmap_page *ring)
{
	uint64_t end_ns = clock_thread_ns() + PATIENCE_NS;

	while (!ring->data_head && clock_thread_ns() < end_ns)
		for (volatile unsigned i = 0; i < SPINS_BETWEEN_LOOKS; i++)
			;
	return ring->data_head;
}

static struct sampling_trial refused(struct host_check *survey, const char *reason,
				     const char *remedy)
{
	add_remedy(survey, remedy);
	return (struct sampling_trial){ SAMPLING_REFUSED, arena_strdup(&survey->arena, reason) };
}

static struct sampling_trial await_sample(struct host_check *survey, int fd)
{
	size_t ring_bytes = 2 * page_bytes();
	void *ring = mmap(NULL, ring_bytes, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	struct sampling_trial trial = { SAMPLING_SILENT };

	if (ring == MAP_FAILED && errno == EPERM)
		return refused(survey, "no locked memory is left for its ring",
			       "to sample, stop this user's other profilers, or raise 'ulimit -l'");
	if (ring == MAP_FAILED)
		return refused(survey, "its ring cannot be mapped", NULL);
	if (!perf_fd_enable(fd))
		trial = refused(survey, "it opens, but does not start", NULL);
	else if (spin_until_sampled(ring))
		trial.result = SAMPLING_WORKS;
	perf_fd_disable(fd);
	munmap(ring, ring_bytes);
	return trial;
}

static struct sampling_trial sample_event(struct host_check *survey, const struct event *event)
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
	if (counter_open(&counter, &request, survey->host))
		return await_sample(survey, counter.fds.at[0].fd);
	/* The other remedies are ways round, which the summary itself shows. */
	bool is_curable = counter.state != COUNTER_UNSUPPORTED || !host_has_core_pmu(survey->host);

	return refused(survey, counter.reason, is_curable ? counter.hint : NULL);
}

/* On a hybrid CPU the name is several events, and only that of the current core ticks. */
static bool try_sampling(struct host_check *survey, const char *name, struct sampling_trial *best,
			 struct error *err)
{
	SCOPED(event_list) list = { 0 };

	if (!event_list_parse(&list, survey->host, name, err))
		return false;
	for (size_t i = 0; i < list.events.len && best->result != SAMPLING_WORKS; i++) {
		struct sampling_trial trial = sample_event(survey, &list.events.at[i]);

		if (trial.result >= best->result)
			*best = trial;
	}
	return true;
}

static bool can_count(struct host_check *survey, const struct event *event)
{
	SCOPED(counter) counter = { 0 };

	if (counter_probe(&counter, event, survey->host))
		return true;
	add_remedy(survey, counter.hint);
	return false;
}

static bool try_levels(struct host_check *survey, struct error *err)
{
	SCOPED(event_list) list = { 0 };
	SCOPED(open_error) open_error = { 0 };

	if (!event_list_parse(&list, survey->host, "page-faults:u,page-faults:k", err))
		return false;
	survey->counts_user = can_count(survey, &list.events.at[0]);
	if (!survey->counts_user)
		return true;
	survey->counts_kernel = can_count(survey, &list.events.at[1]);
	survey->counts_system = !diagnose_system_wide(&survey->permissions, &open_error);
	add_remedy(survey, open_error.hint);
	return true;
}

static void check_watchdog(struct host_check *survey)
{
	int64_t enabled = 0;

	survey->has_watchdog_setting = sysctl_read(SYSCTL_NMI_WATCHDOG, &enabled);
	survey->watchdog_is_on = enabled;
	if (watchdog_holds_counter() && host_has_core_pmu(survey->host))
		add_remedy(survey, "to free the watchdog's counter, " WATCHDOG_HINT);
}

bool host_check_run(struct host_check *survey, struct error *err)
{
	survey->host = host_new();
	survey->permissions = permissions_read();
	if (!try_levels(survey, err) || !try_sampling(survey, "cycles", &survey->cycles, err))
		return false;
	check_watchdog(survey);
	if (!host_has_core_pmu(survey->host))
		add_remedy(survey, "to simulate instructions, branches and caches, about 25 to 100 "
				   "times slower: pmt stat --simulate -- COMMAND");
	return survey->cycles.result == SAMPLING_WORKS ||
	       try_sampling(survey, "cpu-clock", &survey->clock, err);
}

void host_check_drop_repeated_hints(const struct host_check *survey, struct notes *notes)
{
	vector_for_each(struct note, note, notes) {
		if (note->hint && strings_have(&survey->remedies, note->hint))
			free(take(&note->hint));
	}
}

void host_check_release(struct host_check *survey)
{
	host_free(take(&survey->host));
	vector_release(&survey->remedies);
	arena_release(&survey->arena);
}
