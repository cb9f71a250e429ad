/*
 * Any bytes as the code of a function that has no table, on each architecture that pmt decodes.
 *
 * libFuzzer: -runs=20000 -max_len=256
 */
#include "code/unwind/machine_code.h"

#include "code/unwind/cfi_infer.h"
#include "inputs.h"

#define STARTS 12

static void check_rule(const struct register_map *map, const struct cfi_rule *rule)
{
	REQUIRE(rule->target < map->count);
	REQUIRE(rule->source < map->count || rule->source == NO_REGISTER);
}

static void check_code(const struct register_map *map, struct cursor code, uint64_t offset)
{
	struct decoded decoded = machine_code_decode(map->arch, code, offset);
	struct cfi_rule saved[CFI_INFERRED_RULES_MAX];
	struct cfi_row row;
	uint64_t return_offset = 0;

	REQUIRE(decoded.flow == FLOW_STOP || (decoded.size && offset + decoded.size <= code.left));
	REQUIRE(decoded.move_count <= ARRAY_SIZE(decoded.moves));
	REQUIRE(machine_code_call_before(map->arch, code, offset).size <= offset);
	machine_code_find_calls(map->arch, code, offset, UINT64_MAX, decoded.target,
				&return_offset);
	REQUIRE(return_offset <= code.left);
	for (int is_return = 0; is_return < 2; is_return++) {
		if (!cfi_infer(map, code, offset, is_return, &row, saved))
			continue;
		REQUIRE(row.cfa.source < map->count && !row.cfa.in_memory);
		check_rule(map, &row.return_address);
		for (size_t i = 0; i < row.saved_count; i++)
			check_rule(map, &row.saved[i]);
	}
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	struct cursor code = cursor_over(bytes, size, false);

	for (uint64_t start = 0; start < STARTS; start++) {
		check_code(arch_registers(ARCH_X86_64), code, start);
		check_code(arch_registers(ARCH_ARM64), code, 4 * start);
	}
	return 0;
}
