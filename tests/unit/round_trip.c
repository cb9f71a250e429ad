/* What holds for any recording, in each of its forms: tried on made-up ones with fixed seeds. */
#include <inttypes.h>

#include "base/file.h"
#include "base/str.h"
#include "data/reader.h"
#include "random_recording.h"
#include "scratch.h"

#define ROUND_TRIP_SEEDS 200

static struct error err;

static const char *shown(const char *text)
{
	return text ? text : "(none)";
}

static void add_bytes(struct strbuf *out, const void *bytes, size_t size)
{
	strbuf_printf(out, " %zu:%llx\n", size, (unsigned long long)hash_bytes(bytes, size));
}

static void add_names(struct strbuf *out, const struct embedded_dso *embedded)
{
	const struct dso_id *identity = &embedded->identity;

	strbuf_printf(out, "%s %s %s", embedded->path, shown(embedded->problem),
		      shown(embedded->hint));
	add_bytes(out, identity->build_id.bytes, identity->build_id.size);
	add_bytes(out, (uint64_t[]){ identity->device, identity->inode, identity->modified_ns },
		  3 * sizeof(uint64_t));
	for (size_t i = 0; i < embedded->symbol_count; i++) {
		const struct embedded_symbol *symbol = &embedded->symbols[i];

		strbuf_printf(out, "%" PRIx64 " %" PRIx64 " %s\n", symbol->file_offset,
			      symbol->size, symbol->name);
	}
	for (size_t i = 0; i < embedded->frame_count; i++) {
		const struct embedded_frame *frame = &embedded->frames[i];

		strbuf_printf(out, "%" PRIx64 " %s %s:%u\n", frame->file_offset,
			      shown(frame->function), shown(frame->path), frame->line);
	}
}

static void add_jit(struct strbuf *out, const struct embedded_jit *embedded)
{
	strbuf_printf(out, "%u %" PRIu64 " %u %s %s", embedded->pid, embedded->started_ns,
		      embedded->revision, shown(embedded->problem), shown(embedded->hint));
	add_bytes(out, &embedded->origin, sizeof(embedded->origin));
	for (size_t i = 0; i < embedded->line_count; i++) {
		const struct jit_line *line = &embedded->lines[i];

		strbuf_printf(out, "%u %s", line->number, line->name);
		add_bytes(out, (uint64_t[]){ line->start, line->size, line->since_ns, line->by_ns },
			  4 * sizeof(uint64_t));
	}
}

static void add_notes(struct strbuf *out, const struct notes *notes)
{
	vector_for_each(const struct note, note, notes)
		strbuf_printf(out, "%s: %s\n", note->text, shown(note->hint));
}

/* All of it as text. A stream has no table of build ids, which its mappings carry anyway. */
static char *describe(const struct recording *recording, unsigned form)
{
	const struct cpu_identity *cpu = &recording->cpu;
	struct strbuf out = { 0 };

	vector_for_each(const struct evsel, event, &recording->evlist.events) {
		strbuf_printf(&out, "%s %s %s %d", shown(event->name), shown(event->requested),
			      shown(event->substitution_reason), event->origin);
		add_bytes(&out, &event->attr, sizeof(event->attr));
		add_bytes(&out, event->ids.at, event->ids.len * sizeof(uint64_t));
	}
	strbuf_printf(&out, "%s %s %s %s %s\n", shown(recording->hostname),
		      shown(recording->kernel_release), shown(recording->arch_name),
		      shown(recording->cpu_description), shown(recording->writer_version));
	strbuf_printf(&out, "%d %s %u %u %u %u/%u\n", cpu->arch, cpu->vendor, cpu->family,
		      cpu->model, cpu->stepping, recording->cpus_online, recording->cpus_available);
	for (size_t i = 0; i < recording->command_line.len; i++)
		strbuf_printf(&out, "'%s'", recording->command_line.at[i]);
	add_bytes(&out, recording->tracing_data.at, recording->tracing_data.len);
	for (size_t i = 0; !(form & FORM_STREAM) && i < recording->binaries.len; i++) {
		const struct recorded_binary *binary = &recording->binaries.at[i];

		strbuf_printf(&out, "%s %d", binary->path, binary->in_kernel);
		add_bytes(&out, binary->build_id.bytes, binary->build_id.size);
	}
	vector_for_each(const struct embedded_dso, embedded, &recording->embedded)
		add_names(&out, embedded);
	vector_for_each(const struct embedded_jit, embedded, &recording->jit)
		add_jit(&out, embedded);
	add_notes(&out, &recording->notes);
	add_notes(&out, &recording->closing_notes);
	return strbuf_take(&out);
}

