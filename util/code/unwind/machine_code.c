/* Decodes instructions by architecture, and finds the calls among them. */
#include "code/unwind/machine_code.h"

struct decoded machine_code_decode(enum arch arch, struct cursor code, uint64_t offset)
{
	if (arch == ARCH_X86_64)
		return machine_code_decode_x86(code, offset);
	if (arch == ARCH_ARM64)
		return machine_code_decode_arm64(code, offset);
	return (struct decoded){ FLOW_STOP };
}

struct decoded machine_code_call_before(enum arch arch, struct cursor code, uint64_t offset)
{
	/* The sizes of x86's calls without their prefixes, the direct one first. */
	static const uint8_t sizes[] = { 5, 2, 3, 4, 6, 7 };

	for (size_t i = 0; i < sizeof(sizes); i++) {
		struct decoded call = machine_code_decode(arch, code, offset - sizes[i]);

		if (call.size == sizes[i] && (arch == ARCH_X86_64 || call.size == 4) &&
		    (call.flow == FLOW_CALL || call.flow == FLOW_CALL_INDIRECT))
			return call;
	}
	return (struct decoded){ FLOW_STOP };
}

unsigned machine_code_find_calls(enum arch arch, struct cursor code, uint64_t start, uint64_t size,
				 uint64_t target, uint64_t *return_offset)
{
	const uint8_t x86_call = 0xe8;
	unsigned count = 0;

	for (uint64_t at = start; at - start < size && at < code.left;
	     at += arch == ARCH_X86_64 ? 1 : 4) {
		if (arch == ARCH_X86_64 && code.at[at] != x86_call)
			continue;

		struct decoded call = machine_code_decode(arch, code, at);

		if (call.flow == FLOW_CALL && call.target == target) {
			*return_offset = at + call.size;
			count++;
		}
	}
	return count;
}
