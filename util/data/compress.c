/* Compresses records with zstd, for record -z. */
#include "data/compress.h"

#include "data/evlist.h"
#include "data/format.h"

/* A block of this size fits a record's 16-bit size even if it does not compress at all. */
#define BLOCK_SIZE ((size_t)60000)
/* The size of perf's buffer for one block and the partial record left from the one before. */
#define READER_BUFFER_SIZE (128 * 1024)
#define METHOD_ZSTD 1

static bool pack_block(struct compressor *compressor, ZSTD_inBuffer in, struct packer p)
{
	char packed[UINT16_MAX - RECORD_HEADER_SIZE];
	ZSTD_outBuffer out = { packed, sizeof(packed), 0 };

	if (ZSTD_compressStream2(compressor->stream, &out, &in, ZSTD_e_flush) != 0)
		return false;
	pack_u32(p, PERF_RECORD_COMPRESSED);
	pack_u16(p, 0);
	pack_u16(p, RECORD_HEADER_SIZE + out.pos);
	strbuf_add(p.out, packed, out.pos);
	compressor->plain_bytes += in.size;
	compressor->packed_bytes += out.pos;
	return true;
}

bool compressor_pack(struct compressor *compressor, const char *records, size_t size,
		     struct packer p)
{
	if (!compressor->stream) {
		compressor->stream = ZSTD_createCStream();
		if (!compressor->stream ||
		    ZSTD_isError(ZSTD_initCStream(compressor->stream, compressor->level)))
			return false;
	}
	for (size_t done = 0; done < size; done += BLOCK_SIZE)
		if (!pack_block(compressor,
				(ZSTD_inBuffer){ records + done, MIN(size - done, BLOCK_SIZE) }, p))
			return false;
	return true;
}

void compressor_describe(const struct compressor *compressor, struct packer p)
{
	pack_u32(p, 0);
	pack_u32(p, METHOD_ZSTD);
	pack_u32(p, compressor->level);
	pack_u32(p,
		 compressor->packed_bytes ? compressor->plain_bytes / compressor->packed_bytes : 0);
	pack_u32(p, READER_BUFFER_SIZE);
}

void compressor_release(struct compressor *compressor)
{
	ZSTD_freeCStream(compressor->stream);
}
