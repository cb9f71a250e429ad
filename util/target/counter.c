#include "target/counter.h"

#include <sys/resource.h>

#include "base/str.h"
#include "host/perf_fd.h"
#include "host/setting.h"
#include "target/diagnosis.h"
#include "target/ladder.h"

/* For the files that pmt opens after its counters. */
#define SPARE_DESCRIPTORS 8
#define NAMES_IN_A_NOTE 6

static void close_descriptors(struct counter *counter)
{
	vector_for_each(const struct descriptor, descriptor, &counter->descriptors)
		close(descriptor->fd);
	vector_release(&counter->descriptors);
}

/* Opens the places that are not open yet. Returns 0, or the errno that stopped it. */
static int open_places(struct counter *counter, const struct counter_request *request,
		       uint32_t *kernel_size)
{
	while (counter->descriptors.len < request->places->len) {
		size_t i = counter->descriptors.len;
		struct place place = request->places->at[i];
		int leader_fd = request->leader ? request->leader->descriptors.at[i].fd : -1;
		struct perf_event_attr attr = counter->attr;
		int fd = perf_fd_open(&attr, place.tid, place.cpu, leader_fd);
		int cause = errno;

		*kernel_size = attr.size;
		if (fd >= 0)
			vector_push(&counter->descriptors, (struct descriptor){ fd, place });
		else if (cause != EMFILE || !limit_raise(RLIMIT_NOFILE))
			return cause;
	}
	return 0;
}

static bool opens_alone(struct perf_event_attr attr, struct place place)
{
	attr.disabled = 1;
	OWNED_FD int fd = perf_fd_open(&attr, place.tid, place.cpu, -1);

	return fd >= 0;
}

/* Tells a bad event from a bad group or a bad way to sample, by trying it without each. */
static void try_variants(const struct counter_request *request, struct place place,
			 struct refusal *refusal)
{
	struct perf_event_attr counting = request->event->attr;

	counting.size = refusal->attr.size;
	counting.exclude_kernel = refusal->attr.exclude_kernel;
	counting.exclude_hv = refusal->attr.exclude_hv;
	counting.sample_period = 0;
	counting.freq = 0;
	refusal->opens_alone = request->leader && opens_alone(refusal->attr, place);
	refusal->opens_for_counting = refusal->attr.sample_period && opens_alone(counting, place);
}

static struct refusal investigate(const struct counter *counter,
				  const struct counter_request *request, int cause,
				  struct machine *machine)
{
	const struct event *event = counter->event;
	size_t opened = counter->descriptors.len;
	struct refusal refusal = {
		.cause = cause,
		.attr = counter->attr,
		.is_hardware = event_is_hardware(event),
	};

	if (cause == EMFILE) {
		refusal.descriptor_limit = limit_read(RLIMIT_NOFILE).soft;
		refusal.descriptors_needed =
			refusal.descriptor_limit + SPARE_DESCRIPTORS +
			(1 + request->counters_to_follow) * request->places->len - opened;
		return refusal;
	}
	/* Where sysfs is not mounted, an empty list proves nothing. */
	if (refusal.is_hardware && !machine_has_core_pmu(machine) && machine_pmus(machine)->len) {
		refusal.lacks_pmu = true;
		refusal.hypervisor = machine_hypervisor(machine);
	} else if (cause == EINVAL || cause == EOPNOTSUPP || cause == E2BIG) {
		try_variants(request, request->places->at[opened], &refusal);
		refusal.needs_all_levels = cause == EINVAL && counter->fell_back_to_user &&
					   event->pmu && !event->pmu->is_core &&
					   !refusal.opens_alone && !refusal.opens_for_counting;
	}
	if (cause == EINVAL && counter->attr.freq)
		setting_read(SETTING_MAX_SAMPLE_RATE, &refusal.max_sample_rate);
	if (cause == EACCES || cause == EPERM || cause == ENOSYS || refusal.needs_all_levels) {
		refusal.permissions = permissions_read();
		refusal.is_intercepted = refusal.permissions.privileges.has_seccomp_filter &&
					 perf_fd_open_is_intercepted();
	}
	return refusal;
}

bool counter_open(struct counter *counter, const struct counter_request *request,
		  struct machine *machine)
{
	uint32_t kernel_size = 0;
	int cause;

