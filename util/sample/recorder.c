#include "sample/recorder.h"

#include "sample/binaries.h"

#define FLUSH_INTERVAL_NS (250 * NS_PER_MS)
/*
 * A reader assumes that no record is more than one round late. Task records can wake the recorder
 * microseconds apart, which is less than a sample may take to reach its ring.
 */
#define SHORTEST_ROUND_NS (50 * NS_PER_MS)

struct recorder {
	struct recorder_request given;
	const struct codec *codec;
	struct binaries *binaries;
	uint64_t latest_time_ns; /* of any record, on the kernel's clock for samples */
	uint64_t round_due_ns, flush_due_ns;
};

static bool write_record(struct recorder *recorder, const struct record *record, struct error *err)
{
	if (record->type == PERF_RECORD_MMAP || record->type == PERF_RECORD_MMAP2)
		binaries_add(recorder->binaries, &record->mapping,
			     record_cpumode(record) == PERF_RECORD_MISC_KERNEL);
	tallies_count(recorder->given.tallies, record);
	recorder->latest_time_ns = MAX(recorder->latest_time_ns, record->time_ns);
	return data_writer_add(recorder->given.writer, record->bytes, record->size, err);
}

static bool write_existing(struct recorder *recorder, struct error *err)
{
	const struct strbuf *existing = &recorder->given.sampler->existing;
	struct record record;

	for (size_t at = 0; at < existing->len; at += record.size) {
		const uint8_t *bytes = (const uint8_t *)existing->at + at;

		if (!codec_decode(recorder->codec, bytes, codec_header(recorder->codec, bytes).size,
				  &record))
			return error_set(err, 0, "cannot describe what was already running");
		if (!write_record(recorder, &record, err))
			return false;
	}
	return true;
}

static bool drain(struct recorder *recorder, struct error *err)
{
	struct source *source = rings_source(recorder->given.sampler->rings);
	enum source_result result;
	struct record record;

	while ((result = source_next(source, &record, err)) == SOURCE_RECORD)
		if (!write_record(recorder, &record, err))
			return false;
	return result != SOURCE_FAILED;
}

static bool write_what_is_due(struct recorder *recorder, struct error *err)
{
	uint64_t now_ns = clock_now_ns();

	if (now_ns >= recorder->round_due_ns) {
		recorder->round_due_ns = now_ns + SHORTEST_ROUND_NS;
		if (!data_writer_end_round(recorder->given.writer, err))
			return false;
	}
	if (now_ns < recorder->flush_due_ns)
		return true;
	recorder->flush_due_ns = now_ns + FLUSH_INTERVAL_NS;
	return data_writer_flush(recorder->given.writer, err);
}

static bool follow_target(struct recorder *recorder, struct error *err)
{
	recorder->round_due_ns = clock_now_ns() + SHORTEST_ROUND_NS;
	recorder->flush_due_ns = clock_now_ns() + FLUSH_INTERVAL_NS;
	for (;;) {
		enum target_wake wake = rings_wait(recorder->given.sampler->rings,
						   recorder->given.target, recorder->flush_due_ns,
						   err);

		if (wake == TARGET_ENDED || wake == TARGET_FAILED)
			return wake == TARGET_ENDED;
		if (!drain(recorder, err) || !write_what_is_due(recorder, err))
			return false;
	}
}

/* As in perf's files, each event's total comes last, and includes what LOST records have said. */
static bool write_losses(struct recorder *recorder, struct error *err)
{
	SCOPED(strbuf) records = { 0 };

	for (uint32_t event = 0; event < recorder->given.tallies->len; event++) {
		struct record record = {
			.type = PERF_RECORD_LOST_SAMPLES,
			.event = event,
			.time_ns = recorder->latest_time_ns,
			.lost = recorder->given.tallies->at[event].lost,
		};

		if (record.lost)
			codec_encode(recorder->codec, &record, &records);
	}
	return !records.len ||
	       data_writer_add(recorder->given.writer, records.at, records.len, err);
}

bool recorder_run(const struct recorder_request *request, struct error *err)
{
	OWNED(modules) *modules = modules_new();
	SCOPED(binaries) binaries = { modules };
	struct recording *recording = request->recording;
	struct recorder recorder = { *request, &recording->codec, &binaries };

	notes_append(&recording->notes, &request->sampler->caveats);

	bool followed = data_writer_begin(request->writer, recording, err) &&
			write_existing(&recorder, err) && follow_target(&recorder, err);

	sampler_stop(request->sampler);
	if (!followed || !drain(&recorder, err))
		return false;
	tallies_settle(request->tallies, request->sampler);
	tallies_explain_multiplexing(request->tallies, request->sampler, &recording->closing_notes);
	binaries_list(&binaries, recording);
	return write_losses(&recorder, err) && data_writer_finish(request->writer, recording, err);
}
