/* Writes a perf.data file or pipe, so that it is valid after every flush. */
#include "data/writer.h"

#include <signal.h>
#include <sys/resource.h>

#include "base/file.h"
#include "data/attr.h"
#include "data/feature.h"
#include "data/output_file.h"
#include "data/pipe.h"
#include "data/pmt_sections.h"

#define BUFFER_SIZE ((size_t)256 * 1024)

struct data_writer {
	struct output_file output;
	struct perf_file_header header; /* as the file has it, but in the host's byte order */
	bool swap, is_stream;
	struct compressor compressor;
	struct strbuf uncompressed; /* records that are yet to be compressed into the buffer */
	struct strbuf buffer;
	bool round_has_records;
	uint64_t size, size_limit;
	uint64_t file_size; /* with what follows the records */
	struct perf_file_section formats; /* of the tracepoints, within the preamble */
	int failure; /* the errno of the first write that failed, after which none is tried */
};

static struct packer packer_for(const struct data_writer *writer, struct strbuf *out)
{
	return (struct packer){ out, writer->swap };
}

/* Returns how much was written. It stops at the size limit, where the kernel would send SIGXFSZ. */
static size_t write_at(struct data_writer *writer, const char *bytes, size_t size, uint64_t offset)
{
	size_t done = 0;

	while (done < size) {
		if (offset + done >= writer->size_limit) {
			writer->failure = EFBIG;
			break;
		}

		ssize_t step = pwrite(writer->output.fd, bytes + done, size - done,
				      (off_t)(offset + done));

		if (step > 0) {
			done += step;
		} else if (!step || errno != EINTR) {
			writer->failure = step ? errno : ENOSPC;
			break;
		}
	}
	output_file_back_up(&writer->output, bytes, done, offset);
	writer->file_size = MAX(writer->file_size, offset + done);
	return done;
}

static bool check(const struct data_writer *writer, struct error *err)
{
	if (!writer->failure)
		return true;
	error_set(err, writer->failure, "cannot write '%s'",
		  writer->is_stream ? "-" : writer->output.place.path);
	if (writer->failure == EFBIG && writer->size_limit != UINT64_MAX)
		error_hint(err, "raise the limit on file size (ulimit -f), or sample less often");
	else if (writer->failure == ENOSPC || writer->failure == EDQUOT)
		error_hint(err, "make room, or choose another file with -o");
	else if (writer->failure == EPIPE)
		error_hint(err, "the program that was reading it has ended");
	return false;
}

static void pack_header(struct packer p, const struct perf_file_header *header)
{
	struct cursor words = cursor_over(header, sizeof(*header), false);

	while (words.left)
		pack_u64(p, cursor_u64(&words));
}

static void write_header(struct data_writer *writer)
{
	SCOPED(strbuf) bytes = { 0 };

	pack_header(packer_for(writer, &bytes), &writer->header);
	write_at(writer, bytes.at, bytes.len, 0);
}

/* Removes the partial record that a failed write left. Readers stop before it in any case. */
static void discard_tail(struct data_writer *writer)
{
	writer->file_size = writer->size;
	while (ftruncate(writer->output.fd, (off_t)writer->size) != 0 && errno == EINTR)
		;
}

/*
 * perf reads no tracepoint without the feature that holds the formats. So until the recording is
 * finished, its records are followed by a table of that one section, which is in the preamble.
 */
static void add_interim_features(struct data_writer *writer)
{
	SCOPED(strbuf) table = { 0 };

	if (!writer->formats.size)
		return;
	pack_u64(packer_for(writer, &table), writer->formats.offset);
	pack_u64(packer_for(writer, &table), writer->formats.size);
	if (write_at(writer, table.at, table.len, writer->size) == table.len)
		writer->header.features[0] = 1 << HEADER_TRACING_DATA;
}

/* Call before the table of add_interim_features() is overwritten. */
static void drop_interim_features(struct data_writer *writer)
{
	if (!writer->header.features[0])
		return;
	writer->header.features[0] = 0;
	write_header(writer);
}

/* Returns false if someone else has truncated the file, and records are lost. */
static bool repair(struct data_writer *writer, struct error *err)
{
	return output_file_repair(&writer->output, writer->file_size) ||
	       output_file_finish(&writer->output, err);
}

struct data_writer *data_writer_new(const char *path, struct error *err)
{
	OWNED(data_writer) *writer = xcalloc(1, sizeof(*writer));
	struct rlimit limit;

	if (!output_file_open(&writer->output, path, err))
		return NULL;
	writer->size_limit = UINT64_MAX;
	if (!writer->output.is_device && getrlimit(RLIMIT_FSIZE, &limit) == 0 &&
	    limit.rlim_cur != RLIM_INFINITY)
		writer->size_limit = limit.rlim_cur;
	/* A full disk shows now, before the workload has run for nothing. */
	write_header(writer);
	return check(writer, err) ? take(&writer) : NULL;
}

struct data_writer *data_writer_new_stream(int fd)
{
	struct data_writer *writer = xcalloc(1, sizeof(*writer));

