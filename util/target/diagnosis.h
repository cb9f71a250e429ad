/*
 * Why the kernel refused. Facts about this process are gathered only after a refusal, and the
 * judgement is a pure function of them. No obstacle is blamed before it has been checked.
 */
#pragma once

#include "base/error.h"
#include "host/machine.h"

/*
 * Explains why mmap() gave `cause` for one of `ring_count` rings, each of `ring_bytes` with its
 * header page. For locked memory it names the limit and the amount needed. Returns false.
 */
bool diagnose_ring_refusal(int cause, size_t ring_count, uint64_t ring_bytes,
			   struct machine *machine, struct error *err);
