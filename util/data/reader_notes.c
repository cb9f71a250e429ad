/* Tells the user what a recording lacks, and what of it pmt has skipped. */
#include <inttypes.h>

#include "base/str.h"
#include "data/reader_private.h"

static uint64_t input_size(const struct input *input)
{
	return input->map ? input->map_size : input->offset + input->left;
}

static bool lacks_records(const struct data_reader *reader)
{
	const struct read_status *status = &reader->status;

	return status->records_end ? status->records_end > input_size(&reader->input) :
				     status->is_pipe && reader->last_result == READ_TRUNCATED;
}

/* Returns whether the input is truncated. */
static bool note_truncation(struct data_reader *reader)
{
	bool in_records = lacks_records(reader);

	if (in_records || reader->status.truncated)
		notes_add(&reader->notes, NOTE_WRONG, "truncated file",
			  "%s is truncated{ at offset %" PRIu64 "}: %s", reader->input.name,
			  input_size(&reader->input),
			  in_records ?
				  "later samples are missing" :
				  "every sample is there, but names, build ids and the recorder's "
				  "last notes may be missing");
	return in_records || reader->status.truncated;
}

/* pmt ends a stream with its second block, and no recorder ends one before its first record. */
static bool is_unfinished(const struct data_reader *reader)
{
	if (!reader->status.is_pipe)
		return reader->status.unfinished;
	if (reader->blocks.count)
		return reader->blocks.count == 1;
	return recording_is_by_pmt(&reader->recording) || !reader->order.next_serial;
}

static void note_ending(struct data_reader *reader)
{
	const struct input *input = &reader->input;

	if (!note_truncation(reader) && is_unfinished(reader))
		notes_add(&reader->notes, NOTE_WRONG, "unfinished file",
			  "%s is unfinished: its recorder was killed, failed or {is still "
			  "running|still runs}{, and its records end at offset %" PRIu64 "}",
			  input->name, reader->record_offset);

	bool cut_explained = lacks_records(reader) || !reader->status.records_end;

	if (reader->last_result == READ_DAMAGED ||
	    (reader->last_result == READ_TRUNCATED && !cut_explained))
		notes_add(&reader->notes, NOTE_WRONG, "damaged file",
			  "%s is damaged{ at offset %" PRIu64 "}: any later samples are missing",
			  input->name, reader->record_offset);
}

static void note_blocks(struct data_reader *reader)
{
	const struct read_status *status = &reader->status;

	if (status->has_damaged_block || status->has_newer_block)
		notes_add(&reader->notes, NOTE_WRONG, "unread notes",
			  "the recorder's notes are %s{, so a substituted event may be unmarked "
			  "and saved names missing|: caveats may be missing}",
			  status->has_newer_block ? "from a newer pmt" : "damaged");
}

static void note_skipped(struct data_reader *reader)
{
	const struct read_status *status = &reader->status;
	uint64_t damaged = reader->damaged_records + reader->order.malformed;
	struct notes *notes = &reader->notes;

	if (damaged)
		notes_add(notes, NOTE_WRONG, "damaged records",
			  "skipped %" PRIu64 " damaged record%s", damaged, plural(damaged));
	if (reader->unknown_records)
		notes_add(notes, NOTE_PARTIAL, "unknown records",
			  "skipped %" PRIu64 " record%s of an unknown type, such as %" PRIu32,
			  reader->unknown_records, plural(reader->unknown_records),
			  reader->first_unknown_type);
	if (status->damaged_features)
		notes_add(notes, NOTE_PARTIAL, "damaged features",
			  "skipped %" PRIu64 " damaged feature section%s", status->damaged_features,
			  plural(status->damaged_features));
	if (status->unknown_features)
		notes_add(notes, NOTE_DETAIL, "unknown features",
			  "skipped %" PRIu64 " unknown feature section%s", status->unknown_features,
			  plural(status->unknown_features));
	if (reader->trace_bytes)
		notes_add(notes, NOTE_PARTIAL, "hardware trace",
			  "skipped %" PRIu64 " bytes of hardware trace, which pmt does not decode",
			  reader->trace_bytes);
}

static void note_unsupported(struct data_reader *reader)
{
	const struct evlist *evlist = &reader->recording.evlist;

	if (reader->status.holds_counts)
		note_hint(notes_add(&reader->notes, NOTE_WRONG, "no samples",
				    "%s holds counts, not samples", reader->input.name),
			  "read it with 'perf stat report'");
	if (reader->status.is_part_of_folder)
		note_hint(notes_add(&reader->notes, NOTE_WRONG, "no samples",
				    "pmt does not read the files beside %s, which hold its samples",
				    reader->input.name),
			  "record without --threads");
	if (evlist->events.len > 1 && !evlist->events.at[0].id_offset.in_sample)
		notes_add(&reader->notes, NOTE_WRONG, "unknown events",
			  "the samples name no event, so all count as the first one's");
}

void data_reader_add_header_notes(struct data_reader *reader)
{
	note_blocks(reader);
	note_truncation(reader);
}

void data_reader_add_notes(struct data_reader *reader)
{
	note_blocks(reader);
	note_ending(reader);
	note_skipped(reader);
	note_unsupported(reader);
}