	output_file_open_stream(&writer->output, fd);
	writer->is_stream = true;
	writer->size_limit = UINT64_MAX;
	return writer;
}

void data_writer_announce(struct data_writer *writer)
{
	struct error ignored;

	/* No reader waits on a file, and it should stay empty if the recorder cannot start. */
	if (lseek(writer->output.fd, 0, SEEK_CUR) >= 0)
		return;

	sighandler_t earlier = signal(SIGPIPE, SIG_IGN);

	pipe_write_header(packer_for(writer, &writer->buffer));
	data_writer_flush(writer, &ignored);
	signal(SIGPIPE, earlier);
}

void data_writer_compress(struct data_writer *writer, int level)
{
	writer->compressor.level = level;
}

void data_writer_free(struct data_writer *writer)
{
	if (!writer)
		return;
	output_file_release(&writer->output);
	compressor_release(&writer->compressor);
	strbuf_release(&writer->uncompressed);
	strbuf_release(&writer->buffer);
	free(writer);
}

/* Appends the ids of all events and then their attrs, and returns where the attrs are. */
static struct perf_file_section pack_events(struct packer p, const struct evlist *evlist)
{
	uint64_t ids_offset = p.out->len;

	vector_for_each(const struct evsel, event, &evlist->events) {
		for (size_t i = 0; i < event->ids.len; i++)
			pack_u64(p, event->ids.at[i]);
	}

	uint64_t attrs_offset = p.out->len;

	vector_for_each(const struct evsel, event, &evlist->events) {
		attr_write(p, &event->attr);
		pack_u64(p, ids_offset);
		pack_u64(p, event->ids.len * sizeof(uint64_t));
		ids_offset += event->ids.len * sizeof(uint64_t);
	}
	return (struct perf_file_section){ attrs_offset, p.out->len - attrs_offset };
}

static bool begin_stream(struct data_writer *writer, const struct recording *recording,
			 struct error *err)
{
	if (!writer->size)
		pipe_write_header(packer_for(writer, &writer->buffer));
	if (pipe_write_description(recording, writer->compressor.level ? &writer->compressor : NULL,
				   packer_for(writer, &writer->buffer)))
		return data_writer_flush(writer, err);
	error_set(err, 0, "a stream cannot describe an event on so many threads and CPUs");
	return error_hint(err, "record to a file");
}

static struct perf_file_section find_formats(const struct recording *recording,
					     const struct strbuf *opening)
{
	const struct strbuf *formats = &recording->tracing_data;
	const char *found = memmem(opening->at, opening->len, strbuf_text(formats), formats->len);

	return (struct perf_file_section){ found ? found - opening->at : 0,
					   found ? formats->len : 0 };
}

bool data_writer_begin(struct data_writer *writer, const struct recording *recording,
		       struct error *err)
{
	SCOPED(strbuf) bytes = { 0 };
	struct packer p = { &bytes, recording->evlist.swap };
	struct perf_file_header *header = &writer->header;

	writer->swap = p.swap;
	if (writer->is_stream)
		return begin_stream(writer, recording, err);
	pack_zeros(p, sizeof(*header));
	header->magic = FILE_MAGIC;
	header->size = sizeof(*header);
	header->attr_entry_size = WRITTEN_ATTR_SIZE + sizeof(struct perf_file_section);
	header->attrs = pack_events(p, &recording->evlist);
	pmt_preamble_write(recording, p);
	writer->formats = find_formats(recording, &bytes);
	writer->size = header->data.offset = bytes.len;
	/* perf needs this to decompress, and the feature sections are written only at the end. */
	if (writer->compressor.level)
		pipe_write_compression(&writer->compressor, packer_for(writer, &writer->buffer));
	write_at(writer, bytes.at, bytes.len, 0);
	write_header(writer);
	return data_writer_flush(writer, err) && output_file_install(&writer->output, err);
}

/* How many of the first `size` bytes of the buffer are whole records. */
static size_t whole_records(const struct data_writer *writer, size_t size)
{
	struct cursor c = cursor_over(writer->buffer.at, size, writer->swap);
	size_t whole = 0;

	while (!c.failed) {
		whole = size - c.left;
		cursor_bytes(&c, offsetof(struct perf_event_header, size));
		cursor_bytes(&c, (uint64_t)cursor_u16(&c) - RECORD_HEADER_SIZE);
	}
	return whole;
}

static void compress_waiting(struct data_writer *writer)
{
	struct strbuf *waiting = &writer->uncompressed;

	if (waiting->len && !writer->failure &&
	    !compressor_pack(&writer->compressor, waiting->at, waiting->len,
			     packer_for(writer, &writer->buffer)))
		writer->failure = ENOMEM;
	waiting->len = 0;
}

static bool flush_stream(struct data_writer *writer, struct error *err)
{
	if (!fd_write_all(writer->output.fd, writer->buffer.at, writer->buffer.len))
		writer->failure = errno;
	writer->size += writer->buffer.len;
	writer->buffer.len = 0;
	return check(writer, err);
}

