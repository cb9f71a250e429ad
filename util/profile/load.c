/* Reads one recording into a profile, and applies the filter. */
#include "profile/load.h"

#include <inttypes.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "base/str.h"
#include "code/symbol/preload.h"
#include "data/reader.h"
#include "pmu/event/decode.h"
#include "profile/builder.h"
#include "profile/cputype.h"

#define RECORDS_PER_UPDATE 256
/* Only a damaged file has a higher number, and each new one costs time. */
#define HIGHEST_CPU UINT16_MAX

/* The times and CPUs at which a recording has samples. */
struct sample_extent {
	uint64_t samples, first_ns, last_ns;
	struct cpuset cpus;
	bool has_unsampled;
};

static void sample_extent_add(struct sample_extent *extent, const struct record *sample)
{
	extent->first_ns = extent->samples++ ? MIN(extent->first_ns, sample->time_ns) :
					       sample->time_ns;
	extent->last_ns = MAX(extent->last_ns, sample->time_ns);
	extent->has_unsampled |= record_is_unsampled(sample);
	if (sample->cpu <= HIGHEST_CPU && !cpuset_has(&extent->cpus, (int)sample->cpu))
		cpuset_add(&extent->cpus, (int)sample->cpu);
}

static void add_seconds(struct strbuf *text, uint64_t time_us)
{
	const uint64_t us_per_second = NS_PER_SECOND / NS_PER_US;

	strbuf_printf(text, "%" PRIu64 ".%06" PRIu64, time_us / us_per_second,
		      time_us % us_per_second);
}

/* The range is rounded outwards, so that it holds every sample if it is typed in. */
static void add_times(const struct sample_extent *extent, struct strbuf *text)
{
	if (!extent->last_ns) {
		strbuf_add_text(text, "they were recorded without times");
		return;
	}
	strbuf_add_text(text, "they run from ");
	add_seconds(text, extent->first_ns / NS_PER_US);
	strbuf_add_text(text, " to ");
	add_seconds(text, (extent->last_ns - 1) / NS_PER_US + 1);
	strbuf_add_text(text, " s");
}

static void add_cpus(const struct sample_extent *extent, struct strbuf *text)
{
	if (!extent->cpus.len) {
		strbuf_add_text(text, "they were recorded without their CPU");
		return;
	}
	strbuf_printf(text, "they are on CPU%s ", extent->cpus.len > 1 ? "s" : "");
	cpuset_format(&extent->cpus, text);
}

/* Notes where the samples are, for a filter whose times and CPUs have left none. */
static void sample_extent_add_notes(const struct sample_extent *extent, const struct filter *filter,
				    struct notes *notes)
{
	bool by_time = filter->times.len, by_cpu = filter->cpus.len;
	SCOPED(strbuf) text = { 0 };

	if (by_time)
		add_times(extent, &text);
	strbuf_add_text(&text, by_time && by_cpu ? ", and " : "");
	if (by_cpu)
		add_cpus(extent, &text);

	struct note *note = notes_add(notes, NOTE_WRONG, "no samples",
				      "the recording has no samples %s%s: %s",
				      by_time ? "at those times" : "on those CPUs",
				      by_time && by_cpu ? " and CPUs" : "", text.at);

	if (by_time && extent->last_ns)
		note_hint(note,
			  "--time takes seconds as 'pmt script' prints them, or a share of the "
			  "recording such as 10%%-30%%");
	else if (!by_time && !extent->cpus.len)
		note_hint(note, "record again with pmt record, or perf record --sample-cpu");
}

/* Notes what a choice of times or CPUs does to the part that no sample covers. */
static void sample_extent_note_unsampled(const struct sample_extent *extent,
					 const struct filter *filter, struct notes *notes)
{
	if (!extent->has_unsampled)
		return;
	if (filter->cpus.len)
		notes_add(notes, NOTE_PARTIAL, "filters",
			  "-C leaves out " UNSAMPLED_NAME ", whose CPUs are not known");
	else
		notes_add(
			notes, NOTE_DETAIL, "unsampled time",
			UNSAMPLED_NAME
			" counts at the time when it was found, which is at the end of its task or "
			"later");
}

static void sample_extent_release(struct sample_extent *extent)
{
	cpuset_release(&extent->cpus);
}

static bool narrows(const struct filter *filter)
{
	return filter->times.len || filter->cpus.len;
}

/* Passes each new location to the threads that preload symbols. */
struct lookahead {
	const struct profile *profile;
	struct preloader *preloader; /* or NULL */
	size_t handed;
};

