/*
 * Decompresses the records inside PERF_RECORD_COMPRESSED ones. All the blocks of a file are one
 * zstd stream, and a record may begin in one block and end in the next. It starts as { 0 }. One
 * thread.
 */
#pragma once

#include <stdbool.h>
#include <zstd.h>

#include "base/strbuf.h"

struct decompressor {
	const uint8_t *at; /* the decompressed bytes, which move at the next peek */
	size_t left;
	bool failed;
	bool expands_too_far; /* it failed by exceeding MAX_EXPANSION */

	ZSTD_DStream *stream;
	ZSTD_inBuffer block;
	bool may_hold_more;
	uint64_t packed_bytes, plain_bytes;
	struct strbuf buffer;
};

/* Borrows the next block, until a peek returns false. */
void decompressor_feed(struct decompressor *decompressor, const uint8_t *block, size_t size);
/* Makes `size` bytes available at `at`. Returns false if that takes another block. */
bool decompressor_peek(struct decompressor *decompressor, size_t size);
void decompressor_release(struct decompressor *decompressor);

static inline void decompressor_advance(struct decompressor *decompressor, size_t size)
{
	decompressor->at += size;
	decompressor->left -= size;
}
