/* Writes the records of perf's pipe format, and carries pmt's blocks in them. */
#include "data/pipe.h"

#include "data/attr.h"
#include "data/feature.h"
#include "data/pmt_sections.h"

#define CHUNK_SIZE ((size_t)60000)
#define CHUNK_MAGIC 0x504d5450u
#define LARGEST_BODY (UINT16_MAX - RECORD_HEADER_SIZE - sizeof(uint64_t))

/* Whether a chunk ends its block. Recordings hold these: never renumber. */
enum chunk_end { CHUNK_CONTINUES, CHUNK_ENDS_BLOCK, CHUNK_ENDS_INTERIM_BLOCK };

/* Writes `body` as a record, and empties it. Returns false if it is too long for one. */
static bool write_record(struct packer p, uint32_t type, struct strbuf *body)
{
	size_t length = body->len, size = roundup(length, sizeof(uint64_t));

	body->len = 0;
	if (length > LARGEST_BODY)
		return false;
	pack_u32(p, type);
	pack_u16(p, 0);
	pack_u16(p, RECORD_HEADER_SIZE + size);
	pack_padded(p, body->at, length, size);
	return true;
}

static void write_block(const struct recording *recording, const struct strbuf *block,
			enum chunk_end end, struct packer p)
{
	SCOPED(strbuf) bytes = { 0 };
	struct packer body = { &bytes, p.swap };
	size_t done = 0;

	do {
		size_t size = MIN(block->len - done, CHUNK_SIZE);

		pack_u64(body, HEADER_VERSION);
		string_write(body, recording->writer_version);
		pack_u32(body, CHUNK_MAGIC);
		pack_u32(body, done + size == block->len ? end : CHUNK_CONTINUES);
		pack_u32(body, size);
		strbuf_add(&bytes, strbuf_text(block) + done, size);
		write_record(p, PERF_RECORD_HEADER_FEATURE, &bytes);
		done += size;
	} while (done < block->len);
}

/* The formats follow their record, outside its size. */
static void write_tracing_data(const struct recording *recording, struct packer p)
{
	SCOPED(strbuf) bytes = { 0 };

	feature_write(recording, HEADER_TRACING_DATA, (struct packer){ &bytes, p.swap });
	if (!bytes.len)
		return;
	pack_u32(p, PERF_RECORD_HEADER_TRACING_DATA);
	pack_u16(p, 0);
	pack_u16(p, RECORD_HEADER_SIZE + sizeof(uint32_t));
	pack_u32(p, roundup(bytes.len, sizeof(uint64_t)));
	pack_padded(p, bytes.at, bytes.len, roundup(bytes.len, sizeof(uint64_t)));
}

void pipe_write_header(struct packer p)
{
	pack_u64(p, FILE_MAGIC);
	pack_u64(p, PIPE_HEADER_SIZE);
}

void pipe_write_compression(const struct compressor *compressor, struct packer p)
{
	SCOPED(strbuf) bytes = { 0 };
	struct packer body = { &bytes, p.swap };

	pack_u64(body, HEADER_COMPRESSED);
	compressor_describe(compressor, body);
	write_record(p, PERF_RECORD_HEADER_FEATURE, &bytes);
}

bool pipe_write_description(const struct recording *recording, const struct compressor *compressor,
			    struct packer p)
{
	SCOPED(strbuf) bytes = { 0 };
	struct packer body = { &bytes, p.swap };

	vector_for_each(const struct evsel, event, &recording->evlist.events) {
		attr_write(body, &event->attr);
		for (size_t i = 0; i < event->ids.len; i++)
			pack_u64(body, event->ids.at[i]);
		if (!write_record(p, PERF_RECORD_HEADER_ATTR, &bytes))
			return false;
	}
	/* A feature too long for a record is left out: the preamble has the events' names too. */
	for (unsigned number = HEADER_HOSTNAME; number <= HEADER_HYBRID_TOPOLOGY; number++) {
		pack_u64(body, number);
		feature_write(recording, number, body);
		if (bytes.len > sizeof(uint64_t))
			write_record(p, PERF_RECORD_HEADER_FEATURE, &bytes);
		bytes.len = 0;
	}
	if (compressor)
		pipe_write_compression(compressor, p);
	write_tracing_data(recording, p);
	pmt_preamble_write(recording, body);
	write_block(recording, &bytes, CHUNK_ENDS_BLOCK, p);
	return true;
}

void pipe_write_trailer(const struct recording *recording, struct packer p)
{
	SCOPED(strbuf) block = { 0 };

	pmt_trailer_write(recording, (struct packer){ &block, p.swap });
	write_block(recording, &block, CHUNK_ENDS_BLOCK, p);
}

void pipe_write_jit(const struct recording *recording, const struct embedded_jits *jit,
		    struct packer p)
{
	SCOPED(strbuf) block = { 0 };

	pmt_interim_block_write(jit, (struct packer){ &block, p.swap });
	write_block(recording, &block, CHUNK_ENDS_INTERIM_BLOCK, p);
}

void pipe_read_chunk(struct pipe_blocks *blocks, struct cursor version, struct recording *recording,
		     struct read_status *status)
{
	cursor_bytes(&version, cursor_u32(&version));
	if (cursor_u32(&version) != CHUNK_MAGIC)
		return;

	uint32_t end = cursor_u32(&version);
	struct cursor chunk = cursor_split(&version, cursor_u32(&version));

	strbuf_add(&blocks->chunks, chunk.at, chunk.left);
	if (end == CHUNK_CONTINUES)
		return;

	struct cursor block = cursor_over(blocks->chunks.at, blocks->chunks.len, version.swap);

	if (pmt_block_read(recording, block, status) != BLOCK_READ)
		status->has_damaged_block = true;
	blocks->chunks.len = 0;
	blocks->count += end != CHUNK_ENDS_INTERIM_BLOCK;
}
