#include "data/decompress.h"

#include "data/limit.h"

#define STEP_SIZE ((size_t)128 * 1024)

void decompressor_feed(struct decompressor *unzip, const uint8_t *block, size_t size)
{
	if (!unzip->stream)
		unzip->stream = ZSTD_createDStream();
	unzip->failed |= !unzip->stream;
	unzip->block = (ZSTD_inBuffer){ block, size, 0 };
	unzip->may_hold_more = !unzip->failed;
}

/* In steps, so that memory does not depend on how far a block expands. */
static void expand(struct decompressor *unzip)
{
	struct strbuf *buffer = &unzip->buffer;

	if (unzip->left)
		memmove(buffer->at, unzip->at, unzip->left);
	buffer->len = unzip->left;
	vector_reserve(buffer, STEP_SIZE);

	ZSTD_outBuffer out = { buffer->at, buffer->cap, buffer->len };
	size_t block_offset = unzip->block.pos;
	size_t result = ZSTD_decompressStream(unzip->stream, &out, &unzip->block);

	unzip->packed_bytes += unzip->block.pos - block_offset;
	unzip->plain_bytes += out.pos - buffer->len;
	unzip->expands_too_far = unzip->plain_bytes > UNCHECKED_EXPANSION_BYTES &&
				 unzip->plain_bytes / MAX_EXPANSION > unzip->packed_bytes;
	unzip->failed = ZSTD_isError(result) || unzip->expands_too_far;
	unzip->may_hold_more = !unzip->failed &&
			       (unzip->block.pos < unzip->block.size || out.pos == out.size);
	unzip->at = (const uint8_t *)buffer->at;
	unzip->left = out.pos;
}

bool decompressor_peek(struct decompressor *unzip, size_t size)
{
	while (unzip->left < size && unzip->may_hold_more)
		expand(unzip);
	return unzip->left >= size;
}

void decompressor_release(struct decompressor *unzip)
{
	ZSTD_freeDStream(unzip->stream);
	strbuf_release(&unzip->buffer);
}
