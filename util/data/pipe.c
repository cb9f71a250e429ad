#include "data/pipe.h"

#include "data/attr.h"
#include "data/feature.h"
#include "data/pmt_sections.h"

#define PIECE_SIZE ((size_t)60000)
#define PIECE_MAGIC 0x504d5450u
#define LARGEST_BODY (UINT16_MAX - RECORD_HEADER_SIZE - sizeof(uint64_t))

/* What a piece is. Recordings hold these: never renumber. */
enum piece_end { PIECE_CONTINUES, PIECE_ENDS_BLOCK, PIECE_ENDS_INTERIM_BLOCK };

/* Empties `body` into a record. Returns false if it is too long for one. */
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
			enum piece_end end, struct packer p)
{
	SCOPED(strbuf) bytes = { 0 };
	struct packer body = { &bytes, p.swap };
	size_t done = 0;

	do {
		size_t size = MIN(block->len - done, PIECE_SIZE);

		pack_u64(body, FEATURE_VERSION);
		string_write(body, recording->writer_version);
		pack_u32(body, PIECE_MAGIC);
		pack_u32(body, done + size == block->len ? end : PIECE_CONTINUES);
		pack_u32(body, size);
		strbuf_add(&bytes, strbuf_text(block) + done, size);
		write_record(p, RECORD_FEATURE, &bytes);
		done += size;
	} while (done < block->len);
}

/* The formats follow their record, outside its size. */
static void write_tracing_data(const struct recording *recording, struct packer p)
{
	SCOPED(strbuf) bytes = { 0 };

	feature_write(recording, FEATURE_TRACING_DATA, (struct packer){ &bytes, p.swap });
	if (!bytes.len)
		return;
	pack_u32(p, RECORD_TRACING_DATA);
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

void pipe_write_compression(const struct compressor *zip, struct packer p)
{
	SCOPED(strbuf) bytes = { 0 };
	struct packer body = { &bytes, p.swap };

	pack_u64(body, FEATURE_COMPRESSED);
	compressor_describe(zip, body);
	write_record(p, RECORD_FEATURE, &bytes);
}

bool pipe_write_opening(const struct recording *recording, const struct compressor *zip,
			struct packer p)
{
	SCOPED(strbuf) bytes = { 0 };
	struct packer body = { &bytes, p.swap };

	vector_for_each(const struct evsel, event, &recording->evlist.events) {
		attr_write(body, &event->attr);
		for (size_t i = 0; i < event->ids.len; i++)
			pack_u64(body, event->ids.at[i]);
		if (!write_record(p, RECORD_ATTR, &bytes))
			return false;
	}
	/* One that is too long is left out: pmt's own block has the names of the events too. */
	for (unsigned number = FEATURE_HOSTNAME; number <= FEATURE_HYBRID_TOPOLOGY; number++) {
		pack_u64(body, number);
		feature_write(recording, number, body);
		if (bytes.len > sizeof(uint64_t))
			write_record(p, RECORD_FEATURE, &bytes);
		bytes.len = 0;
	}
	if (zip)
		pipe_write_compression(zip, p);
	write_tracing_data(recording, p);
	preamble_write(recording, body);
	write_block(recording, &bytes, PIECE_ENDS_BLOCK, p);
	return true;
}

void pipe_write_closing(const struct recording *recording, struct packer p)
{
	SCOPED(strbuf) block = { 0 };

	trailer_write(recording, (struct packer){ &block, p.swap });
	write_block(recording, &block, PIECE_ENDS_BLOCK, p);
}

void pipe_write_jit(const struct recording *recording, const struct embedded_jits *jit,
		    struct packer p)
{
	SCOPED(strbuf) block = { 0 };

	interim_block_write(jit, (struct packer){ &block, p.swap });
	write_block(recording, &block, PIECE_ENDS_INTERIM_BLOCK, p);
}

void pipe_read_piece(struct pipe_blocks *blocks, struct cursor version, struct recording *recording,
		     struct outline *outline)
{
	cursor_bytes(&version, cursor_u32(&version));
	if (cursor_u32(&version) != PIECE_MAGIC)
		return;

	uint32_t end = cursor_u32(&version);
	struct cursor piece = cursor_split(&version, cursor_u32(&version));

	strbuf_add(&blocks->pieces, piece.at, piece.left);
	if (end == PIECE_CONTINUES)
		return;

	struct cursor block = cursor_over(blocks->pieces.at, blocks->pieces.len, version.swap);

	if (preamble_read(recording, block, outline) != BLOCK_READ)
		outline->has_damaged_block = true;
	blocks->pieces.len = 0;
	blocks->count += end != PIECE_ENDS_INTERIM_BLOCK;
}
