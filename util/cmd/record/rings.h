/*
 * The rings of a set of counters, mapped within the locked-memory limit, as one source of records.
 * Each CPU has one ring that its sampled events share, and one for task records (mappings, names,
 * forks and exits), which a flood of samples then cannot push out. Helper events add others.
 *
 * It borrows the counters' descriptors and the evlist. One thread at a time.
 */
#pragma once

#include "cmd/record/helper_events.h"
#include "data/evlist.h"

struct rings;

struct rings_request {
	const struct counter *sampled;
	size_t sampled_count;
	const struct counter *tracker; /* writes the task records */
	const struct helper_events *helpers;
	const struct evlist *evlist;
	uint64_t sample_ring_bytes; /* rounded up to a power of two of pages; 0 for the default */
};

/* The size of the rings for samples, and how full they have been. */
struct rings_status {
	uint64_t bytes; /* of each */
	bool are_at_limit; /* the locked-memory limit leaves no room for larger ones */
	bool are_small; /* a short delay in reading them loses samples */
	bool were_half_full, were_full; /* ever; nearly full counts as full */
	uint64_t overflows; /* how many times one was found without room for a sample */
};

/* Context switches that may not be sampled have only small records, and rings of their own. */
static inline bool has_switch_rings(const struct counter *counter)
{
	return counter->attr.context_switch && counter->attr.exclude_kernel;
}

/* Adds a note if the rings are not of the size that was asked for. */
struct rings *rings_map(const struct rings_request *request, struct host *host, struct notes *notes,
			struct error *err);
void rings_free(struct rings *rings);
DEFINE_OWNED(rings);

/* The status changes as the rings are read. */
const struct rings_status *rings_status(const struct rings *rings);
/* Whether that CPU's sample ring had no room after the last record that was read from it. */
bool rings_ended_full(const struct rings *rings, int cpu);
/* Gives what each ring holds, ring by ring, then SOURCE_EMPTY; the next pull starts a new pass. */
struct record_source *rings_source(struct rings *rings);
/* Waits until a task record comes, the kernel signals samples, or `other_fd` is readable. */
bool rings_wait(struct rings *rings, int other_fd, int timeout_ms, struct error *err);
