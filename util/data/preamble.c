#include "data/preamble.h"

#include "data/feature.h"

/* The version changes only if an old reader would misread the block. To add, take a new tag. */
#define PREAMBLE_VERSION 1u

static const char magic[8] = "PMTSTART";

enum tag { TAG_END, TAG_EVENT, TAG_NOTE, TAG_FEATURE };

/* Empties `body` into a section. */
static void write_section(struct packer p, enum tag tag, struct packer body)
{
	pack_u32(p, tag);
	pack_u32(p, body.out->len);
	pack_padded(p, body.out->at, body.out->len, roundup(body.out->len, sizeof(uint64_t)));
	body.out->len = 0;
}

static void write_opening(struct packer p)
{
	strbuf_add(p.out, magic, sizeof(magic));
	pack_u64(p, PREAMBLE_VERSION);
}

static void write_notes(struct packer p, const struct notes *notes, struct packer body)
{
	vector_for_each(const struct note, note, notes) {
		string_write(body, note->text);
		string_write(body, note->hint);
		write_section(p, TAG_NOTE, body);
	}
}

void preamble_write(const struct recording *recording, struct packer p)
{
	SCOPED(strbuf) bytes = { 0 };
	struct packer body = { &bytes, p.swap };

	write_opening(p);
	vector_for_each(const struct stream_event, event, &recording->codec.events) {
		pack_u32(body, event - recording->codec.events.at);
		string_write(body, event->name);
		string_write(body, event->requested);
		string_write(body, event->substitution_reason);
		write_section(p, TAG_EVENT, body);
	}
	write_notes(p, &recording->notes, body);
	for (unsigned number = FEATURE_HOSTNAME; number <= FEATURE_CMDLINE; number++) {
		pack_u32(body, number);
		feature_write(recording, number, body);
		if (bytes.len > sizeof(uint32_t))
			write_section(p, TAG_FEATURE, body);
		bytes.len = 0;
	}
	write_section(p, TAG_END, body);
}

void trailer_write(const struct recording *recording, struct packer p)
{
	SCOPED(strbuf) bytes = { 0 };
	struct packer body = { &bytes, p.swap };

	if (!recording->closing_notes.len)
		return;
	write_opening(p);
	write_notes(p, &recording->closing_notes, body);
	write_section(p, TAG_END, body);
}

static bool read_event(struct codec *codec, struct cursor c)
{
	uint32_t index = cursor_u32(&c);

	if (index >= codec->events.len)
		return false;

	struct stream_event *event = &codec->events.at[index];

	event->name = string_read(&c, &codec->arena);
	event->requested = string_read(&c, &codec->arena);
	event->substitution_reason = string_read(&c, &codec->arena);
	return !c.failed;
}

static bool read_note(struct recording *recording, struct cursor c)
{
	const char *text = string_read(&c, &recording->arena);
	const char *hint = string_read(&c, &recording->arena);

	if (!text || c.failed)
		return false;

	struct note *note = notes_add(&recording->notes, "%s", text);

	if (hint)
		note_hint(note, "%s", hint);
	return true;
}

static bool read_section(struct recording *recording, uint32_t tag, struct cursor body)
{
	switch (tag) {
	case TAG_EVENT:
		return read_event(&recording->codec, body);
	case TAG_NOTE:
		return read_note(recording, body);
	case TAG_FEATURE: {
		uint32_t number = cursor_u32(&body);

		return feature_read(recording, number, body);
	}
	default:
		return true;
	}
}

bool preamble_read(struct recording *recording, struct cursor bytes, struct notes *notes)
{
	const uint8_t *found = cursor_bytes(&bytes, sizeof(magic));

	if (!found || memcmp(found, magic, sizeof(magic)) != 0)
		return false;

	bool newer = cursor_u64(&bytes) > PREAMBLE_VERSION, sound = !newer;

	for (uint32_t tag; sound && (tag = cursor_u32(&bytes)) != TAG_END;) {
		uint64_t size = cursor_u32(&bytes);

		sound = read_section(recording, tag, cursor_split(&bytes, size));
		cursor_bytes(&bytes, roundup(size, sizeof(uint64_t)) - size);
	}
	if (!sound || bytes.failed)
		notes_add(notes,
			  "the recorder's notes are %s, so a substituted event may be unmarked",
			  newer ? "from a newer pmt" : "damaged");
	return true;
}
