/* The layout of pmt's own blocks in a recording: notes, symbols and source lines. */
#include "data/pmt_sections.h"

#include "base/hashmap.h"
#include "data/feature.h"
#include "data/jit_section.h"

/* The version changes only if an old reader would misread the block. To add, take a new tag. */
#define PMT_BLOCK_VERSION 1u

static const char magic[8] = "PMTSTART";

enum tag { TAG_END, TAG_EVENT, TAG_NOTE, TAG_FEATURE, TAG_NAMES, TAG_TRAILER_FOLLOWS, TAG_JIT };

/* Writes `body` as a section, and empties it. */
static void write_section(struct packer p, enum tag tag, struct packer body)
{
	pack_u32(p, tag);
	pack_u32(p, body.out->len);
	pack_padded(p, body.out->at, body.out->len, roundup(body.out->len, sizeof(uint64_t)));
	body.out->len = 0;
}

static void write_block_header(struct packer p)
{
	strbuf_add(p.out, magic, sizeof(magic));
	pack_u64(p, PMT_BLOCK_VERSION);
}

static void write_notes(struct packer p, const struct notes *notes, struct packer body)
{
	vector_for_each(const struct note, note, notes) {
		string_write(body, note->text);
		string_write(body, note->hint);
		pack_u32(body, note->rank);
		string_write(body, note->id);
		string_write(body, note->brief);
		string_write(body, note->brief_hint);
		write_section(p, TAG_NOTE, body);
	}
}

void pmt_preamble_write(const struct recording *recording, struct packer p)
{
	SCOPED(strbuf) bytes = { 0 };
	struct packer body = { &bytes, p.swap };

	write_block_header(p);
	vector_for_each(const struct evsel, event, &recording->evlist.events) {
		pack_u32(body, event - recording->evlist.events.at);
		string_write(body, event->name);
		string_write(body, event->requested);
		string_write(body, event->substitution_reason);
		pack_u32(body, event->origin);
		write_section(p, TAG_EVENT, body);
	}
	write_notes(p, &recording->notes, body);
	for (unsigned number = HEADER_TRACING_DATA; number <= HEADER_HYBRID_TOPOLOGY; number++) {
		if (number == HEADER_BUILD_ID || number == HEADER_EVENT_DESC)
			continue;
		pack_u32(body, number);
		feature_write(recording, number, body);
		if (bytes.len > sizeof(uint32_t))
			write_section(p, TAG_FEATURE, body);
		bytes.len = 0;
	}
	pack_u64(body, recording->started_ns);
	write_section(p, TAG_TRAILER_FOLLOWS, body);
	write_section(p, TAG_END, body);
}

/* Each text is written once, and then referred to by its number. */
static void write_frames(const struct embedded_dso *embedded, struct packer p)
{
	struct interner texts = { 0 };
	SCOPED(strbuf) bytes = { 0 };
	struct packer frames = { &bytes, p.swap };
	uint32_t text_count = 0;

	for (size_t i = 0; i < embedded->frame_count; i++) {
		const struct embedded_frame *frame = &embedded->frames[i];
		uint32_t function = intern_string(&texts, frame->function ? frame->function : "");
		uint32_t path = intern_string(&texts, frame->path ? frame->path : "");

		pack_u64(frames, frame->file_offset);
		pack_u32(frames, function);
		pack_u32(frames, path);
		pack_u32(frames, frame->line);
		text_count = MAX(text_count, MAX(function, path) + 1);
	}
	pack_u32(p, text_count);
	for (uint32_t id = 0; id < text_count; id++)
		string_write(p, interner_get(&texts, id));
	pack_u32(p, embedded->frame_count);
	strbuf_add(p.out, bytes.at, bytes.len);
	interner_release(&texts);
}

