#include "data/compress.h"

#include "data/evlist.h"
#include "data/format.h"

/* So much fits a record's 16-bit size even if it does not compress at all. */
#define BLOCK_SIZE ((size_t)60000)
/* What perf sets aside for one block, and the start of a record that the last one left over. */
#define READER_BUFFER_SIZE (128 * 1024)
#define METHOD_ZSTD 1

static bool pack_block(struct compressor *zip, ZSTD_inBuffer in, struct packer p)
{
	char packed[UINT16_MAX - RECORD_HEADER_SIZE];
	ZSTD_outBuffer out = { packed, sizeof(packed), 0 };

	if (ZSTD_compressStream2(zip->stream, &out, &in, ZSTD_e_flush) != 0)
		return false;
	pack_u32(p, RECORD_COMPRESSED);
	pack_u16(p, 0);
	pack_u16(p, RECORD_HEADER_SIZE + out.pos);
	strbuf_add(p.out, packed, out.pos);
	zip->plain_bytes += in.size;
	zip->packed_bytes += out.pos;
	return true;
}

bool compressor_pack(struct compressor *zip, const char *records, size_t size, struct packer p)
{
	if (!zip->stream) {
		zip->stream = ZSTD_createCStream();
		if (!zip->stream || ZSTD_isError(ZSTD_initCStream(zip->stream, zip->level)))
			return false;
	}
	for (size_t done = 0; done < size; done += BLOCK_SIZE)
		if (!pack_block(zip,
				(ZSTD_inBuffer){ records + done, MIN(size - done, BLOCK_SIZE) }, p))
			return false;
	return true;
}

void compressor_describe(const struct compressor *zip, struct packer p)
{
	pack_u32(p, 0);
	pack_u32(p, METHOD_ZSTD);
	pack_u32(p, zip->level);
	pack_u32(p, zip->packed_bytes ? zip->plain_bytes / zip->packed_bytes : 0);
	pack_u32(p, READER_BUFFER_SIZE);
}

void compressor_release(struct compressor *zip)
{
	ZSTD_freeCStream(zip->stream);
}
