/*
 * Packs records into COMPRESSED ones, which form one zstd stream. It starts as { 0 }. One thread.
 */
#pragma once

#include <zstd.h>

#include "data/packer.h"

#define HIGHEST_ZIP_LEVEL 22

struct compressor {
	int level; /* set it before the first use */
	ZSTD_CStream *stream;
	uint64_t plain_bytes, packed_bytes;
};

/* Appends records from which a reader gets all of `records` back. Fails only for want of memory. */
bool compressor_pack(struct compressor *zip, const char *records, size_t size, struct packer p);
/* The body of the COMPRESSED feature, without which perf cannot read those records. */
void compressor_describe(const struct compressor *zip, struct packer p);
void compressor_release(struct compressor *zip);
