/*
 * The records within COMPRESSED records. All the blocks of a file are one zstd stream, and a
 * record may begin in one block and end in the next. It starts as { 0 }. One thread.
 */
#pragma once

#include <stdbool.h>
#include <zstd.h>

#include "base/strbuf.h"

struct decompressor {
	const uint8_t *at; /* the bytes in reach, which move at the next peek */
	size_t left;
	bool failed;
	bool expands_too_far; /* that is why it failed */

	ZSTD_DStream *stream;
	ZSTD_inBuffer block;
	bool may_hold_more;
	uint64_t packed_bytes, plain_bytes;
	struct strbuf buffer;
};

/* Borrows the next block, until a peek returns false. */
void decompressor_feed(struct decompressor *unzip, const uint8_t *block, size_t size);
/* Brings `size` bytes in reach. Returns false if that takes another block. */
bool decompressor_peek(struct decompressor *unzip, size_t size);
void decompressor_release(struct decompressor *unzip);

static inline void decompressor_advance(struct decompressor *unzip, size_t size)
{
	unzip->at += size;
	unzip->left -= size;
}
