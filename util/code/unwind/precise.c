/*
 * Joins the address of a precise sample to its stack. On x86 the CPU notes an instruction, and
 * interrupts some time later. The sample's address is that of the instruction, but its stack is
 * that of the interrupt, by when the program may have made calls or returned.
 */
#include "code/unwind/walk.h"

/* How many calls may lie between the sampled instruction and the interrupt. */
#define MOST_CALLS 4

/* False if the frame's return address shows that its registers do not belong together. */
static bool has_plausible_caller(const struct walk *walk, uint64_t pc)
{
	struct code_location location = walk_find_code(walk, pc), caller;
	const struct cfi_row *row = walk_find_row(walk, pc, false);
	struct frame_state frame = walk->frame;

	if (!row || row->kind != CFI_RULES || row->is_signal_frame)
		return true;
	frame.values[frame.map->pc] = pc;

	enum step step = frame_step_by_rules(&frame, row);

	if (step != STEP_DONE)
		return step == STEP_PAST_COPY;
	caller = walk_find_code(walk, frame.values[frame.map->pc]);
	if (!caller.cfi || !cfi_has_code(caller.cfi))
		return caller.cfi;

	struct decoded call = cfi_call_before(caller.cfi, caller.file_offset);

	if (call.flow == FLOW_STOP)
		return cfi_find(caller.cfi, caller.file_offset, true)->is_signal_frame;
	if (call.flow != FLOW_CALL || !cfi_is_described(caller.cfi, call.target))
		return true;
	return cfi_may_jump_to(caller.cfi, call.target,
			       caller.cfi == location.cfi ? location.file_offset : 0);
}

/*
 * AMD's IBS replaces only the address among the registers, and the kernel's chain starts with the
 * right one. Intel's PEBS does the same, or replaces them all.
 */
bool precise_choose_pc(struct walk *walk, uint64_t interrupted_ip)
{
	uint64_t *pc = &walk->frame.values[walk->frame.map->pc];

	if (interrupted_ip &&
	    (has_plausible_caller(walk, interrupted_ip) || !has_plausible_caller(walk, *pc)))
		*pc = interrupted_ip;
	return interrupted_ip || has_plausible_caller(walk, *pc);
}

/* Puts `count` addresses in the place of all that come before `end`. */
static void replace_start(struct unwinder *unwinder, size_t end, const uint64_t *ips, size_t count)
{
	size_t kept = MIN(unwinder->count - end, CALL_CHAIN_MAX - 2 - count);

	memmove(unwinder->ips + 1 + count, unwinder->ips + end, kept * sizeof(*ips));
	memcpy(unwinder->ips + 1, ips, count * sizeof(*ips));
	unwinder->ips[0] = PERF_CONTEXT_USER;
	unwinder->count = 1 + count + kept;
}

void precise_fit_chain(struct walk *walk, uint64_t ip, size_t first)
{
	struct unwinder *unwinder = walk->unwinder;
	struct code_location sampled = walk_find_code(walk, ip);
	size_t end = MIN(unwinder->count, first + MOST_CALLS + 1);

	if (!sampled.cfi)
		return;

	uint64_t function = cfi_function_start(sampled.cfi, sampled.file_offset);

	if (!function) {
		replace_start(unwinder, first + 1, &ip, 1);
		return;
	}
	/* The function may still be on the stack. */
	for (size_t i = first; i < end; i++) {
		struct code_location location = walk_find_code(walk,
							       unwinder->ips[i] - (i > first));

		if (location.cfi == sampled.cfi &&
		    cfi_function_start(location.cfi, location.file_offset) == function) {
			replace_start(unwinder, i + 1, &ip, 1);
			return;
		}
	}
	/* Or it has returned, and its caller may be. */
	for (size_t i = first; i < end; i++) {
		struct code_location location = walk_find_code(walk,
							       unwinder->ips[i] - (i > first));
		uint64_t call = location.cfi == sampled.cfi ?
					cfi_find_call(location.cfi, location.file_offset,
						      function) :
					0;

		if (call) {
			replace_start(unwinder, i + 1, (uint64_t[]){ ip, call + location.bias }, 2);
			return;
		}
	}
	replace_start(unwinder, first + 1, (uint64_t[]){ ip, STACK_GAP }, 2);
}
