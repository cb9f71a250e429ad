#include "cmd/record/recorder.h"

#include "base/sigbus.h"
#include "cmd/record/dso_hits.h"

/* With the time that a record spends on its way here, this stays under half a second. */
#define FLUSH_INTERVAL_NS (200 * NS_PER_MS)
/* The records are in order, but readers hold them until the next round has ended. */
#define ROUND_NS (50 * NS_PER_MS)

struct recorder {
	struct recorder_request given;
	struct modules *modules;
	struct binaries binaries;
	struct live *live;
	uint64_t latest_time_ns; /* of any record, on the kernel's clock for samples */
	uint64_t round_due_ns, flush_due_ns;
};

static void preview_mapping(void *context, const struct record *record)
{
	struct recorder *recorder = context;

	binaries_add(&recorder->binaries, record);
}

struct recorder *recorder_new(const struct recorder_request *request, struct error *err)
{
	OWNED(recorder) *recorder = xcalloc(1, sizeof(*recorder));

	recorder->given = *request;
	recorder->modules = recorder->binaries.modules = modules_new();
	modules_start_holding(recorder->modules);
	modules_set_kernel_release(recorder->modules, request->recording->kernel_release);
	recorder->live = live_start(&(struct live_request){ request->sampler, recorder->modules,
							    request->pattern, preview_mapping,
							    recorder },
				    err);
	target_track_descendants(request->sampler->target,
				 vector_last(&request->sampler->counters)->descriptors.at[0].fd);
	return recorder->live ? take(&recorder) : NULL;
}

void recorder_free(struct recorder *recorder)
{
	if (!recorder)
		return;
	live_free(recorder->live);
	binaries_release(&recorder->binaries);
	modules_free(recorder->modules);
	free(recorder);
}

const struct live *recorder_live(const struct recorder *recorder)
{
	return recorder->live;
}

/* Lines go ahead of the samples that need them: a stream's reader cannot wait for the trailer. */
static bool write_jit_lines(struct recorder *recorder, struct error *err)
{
	struct saved_jits news = { 0 };
	SCOPED(arena) arena = { 0 };

	modules_save_jit(recorder->modules, false, &news, &arena);

	bool written = !news.len || data_writer_add_jit(recorder->given.writer,
							recorder->given.recording, &news, err);

	vector_release(&news);
	return written;
}

static bool write_record(struct recorder *recorder, const struct record *record, struct error *err)
{
	recorder->latest_time_ns = MAX(recorder->latest_time_ns, record->time_ns);
	binaries_observe(&recorder->binaries, live_tasks(recorder->live),
			 &recorder->given.recording->codec, record);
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

static enum source_result write_what_is_ready(struct recorder *recorder, struct error *err)
{
	struct source *source = live_source(recorder->live);
	enum source_result result;
	struct record record;

	while ((result = source_next(source, &record, err)) == SOURCE_RECORD)
		if (!write_record(recorder, &record, err))
			return SOURCE_FAILED;
	return result != SOURCE_EMPTY || write_what_is_due(recorder, err) ? result : SOURCE_FAILED;
}

static bool follow_target(struct recorder *recorder, struct error *err)
{
	recorder->round_due_ns = clock_now_ns() + ROUND_NS;
	recorder->flush_due_ns = clock_now_ns() + FLUSH_INTERVAL_NS;
	for (;;) {
		enum target_wake wake = live_wait(recorder->live, recorder->flush_due_ns, err);

		if (wake == TARGET_ENDED || wake == TARGET_FAILED)
			return wake == TARGET_ENDED;
		if (write_what_is_ready(recorder, err) == SOURCE_FAILED)
			return false;
	}
}

static bool write_the_rest(struct recorder *recorder, struct error *err)
{
	enum source_result result;

	while ((result = write_what_is_ready(recorder, err)) == SOURCE_EMPTY)
		continue;
	return result == SOURCE_END;
}

/* As in perf's files, each event's total comes last, and includes what LOST records have said. */
static bool write_losses(struct recorder *recorder, struct error *err)
{
	const struct tallies *tallies = live_tallies(recorder->live);
	SCOPED(strbuf) records = { 0 };

	for (uint32_t event = 0; event < tallies->len; event++) {
		struct record record = {
			.type = PERF_RECORD_LOST_SAMPLES,
			.event = event,
			.time_ns = recorder->latest_time_ns,
			.lost = tallies->at[event].lost,
		};

		if (record.lost)
			codec_encode(&recorder->given.recording->codec, &record, &records);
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
		notes_add(&recording->notes, "only programs that match '%s' were recorded",
			  pattern_text(given->pattern));

	bool followed = data_writer_begin(given->writer, recording, err) &&
			follow_target(recorder, err);

	if (followed)
		target_await_survivors(given->sampler->target);
	live_stop(recorder->live);
	if (!followed || !write_the_rest(recorder, err))
		return false;
	tallies_explain_multiplexing(live_tallies(recorder->live), given->sampler,
				     &recording->closing_notes);
	live_explain_unrecorded(recorder->live, &recording->closing_notes);
	target_explain_survivors(given->sampler->target, &recording->closing_notes);
	binaries_list(&recorder->binaries, recording);
	if (truncation_was_met())
		notes_add(&recording->closing_notes,
			  "a binary was truncated while it was recorded, so some names may be "
			  "missing and some stacks cut short");
	return write_losses(recorder, err) && data_writer_finish(given->writer, recording, err);
}
