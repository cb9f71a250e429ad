/* Steps through a sample's call chain, past its context markers. */
#include "code/task/callchain_cursor.h"

#include "data/deferred_callchain.h"

/* The default of kernel.perf_event_max_stack, at which the kernel stops without a word. */
#define USUAL_MAX_STACK 127

static uint32_t cpumode_of(uint64_t marker)
{
	switch (marker) {
	case PERF_CONTEXT_KERNEL:
		return PERF_RECORD_MISC_KERNEL;
	case PERF_CONTEXT_USER:
		return PERF_RECORD_MISC_USER;
	case PERF_CONTEXT_GUEST_KERNEL:
		return PERF_RECORD_MISC_GUEST_KERNEL;
	default:
		return PERF_RECORD_MISC_CPUMODE_UNKNOWN;
	}
}

/* Once a function has saved its link register, the next entry is the same return address. */
static bool repeats_link(const struct callchain_cursor *chain, size_t index, uint64_t ip,
			 struct cursor rest)
{
	return chain->has_link_slot && index == 1 && rest.left >= sizeof(ip) &&
	       cursor_u64(&rest) == ip;
}

void callchain_cursor_read(struct callchain_cursor *chain, const struct record *record,
			   struct cursor addresses, const struct perf_event_attr *attr)
{
	struct callchain_frame frame = { record->sample.ip, record_cpumode(record), false };
	size_t count = 0, len = 0, first_of_mode = 0;

	chain->frames.len = 0;
	chain->cut = STACK_WHOLE;
	chain->has_gap = false;
	vector_reserve(&chain->frames, 1 + addresses.left / sizeof(uint64_t));
	if (!chain->verbatim)
		chain->frames.at[len++] = frame;
	while (addresses.left >= sizeof(uint64_t)) {
		frame.ip = cursor_u64(&addresses);
		if (frame.ip == CONTEXT_USER_DEFERRED) {
			chain->cut = STACK_CUT_REGISTERS;
			break;
		}
		if (frame.ip >= PERF_CONTEXT_MAX) {
			frame = (struct callchain_frame){ .cpumode = cpumode_of(frame.ip) };
			first_of_mode = count;
			continue;
		}
		if (frame.ip == STACK_GAP) {
			chain->frames.at[len++] = (struct callchain_frame){ STACK_GAP,
									    frame.cpumode };
			chain->has_gap = true;
			continue;
		}
		chain->cut = stack_cut_of(frame.ip);
		if (chain->cut)
			break;

		/* The chain repeats the sample's address, or with precise sampling one near it. */
		bool is_repeat = (!count && frame.cpumode == record_cpumode(record)) ||
				 repeats_link(chain, count - first_of_mode, frame.ip, addresses);

		if ((frame.ip && !is_repeat) || chain->verbatim)
			chain->frames.at[len++] = frame;
		count++;
		frame.is_return = true;
	}
	chain->frames.len = len;
	if (!chain->cut && !(attr->sample_type & PERF_SAMPLE_STACK_USER) &&
	    count == (attr->sample_max_stack ? attr->sample_max_stack : USUAL_MAX_STACK))
		chain->cut = STACK_CUT_DEPTH;
}
