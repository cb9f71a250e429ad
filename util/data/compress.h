/*
 * Compresses records into PERF_RECORD_COMPRESSED ones, for record -z. Together they form one zstd
 * stream. It starts as { 0 }. One thread.
 */
#pragma once

#include <zstd.h>

#include "data/packer.h"

#define MAX_COMPRESSION_LEVEL 22

struct compressor {
	int level; /* set it before the first use */
	ZSTD_CStream *stream;
	uint64_t plain_bytes, packed_bytes;
};

/* Appends records from which a reader gets all of `records` back. Fails only for want of memory. */
bool compressor_pack(struct compressor *compressor, const char *records, size_t size,
		     struct packer p);
/* The body of the COMPRESSED feature, without which perf cannot read those records. */
void compressor_describe(const struct compressor *compressor, struct packer p);
void compressor_release(struct compressor *compressor);
