#include <fcntl.h>
#include <stdio.h>
#include <sys/resource.h>

#include "base/file.h"
#include "data/attr.h"
#include "data/output_file.h"
#include "data/reader.h"
#include "data/writer.h"
#include "scratch.h"

#define SAMPLE_SIZE 24

static struct error err;

static void describe(struct recording *recording)
{
	struct perf_event_attr attr = { .sample_period = 10, .sample_id_all = 1, .precise_ip = 1 };

	attr.sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TIME;
	evlist_add(&recording->evlist, &attr, "cpu-clock");
	evlist_add_id(&recording->evlist, 0, 42);
	recording->evlist.events.at[0].requested = "cycles";
	recording->arch_name = "s390x";
	vector_push(&recording->binaries, (struct recorded_binary){ "/bin/app", { "id", 2 } });
	note_hint(notes_add(&recording->notes, NOTE_INFO, "test", "user only"), "be root");
}

/* Returns false if a write failed. */
static bool write_recording(const char *path, unsigned samples, bool swap, bool finish)
{
	SCOPED(recording) recording = { .evlist.swap = swap };
	SCOPED(strbuf) bytes = { 0 };
	OWNED(data_writer) *writer = data_writer_new(path, &err);

	describe(&recording);
	for (unsigned i = 0; i < samples; i++)
		evlist_encode_record(&recording.evlist,
				     &(struct record){ PERF_RECORD_SAMPLE, .time_ns = samples - i },
				     &bytes);
	return writer && data_writer_begin(writer, &recording, &err) &&
	       data_writer_add(writer, bytes.at, bytes.len, &err) &&
	       (finish ? data_writer_finish(writer, &recording, &err) :
			 data_writer_flush(writer, &err));
}

static unsigned count_samples(struct data_reader *reader)
{
	struct record record;
	unsigned count = 0;

	assert_non_null(reader);
	while (record_source_next(data_reader_source(reader), &record, &err) == SOURCE_RECORD)
		count += record.type == PERF_RECORD_SAMPLE;
	return count;
}

/* `note` is a word of the first note, or NULL if there must be none. */
static unsigned count_with_note(const char *path, const char *note)
{
	OWNED(data_reader) *reader = data_reader_open(path, &err);
	unsigned count = count_samples(reader);
	const struct notes *notes = data_reader_notes(reader);

	assert_int_equal(notes->len, note != NULL);
	if (note)
		assert_non_null(strstr(notes->at[0].text, note));
	return count;
}

TEST(either_byte_order_reads_back_finished_or_not)
{
	for (unsigned i = 0; i < 4; i++) {
		bool finish = i >> 1;

		assert_true(write_recording(PATH, 5, i & 1, finish));
		assert_int_equal(count_with_note(PATH, finish ? NULL : "unfinished"), 5);

		OWNED(data_reader) *reader = data_reader_open(PATH, &err);
		const struct recording *recording = data_reader_recording(reader);
		const struct evsel *event = recording->evlist.events.at;

		assert_string_equal(event->name, "cpu-clock");
		assert_string_equal(event->requested, "cycles");
		assert_int_equal(event->attr.precise_ip, 1);
		assert_int_equal(event->ids.at[0], 42);
		assert_string_equal(recording->arch_name, "s390x");
		assert_string_equal(recording->notes.at[0].hint, "be root");
		assert_int_equal(recording->binaries.len, finish);
	}
}

TEST(big_endian_bit_fields_start_at_the_top)
{
	/* sample_period 1; disabled, precise_ip 2 and sample_id_all. */
	uint8_t bytes[PERF_ATTR_SIZE_VER0] = { [23] = 1, [40] = 0x80, 0x01, 0x20 };
	struct perf_event_attr attr;

	attr_read(cursor_over(bytes, sizeof(bytes), __BYTE_ORDER == __LITTLE_ENDIAN), &attr);
	assert_int_equal(attr.sample_period, 1);
	assert_true(attr.disabled && attr.sample_id_all && !attr.inherit);
	assert_int_equal(attr.precise_ip, 2);
}

