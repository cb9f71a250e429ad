/* Reads and checks a perf.data file's header, attrs and table of features. */
#include "data/header.h"

#include <inttypes.h>

#include "data/attr.h"
#include "data/feature.h"
#include "data/pmt_sections.h"

#define NAME_A_RECORDING "name a file that 'pmt record' or 'perf record' wrote"
#define UNPACK_IT(program) "if it holds one, unpack it: " program " -dc FILE | pmt report -i -"

static const struct other_format {
	const char *magic, *kind, *hint;
} other_formats[] = {
	{ "\177ELF", "an ELF binary", "to profile a program, run 'pmt record PROGRAM' first" },
	{ "\x1f\x8b", "a gzip file", UNPACK_IT("gzip") },
	{ "\x28\xb5\x2f\xfd", "a zstd file", UNPACK_IT("zstd") },
	{ "\3757zXZ", "an xz file", UNPACK_IT("xz") },
	{ "BZh", "a bzip2 file", UNPACK_IT("bzip2") },
	{ "PERFFILE", "in perf's obsolete PERFFILE format", "record it again" },
	{ "ELIFFREP", "in perf's obsolete PERFFILE format", "record it again" },
};

static bool starts_with(const struct input *input, const char *magic)
{
	return input->left >= strlen(magic) && memcmp(input->at, magic, strlen(magic)) == 0;
}

static bool looks_like_text(const struct input *input)
{
	for (size_t i = 0; i < MIN(input->left, 256); i++) {
		if (input->at[i] < ' ' && !(input->at[i] && strchr("\t\n\r\033", input->at[i])))
			return false;
	}
	return true;
}

static bool refuse_other_format(const struct input *input, struct error *err)
{
	const char *kind = "in an unknown format", *hint = NAME_A_RECORDING;

	if (looks_like_text(input))
		kind = input->left ? "text" : "empty";
	for (size_t i = 0; i < ARRAY_SIZE(other_formats); i++) {
		if (starts_with(input, other_formats[i].magic)) {
			kind = other_formats[i].kind;
			hint = other_formats[i].hint;
		}
	}
	error_set(err, 0, "%s is not a recording: it is %s", input->name, kind);
	return error_hint(err, "%s", hint);
}

static bool refuse_truncated(const struct input *input, struct error *err)
{
	error_set(err, 0, "%s is truncated at offset %zu, before its first record", input->name,
		  input->left);
	return error_hint(err, "copy the file again, or record again");
}

static bool refuse_damaged(const struct input *input, const char *flaw, struct error *err)
{
	error_set(err, 0, "%s is damaged: %s", input->name, flaw);
	return error_hint(err, "copy the file again, or record again");
}

static struct perf_file_section read_section(struct cursor *c)
{
	struct perf_file_section section;

	section.offset = cursor_u64(c);
	section.size = cursor_u64(c);
	return section;
}

static struct cursor section_bytes(struct cursor file, struct perf_file_section section)
{
	cursor_bytes(&file, section.offset);
	return cursor_split(&file, section.size);
}

/*
 * The bitmap is an array of longs, so a 32-bit big-endian writer leaves the halves of each word
 * swapped. perf always sets HOSTNAME, which shows whether that happened.
 */
static void read_feature_bits(struct cursor c, uint64_t *features)
{
	for (unsigned i = 0; i < HEADER_FEAT_BITS / 64; i++)
		features[i] = cursor_u64(&c);
	if (features[0] >> HEADER_HOSTNAME & 1 || !(features[0] >> (32 + HEADER_HOSTNAME) & 1))
		return;
	for (unsigned i = 0; i < HEADER_FEAT_BITS / 64; i++)
		features[i] = features[i] << 32 | features[i] >> 32;
}

void header_add_event(struct evlist *evlist, struct read_status *status, struct cursor attr,
		      struct cursor ids)
{
	struct perf_event_attr decoded;

	status->id_count += ids.left / sizeof(uint64_t);
	if (evlist->events.len == MAX_RECORDED_EVENTS || status->id_count > MAX_RECORDED_IDS) {
		status->exceeded = status->id_count > MAX_RECORDED_IDS ? LIMIT_IDS : LIMIT_EVENTS;
		return;
	}
	attr_read(attr, &decoded);

	uint32_t event = evlist_add(evlist, &decoded, NULL);

	while (ids.left >= sizeof(uint64_t))
		evlist_add_id(evlist, event, cursor_u64(&ids));
}

static bool read_events(const struct input *input, const struct perf_file_header *header,
			struct evlist *evlist, struct read_status *status, struct error *err)
{
	struct cursor file = cursor_over(input->map, input->map_size, evlist->swap);
	struct cursor table = section_bytes(file, header->attrs);
	uint64_t entry_size = header->attr_entry_size, room_for_ids = file.left;