/* Returns how many came. Each is one that was written, and later than the one before. */
static size_t read_records(struct data_reader *reader, const struct invention *made)
{
	enum record_source_result result;
	struct record record;
	size_t count = 0, next = 0;

	while ((result = record_source_next(data_reader_source(reader), &record, &err)) ==
	       SOURCE_RECORD) {
		size_t index = record.time_ns / INVENTED_INTERVAL_NS - 1;

		assert_in_range(index, next, made->records.len - 1);

		const struct invented_record *written = &made->records.at[index];

		assert_int_equal(record.type, written->type);
		assert_int_equal(record.event, written->event);
		assert_int_equal(record.size, written->size);
		assert_memory_equal(record.bytes, made->bytes.at + written->offset, record.size);
		next = index + 1;
		count++;
	}
	assert_int_equal(result, SOURCE_END);
	return count;
}

static void assert_same_description(const struct data_reader *reader, const struct invention *made,
				    unsigned form)
{
	OWNED_MEMORY char *written = describe(&made->recording, form);
	OWNED_MEMORY char *read = describe(data_reader_recording(reader), form);

	assert_string_equal(read, written);
}

TEST(what_is_written_is_read)
{
	for (unsigned seed = 0; seed < ROUND_TRIP_SEEDS; seed++) {
		/* Some are long enough for several buffers and compressed blocks. */
		size_t count = seed < FORM_COUNT ? 5000 : seed / FORM_COUNT - 1;
		SCOPED(invention) made = { 0 };

		assert_true(invent_file(&made, seed, count, seed % FORM_COUNT, PATH, &err));

		OWNED(data_reader) *reader = data_reader_open(PATH, &err);

		assert_non_null(reader);
		assert_int_equal(read_records(reader, &made), count);
		assert_int_equal(data_reader_notes(reader)->len, 0);
		assert_same_description(reader, &made, seed % FORM_COUNT);
	}
}

static struct data_reader *open_through_pipe(const char *bytes, size_t size)
{
	int ends[2];

	assert_int_equal(pipe2(ends, O_NONBLOCK), 0);
	assert_int_equal(write(ends[1], bytes, size), size);
	close(ends[1]);

	OWNED_FD int fd = ends[0];
	OWNED_MEMORY char *path = xasprintf("/proc/self/fd/%d", fd);

	return data_reader_open(path, &err);
}

static bool says_partial(const char *text)
{
	return strstr(text, "is truncated") || strstr(text, "is unfinished");
}

/* Returns how many records are left. */
static size_t check_cut(struct data_reader *reader, const struct invention *made, unsigned form,
			size_t size)
{
	if (!reader) {
		assert_true(size < sizeof(uint64_t) ?
				    strstr(err.message, "not a recording") != NULL :
				    says_partial(err.message));
		assert_true(err.hints[0]);
		return 0;
	}

	size_t count = read_records(reader, made);
	const struct notes *notes = data_reader_notes(reader);

	if (notes->len) {
		assert_true(says_partial(notes->at[0].text));
		if (strstr(notes->at[0].text, "every sample is there"))
			assert_int_equal(count, made->records.len);
	} else {
		assert_int_equal(count, made->records.len);
		assert_same_description(reader, made, form);
	}
	return count;
}

/* A stream alternates between a pipe and a file, which are read by different code. */
TEST(a_cut_at_any_offset_loses_nothing_silently)
{
	for (unsigned form = 0; form < FORM_COUNT; form++) {
		SCOPED(invention) made = { 0 };
		SCOPED(strbuf) bytes = { 0 };

		assert_true(invent_file(&made, form, 20, form, PATH, &err));
		assert_true(file_read(PATH, &bytes));
		for (size_t size = bytes.len, last = made.records.len; size--;) {
			bool piped = form & FORM_STREAM && size / sizeof(uint64_t) % 2;

			assert_int_equal(truncate(PATH, (off_t)size), 0);

			OWNED(data_reader) *reader = piped ? open_through_pipe(bytes.at, size) :
							     data_reader_open(PATH, &err);
			size_t count = check_cut(reader, &made, form, size);

			assert_in_range(count, 0, last);
			last = count;
		}
	}
}

RUN_TESTS(SCRATCH_TEST(what_is_written_is_read),
	  SCRATCH_TEST(a_cut_at_any_offset_loses_nothing_silently))