TEST(no_damaged_byte_invents_samples)
{
	SCOPED(strbuf) bytes = { 0 };

	assert_true(write_recording(PATH, 5, false, true) && file_read(PATH, &bytes));

	OWNED_FD int fd = open(PATH, O_WRONLY);

	for (size_t i = 0; i < bytes.len; i++) {
		assert_int_equal(pwrite(fd, "\xff", 1, i), 1);

		OWNED(data_reader) *reader = data_reader_open(PATH, &err);

		assert_true(reader ? count_samples(reader) <= 5 : error_is_set(&err));
		assert_int_equal(pwrite(fd, bytes.at + i, 1, i), 1);
	}
}

TEST(the_earlier_recording_moves_only_at_the_beginning)
{
	struct stat status;

	assert_true(write_recording(PATH, 3, false, true));
	data_writer_free(data_writer_new(PATH, &err));
	assert_int_equal(count_with_note(PATH, NULL), 3);
	assert_true(write_recording(PATH, 0, false, true));
	assert_int_equal(count_with_note(PATH, NULL), 0);
	assert_int_equal(count_with_note(PATH ".old", NULL), 3);
	assert_int_equal(stat(PATH, &status), 0);
	assert_int_equal(status.st_mode & 077, 0);
}

TEST(odd_destinations)
{
	assert_true(write_recording("/dev/null", 3, false, true));
	assert_null(data_writer_new(".", &err));
	assert_int_equal(err.cause, EISDIR);
	assert_null(data_writer_new("missing/" PATH, &err));
	assert_int_equal(err.cause, ENOENT);
}

TEST(only_own_links_are_followed)
{
	assert_int_equal(symlink(PATH, "link"), 0);
	assert_true(write_recording("link", 3, false, true));

	bool planted = geteuid() == 0 && lchown("link", 65534, 65534) == 0;

	assert_int_equal(write_recording("link", 3, false, true), !planted);
	assert_int_equal(unlink("link"), 0);
	assert_int_equal(count_with_note(PATH, NULL), 3);
}

TEST(a_failed_write_leaves_a_valid_file)
{
	struct rlimit before, limit;

	assert_int_equal(getrlimit(RLIMIT_FSIZE, &before), 0);
	limit = (struct rlimit){ 4001, before.rlim_max };
	assert_int_equal(setrlimit(RLIMIT_FSIZE, &limit), 0);

	bool written = write_recording(PATH, 1000, false, true);

	assert_int_equal(setrlimit(RLIMIT_FSIZE, &before), 0);
	assert_false(written);
	assert_int_equal(err.cause, EFBIG);
	assert_in_range(count_with_note(PATH, "unfinished"), 3000 / SAMPLE_SIZE,
			4000 / SAMPLE_SIZE);
}

TEST(truncation_past_the_backup_fails_and_saves_the_start)
{
	SCOPED(recording) recording = { 0 };
	SCOPED(strbuf) bytes = { 0 };
	OWNED(data_writer) *writer = data_writer_new(PATH, &err);
	OWNED_MEMORY char *saved = xasprintf(PATH ".%d", getpid());

	describe(&recording);
	for (unsigned i = 0; i < 1000; i++)
		evlist_encode_record(&recording.evlist, &(struct record){ PERF_RECORD_SAMPLE },
				     &bytes);
	assert_true(data_writer_begin(writer, &recording, &err));
	while (data_writer_size(writer) < BACKUP_SIZE * 9 / 8)
		assert_true(data_writer_add(writer, bytes.at, bytes.len, &err));
	assert_int_equal(truncate(PATH, 0), 0);
	assert_false(data_writer_finish(writer, &recording, &err));
	assert_non_null(strstr(err.hints, saved));
	assert_in_range(count_with_note(saved, "unfinished"), BACKUP_SIZE / SAMPLE_SIZE * 7 / 8,
			BACKUP_SIZE / SAMPLE_SIZE);
	unlink(saved);
}

RUN_TESTS(SCRATCH_TEST(either_byte_order_reads_back_finished_or_not),
	  cmocka_unit_test(big_endian_bit_fields_start_at_the_top),
	  SCRATCH_TEST(no_damaged_byte_invents_samples),
	  SCRATCH_TEST(the_earlier_recording_moves_only_at_the_beginning),
	  SCRATCH_TEST(odd_destinations), SCRATCH_TEST(only_own_links_are_followed),
	  SCRATCH_TEST(a_failed_write_leaves_a_valid_file),
	  SCRATCH_TEST(truncation_past_the_backup_fails_and_saves_the_start))