bool data_writer_flush(struct data_writer *writer, struct error *err)
{
	compress_waiting(writer);
	if (writer->failure || !writer->buffer.len)
		return check(writer, err);
	if (writer->is_stream)
		return flush_stream(writer, err);
	if (!repair(writer, err))
		return false;
	drop_interim_features(writer);

	size_t written = write_at(writer, writer->buffer.at, writer->buffer.len, writer->size);
	size_t table_size = writer->formats.size ? sizeof(struct perf_file_section) : 0;

	if (writer->failure) {
		writer->size += whole_records(writer, written - MIN(written, table_size));
		discard_tail(writer);
	} else {
		writer->size += written;
	}
	writer->buffer.len = 0;
	writer->header.data.size = writer->size - writer->header.data.offset;
	add_interim_features(writer);
	write_header(writer);
	return check(writer, err);
}

bool data_writer_add(struct data_writer *writer, const void *records, size_t size,
		     struct error *err)
{
	if (writer->failure)
		return check(writer, err);
	strbuf_add(writer->compressor.level ? &writer->uncompressed : &writer->buffer, records,
		   size);
	writer->round_has_records |= size > 0;
	return writer->buffer.len + writer->uncompressed.len < BUFFER_SIZE ||
	       data_writer_flush(writer, err);
}

bool data_writer_add_jit(struct data_writer *writer, const struct recording *recording,
			 const struct embedded_jits *jit, struct error *err)
{
	SCOPED(strbuf) records = { 0 };

	pipe_write_jit(recording, jit, packer_for(writer, &records));
	return data_writer_add(writer, records.at, records.len, err);
}

static void pack_end_of_round(struct data_writer *writer)
{
	struct packer p = packer_for(writer, &writer->buffer);

	compress_waiting(writer);
	pack_u32(p, PERF_RECORD_FINISHED_ROUND);
	pack_u16(p, 0);
	pack_u16(p, RECORD_HEADER_SIZE);
	writer->round_has_records = false;
}

bool data_writer_end_round(struct data_writer *writer, struct error *err)
{
	if (writer->round_has_records)
		pack_end_of_round(writer);
	return check(writer, err);
}

/* Appends the table of sections and the sections, for the end of the file, and sets their bits. */
static void pack_features(struct data_writer *writer, const struct recording *recording,
			  struct strbuf *out)
{
	SCOPED(strbuf) bodies = { 0 };
	struct perf_file_section sections[HEADER_FEAT_BITS];
	size_t count = 0;

	for (unsigned number = 0; number < HEADER_FEAT_BITS; number++) {
		size_t start = bodies.len;

		if (number == HEADER_COMPRESSED && writer->compressor.level)
			compressor_describe(&writer->compressor, packer_for(writer, &bodies));
		feature_write(recording, number, packer_for(writer, &bodies));
		if (bodies.len == start)
			continue;
		sections[count++] = (struct perf_file_section){ start, bodies.len - start };
		writer->header.features[number / 64] |= UINT64_C(1) << number % 64;
	}
	for (size_t i = 0; i < count; i++) {
		pack_u64(packer_for(writer, out),
			 writer->size + count * sizeof(sections[0]) + sections[i].offset);
		pack_u64(packer_for(writer, out), sections[i].size);
	}
	strbuf_add(out, bodies.at, bodies.len);
}

/* A network file system reports a failed write only here. */
static bool close_output(struct data_writer *writer, struct error *err)
{
	if (close(take_fd(&writer->output.fd)) != 0 && !writer->failure)
		writer->failure = errno;
	return check(writer, err);
}

bool data_writer_finish(struct data_writer *writer, const struct recording *recording,
			struct error *err)
{
	SCOPED(strbuf) features = { 0 };

	compress_waiting(writer);
	if (writer->is_stream) {
		pipe_write_trailer(recording, packer_for(writer, &writer->buffer));
		return data_writer_flush(writer, err) && close_output(writer, err) &&
		       output_file_finish_stream(&writer->output, err);
	}
	/* A size of zero would tell every reader that the recorder was killed. */
	if (!writer->header.data.size && !writer->buffer.len)
		pack_end_of_round(writer);
	if (!data_writer_flush(writer, err) || !repair(writer, err))
		return false;
	drop_interim_features(writer);
	pack_features(writer, recording, &features);
	pmt_trailer_write(recording, packer_for(writer, &features));
	if (write_at(writer, features.at, features.len, writer->size) < features.len) {
		discard_tail(writer);
		memset(writer->header.features, 0, sizeof(writer->header.features));
		add_interim_features(writer);
		write_header(writer);
		return check(writer, err);
	}
	writer->size += features.len;
	write_header(writer);
	return check(writer, err) && repair(writer, err) &&
	       output_file_finish(&writer->output, err) && close_output(writer, err);
}

const char *data_writer_moved_path(const struct data_writer *writer)
{
	return writer->output.moved_path;
}

const struct notes *data_writer_notes(const struct data_writer *writer)
{
	return &writer->output.notes;
}

uint64_t data_writer_size(const struct data_writer *writer)
{
	return writer->size + (writer->failure ? 0 : writer->buffer.len);
}
