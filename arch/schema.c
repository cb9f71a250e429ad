/* Encodes and decodes a struct field by field. */
#include "arch/schema.h"

#include <endian.h>

#include "base/cursor.h"
#include "base/hashmap.h"

#define SWAP (__BYTE_ORDER == __BIG_ENDIAN)
#define NO_LIST UINT32_MAX

static void copy_number(void *to, const void *from, size_t size)
{
	for (size_t i = 0; SWAP && i < size; i++)
		((char *)to)[i] = ((const char *)from)[size - 1 - i];
	if (!SWAP)
		memcpy(to, from, size);
}

static const void *pointer_at(const char *place)
{
	const void *pointer;

	memcpy(&pointer, place, sizeof(pointer));
	return pointer;
}

static bool ends_list(const struct field *first, const char *element)
{
	static const char zeros[sizeof(uint64_t)];

	return memcmp(element + first->offset, zeros, first->size) == 0;
}

struct encoder {
	struct strbuf pool, stream;
	struct interner texts;
	struct ids offsets; /* of `texts`, in the pool */
};

static void encoder_release(struct encoder *encoder)
{
	strbuf_release(&encoder->pool);
	strbuf_release(&encoder->stream);
	interner_release(&encoder->texts);
	ids_release(&encoder->offsets);
}

static void add_u32(struct strbuf *out, uint32_t value)
{
	copy_number(strbuf_extend(out, sizeof(value)), &value, sizeof(value));
}

static uint32_t pool_offset(struct encoder *encoder, const char *text)
{
	uint32_t id = intern_string(&encoder->texts, text);

	if (id == encoder->offsets.len) {
		vector_push(&encoder->offsets, encoder->pool.len);
		strbuf_add(&encoder->pool, text, strlen(text) + 1);
	}
	return encoder->offsets.at[id];
}

static void encode_fields(struct encoder *encoder, const struct field *fields, const char *object);

static void encode_list(struct encoder *encoder, const struct field *field, const char *elements)
{
	uint32_t count = 0;

	while (elements && !ends_list(field->element, elements + count * field->size))
		count++;
	add_u32(&encoder->stream, elements ? count : NO_LIST);
	for (size_t i = 0; i < count; i++)
		encode_fields(encoder, field->element, elements + i * field->size);
}

static void encode_fields(struct encoder *encoder, const struct field *fields, const char *object)
{
	struct strbuf *out = &encoder->stream;

	for (const struct field *field = fields; field->type; field++) {
		const char *place = object + field->offset;

		if (field->type == FIELD_LIST)
			encode_list(encoder, field, pointer_at(place));
		else if (field->type == FIELD_CHARS)
			strbuf_add(out, place, field->size);
		else if (field->type == FIELD_NUMBER || field->type == FIELD_FLAG)
			copy_number(strbuf_extend(out, field->size), place, field->size);
		else
			add_u32(out,
				pointer_at(place) ? pool_offset(encoder, pointer_at(place)) : 0);
	}
}

void schema_encode(const struct field *fields, const void *object, struct strbuf *out)
{
	SCOPED(encoder) encoder = { 0 };

	strbuf_add_char(&encoder.pool, '\0');
	encode_fields(&encoder, fields, object);
	add_u32(out, encoder.pool.len);
	strbuf_add(out, encoder.pool.at, encoder.pool.len);
	strbuf_add(out, encoder.stream.at, encoder.stream.len);
}

struct decoder {
	struct cursor stream;
	const char *pool;
	uint32_t pool_size;
	struct arena *arena;
};

static void decode_fields(struct decoder *decoder, const struct field *fields, char *object);

static const void *decode_text(struct decoder *decoder, const struct field *field)
{
	uint32_t offset = cursor_u32(&decoder->stream);

	if (offset >= decoder->pool_size || (!offset && field->type == FIELD_NAME))
		decoder->stream.failed = true;
	return offset && !decoder->stream.failed ? decoder->pool + offset : NULL;
}

static const void *decode_list(struct decoder *decoder, const struct field *field)
{
	struct cursor *stream = &decoder->stream;
	uint32_t count = cursor_u32(stream);

	/* In memory, no element takes more than four times its stored size. */
	stream->failed |= count != NO_LIST && count > 4 * stream->left / field->size;
	if (count == NO_LIST || stream->failed)
		return NULL;

	char *elements = arena_alloc(decoder->arena, (count + 1) * field->size);

	for (size_t i = 0; i < count && !stream->failed; i++) {
		decode_fields(decoder, field->element, elements + i * field->size);
		stream->failed |= ends_list(field->element, elements + i * field->size);
	}
	return elements;
}

static void decode_scalar(struct decoder *decoder, const struct field *field, char *place)
{
	const uint8_t *bytes = cursor_bytes(&decoder->stream, field->size);

	if (!bytes)
		return;
	if (field->type == FIELD_CHARS)
		memcpy(place, bytes, field->size - 1);
	else if (field->type == FIELD_FLAG)
		*(bool *)place = *bytes;
	else
		copy_number(place, bytes, field->size);
}

static void decode_fields(struct decoder *decoder, const struct field *fields, char *object)
{
	for (const struct field *field = fields; field->type; field++) {
		if (field->type < FIELD_TEXT) {
			decode_scalar(decoder, field, object + field->offset);
			continue;
		}

		const void *pointer = field->type == FIELD_LIST ? decode_list(decoder, field) :
								  decode_text(decoder, field);

		memcpy(object + field->offset, &pointer, sizeof(pointer));
	}
}

bool schema_decode(const struct field *fields, const void *bytes, size_t size, struct arena *arena,
		   void *object)
{
	struct decoder decoder = { cursor_over(bytes, size, SWAP), .arena = arena };

	decoder.pool_size = cursor_u32(&decoder.stream);
	decoder.pool = (const char *)cursor_bytes(&decoder.stream, decoder.pool_size);
	if (!decoder.pool || !decoder.pool_size || decoder.pool[decoder.pool_size - 1])
		return false;
	decode_fields(&decoder, fields, object);
	return !decoder.stream.failed && !decoder.stream.left;
}