static void write_names(const struct embedded_dso *embedded, struct packer p)
{
	const struct dso_id *identity = &embedded->identity;

	string_write(p, embedded->path);
	strbuf_add(p.out, identity->build_id.bytes, sizeof(identity->build_id.bytes));
	pack_u32(p, identity->build_id.size);
	pack_u64(p, identity->device);
	pack_u64(p, identity->inode);
	pack_u64(p, identity->modified_ns);
	string_write(p, embedded->problem);
	string_write(p, embedded->hint);
	pack_u32(p, embedded->symbol_count);
	for (size_t i = 0; i < embedded->symbol_count; i++) {
		pack_u64(p, embedded->symbols[i].file_offset);
		pack_u64(p, embedded->symbols[i].size);
		string_write(p, embedded->symbols[i].name);
	}
	if (embedded->frame_count)
		write_frames(embedded, p);
}

static void write_jit(struct packer p, const struct embedded_jits *jit, struct packer body)
{
	vector_for_each(const struct embedded_jit, embedded, jit) {
		jit_section_write(embedded, body);
		write_section(p, TAG_JIT, body);
	}
}

void pmt_interim_block_write(const struct embedded_jits *jit, struct packer p)
{
	SCOPED(strbuf) bytes = { 0 };
	struct packer body = { &bytes, p.swap };

	write_block_header(p);
	write_jit(p, jit, body);
	write_section(p, TAG_END, body);
}

void pmt_trailer_write(const struct recording *recording, struct packer p)
{
	SCOPED(strbuf) bytes = { 0 };
	struct packer body = { &bytes, p.swap };

	write_block_header(p);
	write_notes(p, &recording->closing_notes, body);
	vector_for_each(const struct embedded_dso, embedded, &recording->embedded) {
		write_names(embedded, body);
		write_section(p, TAG_NAMES, body);
	}
	write_jit(p, &recording->jit, body);
	write_section(p, TAG_END, body);
}

static bool read_event(struct evlist *evlist, struct cursor c)
{
	uint32_t index = cursor_u32(&c);

	if (index >= evlist->events.len)
		return false;

	struct evsel *event = &evlist->events.at[index];

	evsel_set_name(event, string_read(&c, &evlist->arena));
	event->requested = string_read(&c, &evlist->arena);
	event->substitution_reason = string_read(&c, &evlist->arena);

	uint32_t origin = c.left ? cursor_u32(&c) : ORIGIN_SAMPLED;

	if (origin > ORIGIN_SIMULATED_PART)
		return false;
	event->origin = origin;
	return !c.failed;
}

static bool read_note(struct recording *recording, struct read_status *status, struct cursor c)
{
	struct note note = { .rank = NOTE_WRONG }; /* unless the section says otherwise */

	note.text = (char *)string_read(&c, &recording->arena);
	note.hint = (char *)string_read(&c, &recording->arena);
	if (c.left) {
		uint32_t rank = cursor_u32(&c);

		note.rank = MIN(rank, NOTE_WRONG);
		note.id = (char *)string_read(&c, &recording->arena);
		note.brief = (char *)string_read(&c, &recording->arena);
		note.brief_hint = (char *)string_read(&c, &recording->arena);
	}
	if (recording->notes.len >= MAX_RECORDED_NOTES)
		status->exceeded = LIMIT_NOTES;
	if (!note.text || c.failed || status->exceeded)
		return false;
	notes_add_copy(&recording->notes, "", &note);
	return true;
}

static bool read_symbols(struct embedded_dso *embedded, struct cursor *c, struct arena *arena)
{
	const size_t smallest_bytes = 2 * sizeof(uint64_t) + sizeof(uint32_t);

	embedded->symbol_count = cursor_u32(c);
	if (embedded->symbol_count > c->left / smallest_bytes)
		return false;
	embedded->symbols = arena_alloc(arena, embedded->symbol_count * sizeof(*embedded->symbols));
	for (size_t i = 0; i < embedded->symbol_count; i++) {
		embedded->symbols[i].file_offset = cursor_u64(c);
		embedded->symbols[i].size = cursor_u64(c);
		embedded->symbols[i].name = string_read(c, arena);
	}
	return !c->failed;
}

