/* A sample's call chain as frames, innermost first. It starts as { 0 }, and is reused. */
#pragma once

#include "base/vector.h"
#include "code/task/tasks.h"

struct callchain_frame {
	uint64_t ip;
	uint32_t cpumode;
	uint32_t is_return; /* the call is the instruction before `ip` */
};

struct callchain_cursor {
	/* Never empty: the first is the sample's own address. */
	VECTOR(struct callchain_frame) frames;
	enum stack_cut cut;
	bool has_gap; /* the address of some frame is STACK_GAP */
	bool has_link_slot; /* set this if the second entry of each mode is POWER's link register */
	bool verbatim; /* set this to get the entries as recorded instead, zeros included */
};

/* `addresses` is the sample's call chain, or the one that was unwound from it. */
void callchain_cursor_read(struct callchain_cursor *chain, const struct record *record,
			   struct cursor addresses, const struct perf_event_attr *attr);

/* SKID_IP in the place of an unmapped kernel address, if only user mode was sampled. */
static inline struct location location_or_skid(struct location location, unsigned cpumode,
					       bool is_user_only)
{
	if (!location.dso && is_user_only && !mark_name(location.file_offset) &&
	    (cpumode == PERF_RECORD_MISC_KERNEL || location.file_offset >> 63))
		location.file_offset = SKID_IP;
	return location;
}

static inline void callchain_cursor_release(struct callchain_cursor *chain)
{
	vector_release(&chain->frames);
}
