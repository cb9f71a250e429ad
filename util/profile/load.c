#include "profile/load.h"

#include "data/reader.h"
#include "profile/builder.h"

static bool read_records(struct data_reader *reader, struct profile_builder *builder,
			 struct modules *modules, struct error *err)
{
	const struct recording *recording = data_reader_recording(reader);
	struct source *source = data_reader_source(reader);
	size_t expected = 0;
	enum source_result result;
	struct record record;

	while ((result = source_next(source, &record, err)) == SOURCE_RECORD) {
		/* A pipe lists its binaries among its records. */
		for (; expected < recording->binaries.len; expected++)
			modules_expect(modules, recording->binaries.at[expected].path,
				       &recording->binaries.at[expected].build_id);
		profile_builder_add(builder, &record);
	}
	return result != SOURCE_FAILED;
}

/* Only pmt's recorder leaves notes, and they say why. With other files the attrs must do. */
static void note_if_user_only(struct profile *profile)
{
	SCOPED(strbuf) names = { 0 };

	vector_for_each(const struct profile_event, event, &profile->events) {
		if (event->user_only && event->samples)
			strbuf_add_item(&names, ", ", event->name);
	}
	if (names.len)
		notes_add(&profile->notes, "the kernel is left out: %s sampled user space only",
			  names.at);
}

static void note_if_empty(struct profile *profile)
{
	vector_for_each(const struct profile_event, event, &profile->events) {
		if (event->samples || event->lost)
			return;
	}
	note_hint(notes_add(&profile->notes, "the recording has no samples"),
		  "run the workload for longer, or sample more often: pmt record -F 10k COMMAND");
}

struct profile *profile_load(const char *path, unsigned details, struct error *err)
{
	OWNED(data_reader) *reader = data_reader_open(path, err);
	if (!reader)
		return NULL;

	const struct recording *recording = data_reader_recording(reader);
	OWNED(profile) *profile = profile_new();
	OWNED(profile_builder) *builder = profile_builder_new(profile, &recording->codec, details);

	if (!read_records(reader, builder, profile->modules, err))
		return NULL;
	notes_append(&profile->notes, data_reader_notes(reader));
	profile_builder_finish(builder);
	notes_append(&profile->notes, &recording->notes);
	if (!recording->notes.len)
		note_if_user_only(profile);
	note_if_empty(profile);
	return take(&profile);
}
