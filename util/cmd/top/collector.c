#include "cmd/top/collector.h"

#include "base/str.h"

#define LONGEST_WAIT_NS (100 * NS_PER_MS)
/* A reader that is behind gives way after this long, so that keys are still answered. */
#define LONGEST_CATCH_UP_NS (200 * NS_PER_MS)

static void hold_mapping(void *context, const struct record *record)
{
	const struct mapping *mapping = &record->mapping;
	bool in_kernel = record_cpumode(record) == PERF_RECORD_MISC_KERNEL;

	module_hold(modules_intern(context, mapping->path, &mapping->identity, in_kernel),
		    record->pid, mapping->start, mapping->size);
}

struct monitor *monitor_new(const struct monitor_request *request, struct error *err)
{
	OWNED(monitor) *monitor = xcalloc(1, sizeof(*monitor));
	struct modules *modules = monitor->modules = modules_new();

	monitor->sampler = request->sampler;
	modules_start_holding(modules);
	modules_set_kernel_release(modules, request->recording->kernel_release);
	monitor->live = live_start(&(struct live_request){ request->sampler, modules, NULL,
							   hold_mapping, modules },
				   err);
	monitor->window = window_new(modules, request->recording, request->details,
				     request->window_ns, clock_now_ns());
	return monitor->live ? take(&monitor) : NULL;
}

void monitor_free(struct monitor *monitor)
{
	if (!monitor)
		return;
	window_free(monitor->window);
	live_free(monitor->live);
	modules_free(monitor->modules);
	strbuf_release(&monitor->heading);
	free(monitor);
}

static enum source_result take_in(struct monitor *monitor, struct error *err)
{
	struct source *source = live_source(monitor->live);
	enum source_result result;
	struct record record;

	while ((result = source_next(source, &record, err)) == SOURCE_RECORD)
		window_add(monitor->window, &record);
	return result;
}

static bool finish(struct monitor *monitor, struct error *err)
{
	enum source_result result;

	monitor->has_ended = true;
	live_stop(monitor->live);
	while ((result = take_in(monitor, err)) == SOURCE_EMPTY)
		continue;
	return result == SOURCE_END;
}

bool monitor_stop(struct monitor *monitor, struct error *err)
{
	if (monitor->has_ended)
		return true;
	monitor->was_stopped = true;
	return finish(monitor, err);
}

bool monitor_follow(struct monitor *monitor, uint64_t deadline_ns, struct error *err)
{
	uint64_t now_ns = clock_now_ns();
	uint64_t latest_ns = MAX(deadline_ns, now_ns + LONGEST_CATCH_UP_NS);
	enum target_wake wake;

	do {
		wake = live_wait(monitor->live, MIN(deadline_ns, now_ns + LONGEST_WAIT_NS), err);
		if (wake == TARGET_ENDED)
			return finish(monitor, err);
		if (wake == TARGET_FAILED || take_in(monitor, err) == SOURCE_FAILED)
			return false;
		now_ns = clock_now_ns();
		window_advance(monitor->window, now_ns);
	} while (now_ns < (wake == TARGET_READABLE ? latest_ns : deadline_ns));
	return true;
}

static void write_heading(struct monitor *monitor, uint64_t span_ns)
{
	struct strbuf *heading = &monitor->heading;
	double seconds = (double)MAX(span_ns, 1) / NS_PER_SECOND;
	uint64_t samples = 0, lost = 0;

	vector_for_each(const struct profile_event, event, &monitor->profile->events) {
		samples += event->samples;
		lost += event->lost;
	}
	strbuf_truncate(heading, 0);
	strbuf_printf(heading, "last %.1f s: ", seconds);
	strbuf_add_grouped(heading, (uint64_t)((double)samples / seconds));
	strbuf_add_text(heading, " samples/s, ");
	strbuf_add_grouped(heading, lost);
	strbuf_add_text(heading, " lost, ");
	target_describe(monitor->sampler->target, heading);
}

static bool has_unsampled(const struct profile *profile, size_t event)
{
	vector_for_each(const struct weight, weight, &profile->weights) {
		if (!weight->samples && profile->contexts.at[weight->context].event == event)
			return true;
	}
	return false;
}

static void note_losses(struct profile *profile)
{
	for (size_t i = 0; i < profile->events.len; i++) {
		const char *text = "samples were lost, which the shares leave out";

		if (!profile->events.at[i].lost)
			continue;
		if (profile->events.at[i].tracking)
			text = "records of tasks and mappings were lost, so names may be wrong";
		else if (has_unsampled(profile, i))
			text = "samples were lost, which " UNSAMPLED_NAME " stands for";
		note_hint(notes_add(&profile->notes, "%s", text),
			  "use larger rings (-m) or fewer samples (-F or -c)");
	}
}

static void note_whole_run(const struct monitor *monitor)
{
	SCOPED(notes) notes = { 0 };

	if (monitor->has_ended)
		live_explain(monitor->live, &notes);
	else
		live_explain_so_far(monitor->live, &notes);
	vector_for_each(const struct note, note, &notes)
		notes_add_copy(&monitor->profile->notes, "since the start, ", note);
}

void monitor_refresh(struct monitor *monitor)
{
	uint64_t span_ns;

	modules_check_files(monitor->modules);
	monitor->profile = window_sum(monitor->window, clock_now_ns(), &span_ns);
	notes_append(&monitor->profile->notes, &monitor->sampler->advice);
	notes_append(&monitor->profile->notes, &monitor->sampler->caveats);
	note_losses(monitor->profile);
	note_whole_run(monitor);
	write_heading(monitor, span_ns);
}
