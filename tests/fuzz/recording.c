/*
 * Any bytes as a perf.data file. The last two say how it arrives and how it is shown.
 *
 * libFuzzer: -runs=8000 -max_len=32768
 */
#include "data/compress.h"
#include "data/format.h"
#include "tests/unit/random_recording.h"
#include "views.h"

#define SEED_COUNT 48
/* Small and odd, so that records lie across blocks. */
#define BLOCK_SIZE 777

enum delivery { THROUGH_PIPE = 1, COMPRESSED_FIRST = 2 };

static void write_seeds(void)
{
	for (unsigned i = 0; i < SEED_COUNT; i++) {
		SCOPED(invention) made = { .reads_group = i % 5 == 0, .defers_chains = i % 3 == 0 };
		SCOPED(strbuf) bytes = { 0 };
		struct error err;

		REQUIRE(invent_file(&made, i, 20, i % FORM_COUNT, "seed", &err));
		REQUIRE(file_read("seed", &bytes) && unlink("seed") == 0);
		strbuf_add_char(&bytes, (char)roll(&made, 4));
		strbuf_add_char(&bytes, (char)roll(&made, 128));
		write_seed(i, &bytes);
	}
}

int LLVMFuzzerInitialize(int *count, char ***arguments)
{
	if (wants_seeds(*count, *arguments)) {
		write_seeds();
		exit(EXIT_SUCCESS);
	}
	prepare_views();
	return 0;
}

/* A mutation of compressed bytes only breaks them, so a stream is also compressed afterwards. */
static void compress_stream(struct cursor in, struct strbuf *out)
{
	struct cursor header = cursor_split(&in, PIPE_HEADER_SIZE);
	struct compressor zip = { .level = 1 };

	strbuf_add(out, header.at, header.left);

	struct packer p = { out, cursor_u64(&header) != FILE_MAGIC };

	while (in.left) {
		struct cursor block = cursor_split(&in, MIN(in.left, BLOCK_SIZE));

		REQUIRE(compressor_pack(&zip, (const char *)block.at, block.left, p));
	}
	compressor_release(&zip);
}

static bool is_stream(struct cursor c)
{
	cursor_u64(&c);

	uint64_t header_size = cursor_u64(&c);

	return header_size == PIPE_HEADER_SIZE || bswap_64(header_size) == PIPE_HEADER_SIZE;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	if (size < 2)
		return 0;

	struct cursor content = cursor_over(bytes, size - 2, false);
	uint8_t delivery = bytes[size - 2], view = bytes[size - 1];
	SCOPED(strbuf) compressed = { 0 };

	if (delivery & COMPRESSED_FIRST && is_stream(content)) {
		compress_stream(content, &compressed);
		content = cursor_over(compressed.at, compressed.len, false);
	}

	SCOPED(memory_file) file = memory_file_of(content.at, content.left,
						  delivery & THROUGH_PIPE);

	view_recording(file.path, view);
	return 0;
}