static unsigned parts_to_preload(unsigned details, const struct evlist *evlist)
{
	unsigned parts = (details & DETAIL_SOON_FUNCTIONS ? PRELOAD_FUNCTIONS : 0) |
			 (details & DETAIL_SOON_LINES ? PRELOAD_LINES : 0);

	vector_for_each(const struct evsel, event, &evlist->events) {
		if (details & DETAIL_SOON_INLINED && attr_has_stacks(&event->attr))
			parts |= PRELOAD_INLINED;
	}
	return parts;
}

static void look_ahead(struct lookahead *ahead)
{
	const struct profile *profile = ahead->profile;

	while (ahead->preloader && ahead->handed < profile->locations.len) {
		struct location place = profile->locations.at[ahead->handed++];

		preloader_add(ahead->preloader, dsos_get(profile->dsos, place.dso),
			      place.file_offset);
	}
}

static void lookahead_release(struct lookahead *ahead)
{
	look_ahead(ahead);
	preloader_free(take(&ahead->preloader));
}

static bool read_records(struct data_reader *reader, struct profile *profile,
			 struct sample_extent *extent, struct profile_builder *builder,
			 const struct filter *filter, const struct load_request *request,
			 struct error *err)
{
	const struct evlist *evlist = &data_reader_recording(reader)->evlist;
	struct record_source *source = data_reader_source(reader);
	struct load_observer *observer = request->observer;
	SCOPED(lookahead) ahead = { profile };
	enum record_source_result result;
	struct record record;

	/* A filter may hide a whole dso, and a pipe tells late which builds it is of. */
	if (!filter_details(filter) && !data_reader_is_pipe(reader))
		ahead.preloader = preloader_new(parts_to_preload(request->details, evlist));
	for (size_t i = 0; (result = record_source_next(source, &record, err)) == SOURCE_RECORD;
	     i++) {
		if (i % RECORDS_PER_UPDATE == 0) {
			look_ahead(&ahead);
			if (request->progress)
				request->progress->update(request->progress,
							  data_reader_offset(reader));
		}
		if (narrows(filter) && record.type == PERF_RECORD_SAMPLE) {
			sample_extent_add(extent, &record);
			if (!filter_matches_record(filter, &record))
				continue;
		}
		dsos_add_embedded_jit(profile->dsos, &data_reader_recording(reader)->jit);
		profile_builder_add(builder, &record);
		if (observer && !observer->see(observer, &record))
			break;
	}
	return result != SOURCE_FAILED;
}

/* Whether the input can be read only once. An unread file on standard input can be mapped. */
static bool is_stream(const char *path)
{
	struct stat status;

	if (str_equal(path, "-"))
		return lseek(STDIN_FILENO, 0, SEEK_CUR) != 0;
	return stat(path, &status) == 0 && S_ISFIFO(status.st_mode);
}

/* Turns the filter's percentages of time into times, by reading the file once more. */
static bool filter_fit_to_file(struct filter *filter, const char *path, struct error *err)
{
	SCOPED(sample_extent) extent = { 0 };
	enum record_source_result result;
	struct record record;

	if (!filter->in_percent)
		return true;
	if (is_stream(path)) {
		error_set(err, 0, "a share of the time needs a file: a stream's end is not known");
		return error_hint(err, "give --time START,END in seconds");
	}

	OWNED(data_reader) *reader = data_reader_open(path, err);
	if (!reader)
		return false;
	while ((result = record_source_next(data_reader_source(reader), &record, err)) ==
	       SOURCE_RECORD) {
		if (record.type == PERF_RECORD_SAMPLE)
			sample_extent_add(&extent, &record);
	}
	filter_resolve_percent(filter, extent.first_ns, extent.last_ns);
	return result != SOURCE_FAILED;
}

/* Called before the records, for unwinding, and after them, as a pipe lists its binaries late. */
static void identify_binaries(struct dsos *dsos, const struct recording *recording,
			      const char *path)
{
	struct stat status;

	vector_for_each(const struct recorded_binary, binary, &recording->binaries)
		dsos_add_build_id(dsos, binary->path, &binary->build_id, binary->in_kernel);
	dsos_add_embedded(dsos, &recording->embedded);
	dsos_add_embedded_jit(dsos, &recording->jit);
	if (recording_is_by_pmt(recording))
		dsos_expect_embedded(dsos);
	if (recording->kernel_release)
		dsos_set_kernel_release(dsos, recording->kernel_release);
	if ((str_equal(path, "-") ? fstat(STDIN_FILENO, &status) : stat(path, &status)) == 0 &&
	    S_ISREG(status.st_mode)) {
		dsos_set_recording_time(dsos, &status.st_mtim);
		dsos_set_start_time(dsos, recording->started_ns);
	}
}

static void mark_input(struct profile *profile, const char *path)
{
	const char *copy = arena_strdup(&profile->arena, path);

	vector_for_each(struct sample_key, key, &profile->keys)
		key->input = copy;
}

