#include "code/runtime/jit.h"

#include "code/runtime/jit_history.h"
#include "data/jit_section.h"
#include "unit.h"

#define LINES 300
/* No process has it, so there is no map to read. */
#define PID 5000001

static uint64_t roll(uint64_t *seed, uint64_t below)
{
	*seed = hash_u64(*seed + 1);
	return *seed % below;
}

/* The lines that may be at an address: the last that surely came before, and any that may have. */
static size_t list_possible(const struct jit_line *lines, uint64_t address, uint64_t time_ns,
			    uint32_t *numbers)
{
	size_t count = 0;

	for (const struct jit_line *line = lines; line < lines + LINES; line++) {
		if (address - line->start >= line->size || line->since_ns > time_ns)
			continue;
		if (line->by_ns <= time_ns)
			count = 0;
		numbers[count++] = line->number;
	}
	return count;
}

static void check_match(struct jit_history *history, const struct jit_line *lines, uint64_t address,
			uint64_t time_ns)
{
	struct jit_match match = { .until_ns = UINT64_MAX };
	uint32_t numbers[LINES];

	jit_history_match(history, address, time_ns, &match);
	assert_true(match.until_ns > time_ns);

	const uint64_t times[] = { time_ns, match.until_ns - 1 };

	for (size_t t = 0; t < ARRAY_SIZE(times); t++) {
		size_t count = list_possible(lines, address, times[t], numbers);

		assert_int_equal(match.len, MIN(count, ARRAY_SIZE(match.at)));
		for (size_t i = 0; i < MIN(count, match.len); i++)
			assert_int_equal(jit_candidate_line(match.at[i])->number, numbers[i]);
	}
}

TEST(a_history_agrees_with_a_plain_search)
{
	SCOPED(jit_history) history = { 0 };
	SCOPED(arena) arena = { 0 };
	struct jit_line lines[LINES], last = { 0 };
	uint64_t seed = 1;

	for (uint32_t i = 0; i < LINES; i++) {
		last.start = roll(&seed, 4096);
		last.size = 1 + roll(&seed, UINT64_C(2) << roll(&seed, 13));
		last.name = arena_printf(&arena, "f%u", i);
		last.since_ns += roll(&seed, 10);
		last.by_ns = last.since_ns + roll(&seed, 30);
		if (i)
			last.by_ns = MAX(last.by_ns, lines[i - 1].by_ns);
		last.number = i;
		lines[i] = last;
	}
	/* A recording has them out of order, and twice. */
	for (uint32_t i = 0; i < 2 * LINES; i++)
		jit_history_add(&history, lines[i * 7 % LINES]);
	assert_int_equal(history.lines.len, LINES);
	for (int i = 0; i < 20000; i++) {
		uint64_t address = roll(&seed, 6000);

		check_match(&history, lines, address, roll(&seed, last.by_ns + 10));
	}
}

static const char *name_at(struct dsos *dsos, struct jit_process *process, uint64_t address,
			   uint64_t time_ns)
{
	struct dso *dso = dsos_get(dsos, jit_process_locate(process, address, time_ns));
	const struct symbol *symbol = dso_find_symbol(dso, address);

	return symbol ? dso_symbol_name(dso, symbol) : "";
}

TEST(lines_travel_in_a_section_of_either_byte_order)
{
	struct jit_line lines[] = { { 0x100, 16, "_ZN1a1bEv", 10, 10, 1 },
				    { 0x108, 16, "c", 20, 30, 2 } };
	const struct embedded_jit embedded = { PID, 5, .lines = lines,
					       .line_count = ARRAY_SIZE(lines) };

	for (int swap = 0; swap < 2; swap++) {
		SCOPED(recording) recording = { 0 };
		SCOPED(strbuf) bytes = { 0 };
		OWNED(dsos) *dsos = dsos_new();

		jit_section_write(&embedded, (struct packer){ &bytes, swap });
		for (size_t size = 0; size <= bytes.len; size++)
			assert_int_equal(jit_section_read(&recording,
							  cursor_over(bytes.at, size, swap)),
					 size == bytes.len);
		dsos_add_embedded_jit(dsos, &recording.jit);

		struct jit_process *parent = jit_process_intern(dsos, PID, 5, NULL);
		struct jit_process *child = jit_process_intern(dsos, PID + 1, 15, parent);

		assert_string_equal(name_at(dsos, parent, 0x108, 6), "a::b()");
		assert_string_equal(name_at(dsos, parent, 0x108, 19), "a::b()");
		assert_string_equal(name_at(dsos, parent, 0x108, 20), "a::b() or c");
		assert_string_equal(name_at(dsos, parent, 0x108, 30), "c");
		assert_string_equal(name_at(dsos, child, 0x108, 40), "a::b()");
		assert_string_equal(
			name_at(dsos, jit_process_intern(dsos, PID, 50, NULL), 0x108, 60), "");
	}
}

TEST(names_that_were_saved_without_dates_stand)
{
	struct embedded_symbol of_parent = { 0x100, 16, "old" }, of_child = { 0x100, 16, "own" };
	struct embedded_dso both[] = {
		{ "/tmp/perf-5000001.map", .symbols = &of_parent, .symbol_count = 1 },
		{ "/tmp/perf-5000002.map",
		  { .inode = PID },
		  .symbols = &of_child,
		  .symbol_count = 1 },
	};
	OWNED(dsos) *dsos = dsos_new();

	dsos_add_embedded(dsos, &(struct embedded_dsos){ both, ARRAY_SIZE(both) });

	struct jit_process *parent = jit_process_intern(dsos, PID, 1, NULL);
	struct jit_process *child = jit_process_intern(dsos, PID + 1, 2, parent);

	assert_string_equal(name_at(dsos, parent, 0x101, 3), "old");
	assert_string_equal(name_at(dsos, child, 0x101, 3), "own");
}

RUN_TESTS(cmocka_unit_test(a_history_agrees_with_a_plain_search),
	  cmocka_unit_test(lines_travel_in_a_section_of_either_byte_order),
	  cmocka_unit_test(names_that_were_saved_without_dates_stand))
