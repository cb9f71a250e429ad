/* Adds the pipeline's records to a sliding window, and makes top's profile from it. */
#include "cmd/top/collector.h"

#include "base/str.h"

#define LONGEST_WAIT_NS (100 * NS_PER_MS)
/* Catching up with the queue pauses after this long, so that keys are still answered. */
#define LONGEST_CATCH_UP_NS (200 * NS_PER_MS)

static void pin_mapping(void *context, const struct record *record)
{
	const struct mapping *mapping = &record->mapping;
	bool in_kernel = record_cpumode(record) == PERF_RECORD_MISC_KERNEL;

	dso_pin(dsos_findnew(context, mapping->path, &mapping->identity, in_kernel), record->pid,
		mapping->start, mapping->size);
}

struct collector *collector_new(const struct collector_request *request, struct error *err)
{
	OWNED(collector) *collector = xcalloc(1, sizeof(*collector));
	struct dsos *dsos = collector->dsos = dsos_new();

	collector->sampler = request->sampler;
	dsos_start_pinning(dsos);
	dsos_set_kernel_release(dsos, request->recording->kernel_release);
	collector->pipeline = pipeline_start(
		&(struct pipeline_request){ request->sampler, dsos, NULL, pin_mapping, dsos }, err);
	collector->window = sliding_window_new(dsos, request->recording, request->details,
					       request->window_ns, clock_now_ns());
	return collector->pipeline ? take(&collector) : NULL;
}

void collector_free(struct collector *collector)
{
	if (!collector)
		return;
	sliding_window_free(collector->window);
	pipeline_free(collector->pipeline);
	dsos_free(collector->dsos);
	strbuf_release(&collector->heading);
	free(collector);
}

static enum record_source_result add_ready_records(struct collector *collector, struct error *err)
{
	struct record_source *source = pipeline_source(collector->pipeline);
	enum record_source_result result;
	struct record record;

	while ((result = record_source_next(source, &record, err)) == SOURCE_RECORD)
		sliding_window_add(collector->window, &record);
	return result;
}

static bool finish(struct collector *collector, struct error *err)
{
	enum record_source_result result;

	collector->has_ended = true;
	pipeline_stop(collector->pipeline);
	while ((result = add_ready_records(collector, err)) == SOURCE_EMPTY)
		continue;
	return result == SOURCE_END;
}

bool collector_stop(struct collector *collector, struct error *err)
{
	if (collector->has_ended)
		return true;
	collector->was_stopped = true;
	return finish(collector, err);
}

bool collector_follow(struct collector *collector, uint64_t deadline_ns, struct error *err)
{
	uint64_t now_ns = clock_now_ns();
	uint64_t latest_ns = MAX(deadline_ns, now_ns + LONGEST_CATCH_UP_NS);
	enum target_wake wake;

	do {
		wake = pipeline_wait(collector->pipeline,
				     MIN(deadline_ns, now_ns + LONGEST_WAIT_NS), err);
		if (wake == TARGET_ENDED)
			return finish(collector, err);
		if (wake == TARGET_FAILED || add_ready_records(collector, err) == SOURCE_FAILED)
			return false;
		now_ns = clock_now_ns();
		sliding_window_advance(collector->window, now_ns);
	} while (now_ns < (wake == TARGET_READABLE ? latest_ns : deadline_ns));
	return true;
}

static void write_heading(struct collector *collector, uint64_t span_ns)
{
	struct strbuf *heading = &collector->heading;
	double seconds = (double)MAX(span_ns, 1) / NS_PER_SECOND;
	uint64_t samples = 0, lost = 0;

	vector_for_each(const struct profile_event, event, &collector->profile->events) {
		samples += event->samples;
		lost += event->lost;
	}
	strbuf_truncate(heading, 0);
	strbuf_printf(heading, "last %.1f s: ", seconds);
	strbuf_add_grouped(heading, (uint64_t)((double)samples / seconds));
	strbuf_add_text(heading, " samples/s, ");
	strbuf_add_grouped(heading, lost);
	strbuf_add_text(heading, " lost, ");
	target_describe(collector->sampler->target, heading);
}

static bool has_unsampled(const struct profile *profile, size_t event)
{
	vector_for_each(const struct hist_entry, entry, &profile->entries) {
		if (!entry->samples && profile->keys.at[entry->key].event == event)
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
		note_hint(notes_add(&profile->notes, NOTE_WRONG, "lost samples", "%s", text),
			  "use larger rings (-m) or fewer samples (-F or -c)");
	}
}

static void note_whole_run(const struct collector *collector)
{
	SCOPED(notes) notes = { 0 };

	pipeline_add_notes(collector->pipeline, collector->has_ended ? NOTES_ALL : NOTES_SO_FAR,
			   &notes);
	vector_for_each(const struct note, note, &notes)
		notes_add_copy(&collector->profile->notes, "since the start, ", note);
}

void collector_refresh(struct collector *collector)
{
	uint64_t span_ns;

	dsos_check_files(collector->dsos);
	collector->profile = sliding_window_sum(collector->window, clock_now_ns(), &span_ns);
	notes_append(&collector->profile->notes, &collector->sampler->advice);
	notes_append(&collector->profile->notes, &collector->sampler->caveats);
	note_losses(collector->profile);
	note_whole_run(collector);
	write_heading(collector, span_ns);
}