static void name_raw_events(struct profile *profile, const struct recording *recording)
{
	OWNED(host) *host = host_new_with_cpu(&recording->cpu);

	for (size_t i = 0; i < profile->events.len; i++) {
		const struct perf_event_attr *attr = &recording->evlist.events.at[i].attr;
		struct profile_event *event = &profile->events.at[i];
		SCOPED(decoding) decoding = { 0 };
		uint64_t code;

		if (attr->type != PERF_TYPE_RAW || event->name[0] != 'r' ||
		    !parse_digits(event->name + 1, strcspn(event->name + 1, ":"), 16, &code))
			continue;
		decoding_init_on(&decoding, host, NULL, attr->config, attr->config1);
		event->meaning = arena_strdup(&profile->arena, decoding.spec);
	}
}

/* Notes the events that exclude the kernel, for a file that lacks the notes of pmt's recorder. */
static void note_if_user_only(struct profile *profile)
{
	SCOPED(strbuf) names = { 0 };

	vector_for_each(const struct profile_event, event, &profile->events) {
		if (event->user_only && event->samples)
			strbuf_add_item(&names, ", ", event->name);
	}
	if (names.len)
		notes_add(&profile->notes, NOTE_DETAIL, "user space only",
			  "the kernel is left out: %s sampled user space only", names.at);
}

static void note_if_empty(struct profile *profile, const struct filter *filter,
			  const struct sample_extent *extent)
{
	bool is_explained = notes_find(&profile->notes, "no samples"), rate_matters = false;

	vector_for_each(const struct profile_event, event, &profile->events) {
		if (event->samples || event->period || (event->lost && !extent->samples))
			return;
		rate_matters |= event->counts_time || event->may_skid;
	}
	if (extent->samples) {
		sample_extent_add_notes(extent, filter, &profile->notes);
		return;
	}

	struct note *note = notes_add(&profile->notes, NOTE_WRONG, "no samples",
				      "the recording has no samples");

	if (rate_matters && !is_explained)
		note_hint(note, "record for longer or with a higher -F; if the PMU cannot sample, "
				"use -e cpu-clock");
}

static struct profile *load(const struct load_request *request, struct error *err)
{
	const char *path = request->path;
	struct filter none = { 0 }, *filter = request->filter ? request->filter : &none;
	bool narrowed = narrows(filter);

	OWNED(data_reader) *reader = data_reader_open(path, err);
	if (!reader)
		return NULL;

	const struct recording *recording = data_reader_recording(reader);
	OWNED(profile) *profile = profile_new();
	SCOPED(sample_extent) extent = { 0 };

	dsos_set_search(profile->dsos, &request->search);

	OWNED(profile_builder) *builder =
		profile_builder_new(profile, recording, request->details | filter_details(filter));

	identify_binaries(profile->dsos, recording, path);
	if (request->observer) {
		request->observer->recording = recording;
		request->observer->dsos = profile->dsos;
	}
	if (!read_records(reader, profile, &extent, builder, filter, request, err))
		return NULL;
	identify_binaries(profile->dsos, recording, path);
	notes_append(&profile->notes, data_reader_notes(reader));
	profile_builder_finish(builder);
	profile->cpu = recording->cpu;
	name_raw_events(profile, recording);
	profile_set_cputypes(profile, recording);
	if (!(request->details & DETAIL_PARTS))
		profile_join_parts(profile, recording, request->event);
	if (request->details & DETAIL_INPUT)
		mark_input(profile, path);
	notes_append(&profile->notes, &recording->notes);
	if (!recording->notes.len)
		note_if_user_only(profile);
	if (!profile_is_simulated(profile))
		note_if_empty(profile, filter, &extent);
	else if (narrowed)
		notes_add(&profile->notes, NOTE_PARTIAL, "no times or CPUs",
			  "a simulation has no times or CPUs to choose by");
	sample_extent_note_unsampled(&extent, filter, &profile->notes);
	filter_resolve_names(filter, profile);
	if (!request->observer)
		filter_apply(filter, profile);
	return take(&profile);
}

struct profile *profile_load(const struct load_request *request, struct error *err)
{
	struct filter *filter = request->filter;

	if (filter && !filter_fit_to_file(filter, request->path, err))
		return NULL;
	/* An observer filters as it goes, so a first pass must resolve the filter's names. */
	if (filter && request->observer && filter_is_ambiguous(filter) &&
	    !is_stream(request->path)) {
		struct load_request first = { request->path, 0, filter, request->search };
		OWNED(profile) *profile = load(&first, err);

		if (!profile)
			return NULL;
	}
	return load(request, err);
}