	if (table.failed)
		return refuse_truncated(input, err);
	if (entry_size < PERF_ATTR_SIZE_VER0 + sizeof(struct perf_file_section) || !table.left ||
	    table.left % entry_size)
		return refuse_damaged(input, "its table of events has an impossible size", err);
	while (table.left && !status->exceeded) {
		struct cursor attr = cursor_split(&table,
						  entry_size - sizeof(struct perf_file_section));
		struct cursor ids = section_bytes(file, read_section(&table));

		if (ids.failed)
			return refuse_truncated(input, err);
		if (ids.left > room_for_ids)
			return refuse_damaged(input, "the ids of its events overlap", err);
		room_for_ids -= ids.left;
		header_add_event(evlist, status, attr, ids);
	}
	return true;
}

void header_add_feature(struct recording *recording, struct read_status *status, uint64_t number,
			struct cursor body)
{
	status->holds_counts |= number == HEADER_STAT;
	status->is_part_of_folder |= number == HEADER_DIR_FORMAT;
	if (!feature_is_assigned(number))
		status->unknown_features++;
	else if (!feature_read(recording, number, body))
		status->damaged_features++;
}

/* Until it has finished, pmt sets no feature but TRACING_DATA, which perf needs. */
static bool has_final_features(const struct perf_file_header *header)
{
	return header->features[0] & ~(UINT64_C(1) << HEADER_TRACING_DATA);
}

/* Returns the bytes after the last section, where pmt puts its trailer. */
static struct cursor read_features(struct cursor file, const struct perf_file_header *header,
				   struct recording *recording, struct read_status *status)
{
	struct cursor table = file, rest = file;
	uint64_t end = file.left;

	cursor_bytes(&table, status->records_end);
	status->truncated = table.failed;
	for (unsigned number = 0; number < HEADER_FEAT_BITS; number++) {
		if (!(header->features[number / 64] >> number % 64 & 1))
			continue;

		struct perf_file_section section = read_section(&table);
		struct cursor body = section_bytes(file, section);

		if (table.failed || body.failed)
			status->truncated = true;
		else
			header_add_feature(recording, status, number, body);
		end = section.offset + section.size;
	}
	cursor_bytes(&rest, status->truncated ? file.left : end);
	return rest;
}

/* No offset points to the trailer, so only TAG_TRAILER_FOLLOWS shows that one is missing. */
static void read_trailer(struct cursor bytes, struct recording *recording,
			 struct read_status *status)
{
	enum block_result result = pmt_block_read(recording, bytes, status);

	if (result == BLOCK_CUT ||
	    (result == BLOCK_ABSENT && status->awaits_trailer && !status->unfinished))
		status->truncated = true;
}

static bool read_file_header(struct input *input, struct recording *recording,
			     struct read_status *status, struct error *err)
{
	struct cursor file = cursor_over(input->map, input->map_size, recording->evlist.swap);
	struct cursor c = file;
	struct perf_file_header header = { 0 };

	cursor_bytes(&c, PIPE_HEADER_SIZE);
	header.attr_entry_size = cursor_u64(&c);
	header.attrs = read_section(&c);
	header.data = read_section(&c);
	header.event_types = read_section(&c);
	read_feature_bits(cursor_split(&c, sizeof(header.features)), header.features);
	if (c.failed || header.data.offset > file.left)
		return refuse_truncated(input, err);
	if (header.data.offset < sizeof(header) || header.data.size > INT64_MAX)
		return refuse_damaged(input, "its header puts the records in an impossible place",
				      err);
	if (!read_events(input, &header, &recording->evlist, status, err))
		return false;

	uint64_t attrs_end = header.attrs.offset + header.attrs.size;
	struct perf_file_section gap = { attrs_end, header.data.offset - attrs_end };
	enum block_result preamble = pmt_block_read(recording, section_bytes(file, gap), status);
	bool written_by_pmt = preamble != BLOCK_ABSENT;

	status->has_damaged_block |= preamble == BLOCK_CUT;
	/* pmt sets the feature bits last. perf sets them first, and the size last. */
	status->unfinished = !header.data.size || (written_by_pmt && !has_final_features(&header));
	if (status->unfinished)
		memset(header.features, 0, sizeof(header.features));
	if (header.data.size) {
		status->records_end = header.data.offset + header.data.size;
		read_trailer(read_features(file, &header, recording, status), recording, status);
	}
	input_select(input, header.data.offset, header.data.size ? header.data.size : UINT64_MAX);
	return true;
}

bool header_read(struct input *input, struct recording *recording, struct read_status *status,
		 struct error *err)
{
	if (!input_peek(input, PIPE_HEADER_SIZE) && input->failure)
		return error_set(err, input->failure, "cannot read %s", input->name);

	struct cursor c = cursor_over(input->at, input->left, false);
	uint64_t magic = cursor_u64(&c);

	c.swap = recording->evlist.swap = magic == bswap_64(FILE_MAGIC);
	if (magic != FILE_MAGIC && !c.swap)
		return refuse_other_format(input, err);

	uint64_t size = cursor_u64(&c);

	if (c.failed)
		return refuse_truncated(input, err);
	status->is_pipe = size == PIPE_HEADER_SIZE;
	if (status->is_pipe)
		return input_skip(input, size);
	if (size < sizeof(struct perf_file_header))
		return refuse_damaged(input, "its header has an impossible size", err);
	/* The names of the events come after the records, which a pipe would give too late. */
	return (input->map || input_copy_to_file(input, err)) &&
	       read_file_header(input, recording, status, err);
}