	*counter = (struct counter){ .event = request->event, .attr = request->attr };
	if (!counter->attr.size)
		counter->attr.size = sizeof(counter->attr);
	/* Every place gets the same attr, so each step down starts again from the first. */
	while ((cause = open_places(counter, request, &kernel_size)) &&
	       ladder_descend(counter, cause, kernel_size))
		close_descriptors(counter);
	if (!cause)
		return true;

	struct refusal refusal = investigate(counter, request, cause, machine);
	struct obstacle obstacle = diagnose_refusal(&refusal);

	close_descriptors(counter);
	counter->fell_back_to_user = false;
	counter->state = obstacle.state;
	counter->reason = obstacle.reason;
	counter->remedy = obstacle.remedy;
	return false;
}

bool counter_probe(struct counter *counter, const struct event *event, struct machine *machine)
{
	struct place caller = { 0, -1 };
	struct places places = { &caller, 1, 1 };
	struct counter_request request = { .event = event, .attr = event->attr, .places = &places };

	request.attr.disabled = 1;
	counter_open(counter, &request, machine);
	close_descriptors(counter);
	return counter->state == COUNTER_OPEN;
}

void counter_release(struct counter *counter)
{
	close_descriptors(counter);
	free(take(&counter->reason));
	free(take(&counter->remedy));
}

bool counter_error(const struct counter *counter, struct error *err)
{
	error_set(err, 0, "cannot open '%s': %s", counter->event->name, counter->reason);
	if (counter->remedy)
		error_hint(err, "%s", counter->remedy);
	return false;
}

/* The two clocks go on counting in the kernel whatever is excluded; only their samples stop. */
static bool misses_kernel(const struct counter *counter)
{
	bool is_clock = event_is(counter->event, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK) ||
			event_is(counter->event, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_TASK_CLOCK);

	return counter->fell_back_to_user && (!is_clock || counter->attr.sample_period);
}

static bool share_a_note(const struct counter *a, const struct counter *b)
{
	if (a->reason && b->reason)
		return str_equal(a->reason, b->reason);
	return misses_kernel(a) && misses_kernel(b);
}

static void add_name(struct strings *names, const char *name)
{
	for (size_t i = 0; i < names->len; i++)
		if (str_equal(names->at[i], name))
			return;
	vector_push(names, name);
}

/* Gives "a", "a and b", "a, b and c", or "a, b, c, d, e and 9 more". */
static void join_names(const struct strings *names, struct strbuf *text)
{
	size_t listed = names->len > NAMES_IN_A_NOTE ? NAMES_IN_A_NOTE - 1 : names->len;

	for (size_t i = 0; i < listed; i++)
		strbuf_add_item(text, i + 1 == names->len ? " and " : ", ", names->at[i]);
	if (listed < names->len)
		strbuf_printf(text, " and %zu more", names->len - listed);
}

static void note_user_only(const char *events, const char *verb, struct notes *notes)
{
	struct permissions permissions = permissions_read();
	SCOPED(obstacle) obstacle = diagnose_user_only(&permissions);
	struct note *note = notes_add(notes, "%s %s measured in user mode only: %s", events, verb,
				      obstacle.reason);

	note_hint(note, "%s", obstacle.remedy);
}

static void add_note(const struct counter *counter, const struct strings *names,
		     struct notes *notes)
{
	static const char *const fates[] = {
		[COUNTER_UNSUPPORTED] = "not supported",
		[COUNTER_DENIED] = "not permitted",
		[COUNTER_FAILED] = "not measured",
	};
	const char *verb = names->len == 1 ? "is" : "are";
	SCOPED(strbuf) events = { 0 };

	join_names(names, &events);
	if (counter->state == COUNTER_OPEN) {
		note_user_only(events.at, verb, notes);
		return;
	}

	struct note *note = notes_add(notes, "%s %s %s: %s", events.at, verb, fates[counter->state],
				      counter->reason);

	if (counter->remedy)
		note_hint(note, "%s", counter->remedy);
}

void counters_explain(const struct counter *counters, size_t count, struct machine *machine,
		      struct notes *notes)
{
	OWNED_MEMORY bool *explained = xcalloc(count + 1, sizeof(*explained));

	(void)machine;
	for (size_t i = 0; i < count; i++) {
		SCOPED(strings) names = { 0 };

		if (explained[i] || !(counters[i].reason || misses_kernel(&counters[i])))
			continue;
		for (size_t j = i; j < count; j++) {
			if (!share_a_note(&counters[i], &counters[j]))
				continue;
			explained[j] = true;
			add_name(&names, counters[j].event->name);
		}
		add_note(&counters[i], &names, notes);
	}
}
