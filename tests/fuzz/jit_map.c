/*
 * A runtime's map, with one line written at each moment. An address belongs to the last line so far
 * that holds it.
 * libFuzzer: -runs=50000 -max_len=1024
 */
#include "code/runtime/jit_map.h"

#include "code/runtime/jit_history.h"
#include "inputs.h"

static void check_lookup(struct jit_history *history, const struct jit_lines *lines,
			 uint64_t address, uint64_t time_ns)
{
	struct jit_match match = { 0 };
	const char *name = NULL;

	vector_for_each(const struct jit_line, line, lines)
		if (address - line->start < line->size && line->by_ns <= time_ns)
			name = line->name;
	REQUIRE(jit_history_match(history, address, time_ns, &match) == (name != NULL));
	REQUIRE(name ? match.len == 1 && jit_candidate_line(match.at[0])->name == name :
		       !match.len);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	SCOPED(arena) arena = { 0 };
	SCOPED(jit_history) history = { 0 };
	struct jit_lines lines = { 0 };

	jit_map_parse((const char *)bytes, size, &arena, &lines);
	vector_for_each(struct jit_line, line, &lines) {
		line->since_ns = line->by_ns = line->number = line - lines.at;
		jit_history_add(&history, *line);
	}
	vector_for_each(const struct jit_line, line, &lines) {
		REQUIRE(*line->name && !strchr(line->name, '\n'));
		for (uint64_t before = 0; before < 2; before++) {
			check_lookup(&history, &lines, line->start - before, line->by_ns);
			check_lookup(&history, &lines, line->start + line->size - before,
				     lines.len);
		}
	}
	vector_release(&lines);
	return 0;
}
