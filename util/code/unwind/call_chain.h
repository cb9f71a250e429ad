/* The result of unwinding one sample. */
#pragma once

#include "data/record.h"

/* The most entries in a chain, markers included. So many leave a record well under 64 KiB. */
#define CALL_CHAIN_MAX 4096

/*
 * As the kernel lays one out, in the host's byte order: the sample's frames outside user space,
 * PERF_CONTEXT_USER, the ip, and return addresses. Each of those, minus 1, lies in the calling
 * instruction, or in the one that a signal interrupted. STACK_GAP may stand among them. The last
 * entry is `cut`, unless that is 0.
 */
struct call_chain {
	const uint64_t *ips;
	size_t count;
	enum stack_cut cut;
};
