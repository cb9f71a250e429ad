/* Reads build ids from ELF notes, and compares them. */
#include "code/elf/build_id.h"

#include <elf.h>

#include "base/cursor.h"
#include "base/file.h"

struct build_id build_id_from_bytes(const void *bytes, size_t size)
{
	struct build_id id = { .size = MIN(size, sizeof(id.bytes)) };

	memcpy(id.bytes, bytes, id.size);
	return id;
}

bool build_id_equal(const struct build_id *a, const struct build_id *b)
{
	struct build_id padded_a = build_id_from_bytes(a->bytes, a->size);
	struct build_id padded_b = build_id_from_bytes(b->bytes, b->size);

	return a->size && b->size && memcmp(padded_a.bytes, padded_b.bytes, sizeof(a->bytes)) == 0;
}

struct build_id build_id_read_notes(const char *path)
{
	SCOPED(strbuf) content = { 0 };

	if (!file_read(path, &content))
		return (struct build_id){ 0 };
	for (struct cursor notes = cursor_over(content.at, content.len, false); notes.left;) {
		uint64_t name_size = cursor_u32(&notes);
		uint64_t value_size = cursor_u32(&notes);
		uint32_t type = cursor_u32(&notes);
		const uint8_t *name = cursor_bytes(&notes, roundup(name_size, 4));
		const uint8_t *value = cursor_bytes(&notes, roundup(value_size, 4));

		if (!notes.failed && type == NT_GNU_BUILD_ID && name_size == sizeof(ELF_NOTE_GNU) &&
		    memcmp(name, ELF_NOTE_GNU, name_size) == 0)
			return build_id_from_bytes(value, value_size);
	}
	return (struct build_id){ 0 };
}
