/* The main loop of pmt record: writes the pipeline's records to the file. */
#include "cmd/record/recorder.h"

#include "base/sigbus.h"
#include "cmd/record/dso_hits.h"

/* With its time in the pipeline, a record then reaches the file within half a second. */
#define FLUSH_INTERVAL_NS (200 * NS_PER_MS)
/* The records are in order, but readers hold them until the next round has ended. */
#define ROUND_NS (50 * NS_PER_MS)

struct recorder {
	struct recorder_request given;
	struct dsos *dsos;
	struct dso_hits hits;
	struct pipeline *pipeline;
	uint64_t latest_time_ns; /* of any record, on the kernel's clock for samples */
	uint64_t round_due_ns, flush_due_ns;
};

static void preview_mapping(void *context, const struct record *record)
{
	struct recorder *recorder = context;

	dso_hits_add(&recorder->hits, record);
}

struct recorder *recorder_new(const struct recorder_request *request, struct error *err)
{
	OWNED(recorder) *recorder = xcalloc(1, sizeof(*recorder));

	recorder->given = *request;
	recorder->dsos = recorder->hits.dsos = dsos_new();
	dsos_start_pinning(recorder->dsos);
	dsos_set_kernel_release(recorder->dsos, request->recording->kernel_release);
	recorder->pipeline = pipeline_start(
		&(struct pipeline_request){ request->sampler, recorder->dsos, request->pattern,
					    preview_mapping, recorder },
		err);
	target_track_descendants(request->sampler->target,
				 vector_last(&request->sampler->counters)->fds.at[0].fd);
	return recorder->pipeline ? take(&recorder) : NULL;
}

void recorder_free(struct recorder *recorder)
{
	if (!recorder)
		return;
	pipeline_free(recorder->pipeline);
	dso_hits_release(&recorder->hits);
	dsos_free(recorder->dsos);
	free(recorder);
}

const struct pipeline *recorder_pipeline(const struct recorder *recorder)
{
	return recorder->pipeline;
}

/* Writes new lines of JIT maps before the samples, since a stream's reader cannot wait for them. */
static bool write_jit_lines(struct recorder *recorder, struct error *err)
{
	struct embedded_jits news = { 0 };
	SCOPED(arena) arena = { 0 };

	dsos_embed_jit(recorder->dsos, false, &news, &arena);

	bool written = !news.len || data_writer_add_jit(recorder->given.writer,
							recorder->given.recording, &news, err);

	vector_release(&news);
	return written;
}

static bool write_record(struct recorder *recorder, const struct record *record, struct error *err)
{
	recorder->latest_time_ns = MAX(recorder->latest_time_ns, record->time_ns);
	dso_hits_observe(&recorder->hits, pipeline_tasks(recorder->pipeline),
			 &recorder->given.recording->evlist, record);
	return write_jit_lines(recorder, err) &&
	       data_writer_add(recorder->given.writer, record->bytes, record->size, err);
}

static bool write_what_is_due(struct recorder *recorder, struct error *err)
{
	uint64_t now_ns = clock_now_ns();

	if (now_ns >= recorder->round_due_ns) {
		recorder->round_due_ns = now_ns + ROUND_NS;
		if (!data_writer_end_round(recorder->given.writer, err))
			return false;
	}
	if (now_ns < recorder->flush_due_ns)
		return true;
	recorder->flush_due_ns = now_ns + FLUSH_INTERVAL_NS;
	return data_writer_flush(recorder->given.writer, err);
}

static enum record_source_result write_what_is_ready(struct recorder *recorder, struct error *err)
{
	struct record_source *source = pipeline_source(recorder->pipeline);
	enum record_source_result result;
	struct record record;

	while ((result = record_source_next(source, &record, err)) == SOURCE_RECORD)
		if (!write_record(recorder, &record, err))
			return SOURCE_FAILED;
	return result != SOURCE_EMPTY || write_what_is_due(recorder, err) ? result : SOURCE_FAILED;
}

static bool follow_target(struct recorder *recorder, struct error *err)
{
	recorder->round_due_ns = clock_now_ns() + ROUND_NS;
	recorder->flush_due_ns = clock_now_ns() + FLUSH_INTERVAL_NS;
	for (;;) {
		enum target_wake wake = pipeline_wait(recorder->pipeline, recorder->flush_due_ns,
						      err);

		if (wake == TARGET_ENDED || wake == TARGET_FAILED)
			return wake == TARGET_ENDED;
		if (write_what_is_ready(recorder, err) == SOURCE_FAILED)
			return false;
	}
}

static bool write_the_rest(struct recorder *recorder, struct error *err)
{
	enum record_source_result result;

	while ((result = write_what_is_ready(recorder, err)) == SOURCE_EMPTY)
		continue;
	return result == SOURCE_END;
}

/* As in perf's files, each event's total comes last, and includes what LOST records have said. */
static bool write_losses(struct recorder *recorder, struct error *err)
{
	const struct evlist_stats *all_stats = pipeline_stats(recorder->pipeline);
	SCOPED(strbuf) records = { 0 };

	for (uint32_t event = 0; event < all_stats->len; event++) {
		struct record record = {
			.type = PERF_RECORD_LOST_SAMPLES,
			.event = event,
			.time_ns = recorder->latest_time_ns,
			.lost = all_stats->at[event].lost,
		};

		if (record.lost)
			evlist_encode_record(&recorder->given.recording->evlist, &record, &records);
	}
	return !records.len ||
	       data_writer_add(recorder->given.writer, records.at, records.len, err);
}

bool recorder_run(struct recorder *recorder, struct error *err)
{
	const struct recorder_request *given = &recorder->given;
	struct recording *recording = given->recording;

	notes_append(&recording->notes, &given->sampler->caveats);
	if (given->pattern)
		notes_add(&recording->notes, NOTE_INFO, "chosen programs",
			  "only programs that match '%s' were recorded",
			  pattern_text(given->pattern));

	bool followed = data_writer_begin(given->writer, recording, err) &&
			follow_target(recorder, err);

	if (followed)
		target_await_survivors(given->sampler->target);
	pipeline_stop(recorder->pipeline);
	if (!followed || !write_the_rest(recorder, err))
		return false;
	pipeline_add_notes(recorder->pipeline, NOTES_FOR_FILE, &recording->closing_notes);
	target_note_survivors(given->sampler->target, &recording->closing_notes);
	dso_hits_list(&recorder->hits, recording);
	if (sigbus_has_read_zeros())
		notes_add(&recording->closing_notes, NOTE_WRONG, "truncated binary",
			  "a binary was truncated {while it was recorded|as it ran}{, so some "
			  "names may be missing and some stacks cut short|: names and stacks may "
			  "suffer}");
	return write_losses(recorder, err) && data_writer_finish(given->writer, recording, err);
}
