/* Decompresses the zstd stream inside PERF_RECORD_COMPRESSED records. */
#include "data/decompress.h"

#include "data/limit.h"

#define STEP_SIZE ((size_t)128 * 1024)

void decompressor_feed(struct decompressor *decompressor, const uint8_t *block, size_t size)
{
	if (!decompressor->stream)
		decompressor->stream = ZSTD_createDStream();
	decompressor->failed |= !decompressor->stream;
	decompressor->block = (ZSTD_inBuffer){ block, size, 0 };
	decompressor->may_hold_more = !decompressor->failed;
}

/* In steps, so that memory does not depend on how far a block expands. */
static void expand(struct decompressor *decompressor)
{
	struct strbuf *buffer = &decompressor->buffer;

	if (decompressor->left)
		memmove(buffer->at, decompressor->at, decompressor->left);
	buffer->len = decompressor->left;
	vector_reserve(buffer, STEP_SIZE);

	ZSTD_outBuffer out = { buffer->at, buffer->cap, buffer->len };
	size_t block_offset = decompressor->block.pos;
	size_t result = ZSTD_decompressStream(decompressor->stream, &out, &decompressor->block);

	decompressor->packed_bytes += decompressor->block.pos - block_offset;
	decompressor->plain_bytes += out.pos - buffer->len;
	decompressor->expands_too_far = decompressor->plain_bytes > UNCHECKED_EXPANSION_BYTES &&
					decompressor->plain_bytes / MAX_EXPANSION >
						decompressor->packed_bytes;
	decompressor->failed = ZSTD_isError(result) || decompressor->expands_too_far;
	decompressor->may_hold_more = !decompressor->failed &&
				      (decompressor->block.pos < decompressor->block.size ||
				       out.pos == out.size);
	decompressor->at = (const uint8_t *)buffer->at;
	decompressor->left = out.pos;
}

bool decompressor_peek(struct decompressor *decompressor, size_t size)
{
	while (decompressor->left < size && decompressor->may_hold_more)
		expand(decompressor);
	return decompressor->left >= size;
}

void decompressor_release(struct decompressor *decompressor)
{
	ZSTD_freeDStream(decompressor->stream);
	strbuf_release(&decompressor->buffer);
}
