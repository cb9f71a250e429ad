/*
 * pmt's own blocks, around records that stay sound so that the names in them get used. An input is
 * a byte that picks the records, one that picks the view, and the sections of the block.
 *
 * libFuzzer: -runs=5000 -max_len=8192
 */
#include "data/format.h"
#include "data/pmt_sections.h"
#include "tests/unit/random_recording.h"
#include "views.h"

#define SCENE_COUNT 16
#define RECORD_COUNT 30
#define BLOCK_OPENING_SIZE 16

/* Recordings in the file format, each up to the first section of its trailer. */
static struct strbuf scenes[SCENE_COUNT];

static bool is_swapped(unsigned scene)
{
	return scene & FORM_SWAPPED;
}

/* A reader takes every kind of section in either block. */
static void write_seed_for(unsigned scene, const struct invention *made, uint8_t view)
{
	SCOPED(strbuf) seed = { 0 };
	SCOPED(strbuf) block = { 0 };
	const size_t end_section_size = 8;

	strbuf_add_char(&seed, (char)scene);
	strbuf_add_char(&seed, (char)view);
	if (scene % 4 < 2) {
		pmt_preamble_write(&made->recording, (struct packer){ &block, is_swapped(scene) });
		strbuf_add(&seed, block.at + BLOCK_OPENING_SIZE,
			   block.len - BLOCK_OPENING_SIZE - end_section_size);
		block.len = 0;
	}
	pmt_trailer_write(&made->recording, (struct packer){ &block, is_swapped(scene) });
	strbuf_add(&seed, block.at + BLOCK_OPENING_SIZE, block.len - BLOCK_OPENING_SIZE);
	write_seed(scene, &seed);
}

static void make_scene(unsigned scene, bool with_seed)
{
	OWNED_MEMORY char *path = xasprintf("scene-%d", getpid());
	SCOPED(invention) made = { 0 };
	SCOPED(strbuf) trailer = { 0 };
	struct error err;

	REQUIRE(invent_file(&made, scene, RECORD_COUNT, scene & FORM_SWAPPED, path, &err));
	REQUIRE(file_read(path, &scenes[scene]) && unlink(path) == 0);
	pmt_trailer_write(&made.recording, (struct packer){ &trailer, is_swapped(scene) });
	REQUIRE(trailer.len >= BLOCK_OPENING_SIZE);
	scenes[scene].len -= trailer.len - BLOCK_OPENING_SIZE;
	if (with_seed)
		write_seed_for(scene, &made, roll(&made, 128));
}

int LLVMFuzzerInitialize(int *count, char ***arguments)
{
	for (unsigned scene = 0; scene < SCENE_COUNT; scene++)
		make_scene(scene, wants_seeds(*count, *arguments));
	if (wants_seeds(*count, *arguments))
		exit(EXIT_SUCCESS);
	prepare_views();
	return 0;
}

/* On the heap, where the sanitizer sees a read past the end. */
static void read_block_alone(const char *block, size_t size, bool swap)
{
	OWNED_MEMORY char *copy = memcpy(xmalloc(size), block, size);
	SCOPED(recording) recording = { 0 };
	struct read_status status = { 0 };

	evlist_add(&recording.evlist, &(struct perf_event_attr){ 0 }, NULL);
	REQUIRE(pmt_block_read(&recording, cursor_over(copy, size, swap), &status) != BLOCK_ABSENT);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	if (size < 2)
		return 0;

	unsigned scene = bytes[0] % SCENE_COUNT;
	size_t block_offset = scenes[scene].len - BLOCK_OPENING_SIZE;
	SCOPED(strbuf) whole = { 0 };

	strbuf_add(&whole, scenes[scene].at, scenes[scene].len);
	strbuf_add(&whole, bytes + 2, size - 2);
	read_block_alone(whole.at + block_offset, whole.len - block_offset, is_swapped(scene));

	SCOPED(memory_file) file = memory_file_of(whole.at, whole.len, false);

	view_recording(file.path, bytes[1]);
	return 0;
}