static bool read_frames(struct embedded_dso *embedded, struct cursor c, struct arena *arena)
{
	const size_t frame_bytes = sizeof(uint64_t) + 3 * sizeof(uint32_t);
	uint32_t text_count = cursor_u32(&c);

	if (text_count > c.left / sizeof(uint32_t))
		return false;

	const char **texts = arena_alloc(arena, text_count * sizeof(*texts));

	for (uint32_t id = 0; id < text_count; id++)
		texts[id] = string_read(&c, arena);
	embedded->frame_count = cursor_u32(&c);
	if (embedded->frame_count > c.left / frame_bytes)
		return false;
	embedded->frames = arena_alloc(arena, embedded->frame_count * sizeof(*embedded->frames));
	for (size_t i = 0; i < embedded->frame_count; i++) {
		uint64_t file_offset = cursor_u64(&c);
		uint32_t function = cursor_u32(&c);
		uint32_t path = cursor_u32(&c);

		if (function >= text_count || path >= text_count)
			return false;
		embedded->frames[i] = (struct embedded_frame){ file_offset, texts[function],
							       texts[path], cursor_u32(&c) };
	}
	return !c.failed;
}

/* The limit matters because an address's frames are repeated in every stack through it. */
static bool is_inlined_too_deeply(const struct embedded_dso *embedded)
{
	for (size_t i = 1, first = 0; i < embedded->frame_count; i++) {
		if (embedded->frames[i].file_offset != embedded->frames[first].file_offset)
			first = i;
		if (i - first >= MAX_FRAMES_AT_OFFSET)
			return true;
	}
	return false;
}

static bool read_names(struct recording *recording, struct read_status *status, struct cursor c)
{
	struct arena *arena = &recording->arena;
	struct embedded_dso embedded = { .path = string_read(&c, arena) };
	struct build_id *id = &embedded.identity.build_id;

	cursor_copy(&c, id->bytes, sizeof(id->bytes));

	uint32_t id_size = cursor_u32(&c);

	id->size = id_size;
	embedded.identity.device = cursor_u64(&c);
	embedded.identity.inode = cursor_u64(&c);
	embedded.identity.modified_ns = cursor_u64(&c);
	embedded.problem = string_read(&c, arena);
	embedded.hint = string_read(&c, arena);
	if (id_size > sizeof(id->bytes) || !read_symbols(&embedded, &c, arena) ||
	    (c.left && !read_frames(&embedded, c, arena)))
		return false;
	if (is_inlined_too_deeply(&embedded))
		status->exceeded = LIMIT_FRAMES;
	else if (embedded.path)
		vector_push(&recording->embedded, embedded);
	return true;
}

static bool read_section(struct recording *recording, struct read_status *status, uint32_t tag,
			 struct cursor body)
{
	switch (tag) {
	case TAG_EVENT:
		return read_event(&recording->evlist, body);
	case TAG_NOTE:
		return read_note(recording, status, body);
	case TAG_NAMES:
		return read_names(recording, status, body);
	case TAG_JIT:
		return jit_section_read(recording, body);
	case TAG_TRAILER_FOLLOWS:
		status->awaits_trailer = true;
		recording->started_ns = cursor_u64(&body);
		return true;
	case TAG_FEATURE: {
		uint32_t number = cursor_u32(&body);

		return feature_read(recording, number, body);
	}
	default:
		return true;
	}
}

enum block_result pmt_block_read(struct recording *recording, struct cursor bytes,
				 struct read_status *status)
{
	const uint8_t *found = cursor_bytes(&bytes, sizeof(magic));

	if (!found || memcmp(found, magic, sizeof(magic)) != 0)
		return BLOCK_ABSENT;
	if (cursor_u64(&bytes) > PMT_BLOCK_VERSION) {
		status->has_newer_block = true;
		return BLOCK_READ;
	}
	for (uint32_t tag; (tag = cursor_u32(&bytes)) != TAG_END;) {
		uint64_t size = cursor_u32(&bytes);
		struct cursor body = cursor_split(&bytes, size);

		if (!body.failed && !read_section(recording, status, tag, body)) {
			status->has_damaged_block = true;
			return BLOCK_READ;
		}
		cursor_bytes(&bytes, roundup(size, sizeof(uint64_t)) - size);
	}
	return bytes.failed ? BLOCK_CUT : BLOCK_READ;
}
