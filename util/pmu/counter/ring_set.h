/*
 * The rings of some counters, mapped within the locked-memory limit. A set starts as { 0 }, owns
 * its mappings and borrows the descriptors. One thread at a time.
 */
#pragma once

#include "pmu/counter/counter.h"
#include "pmu/counter/ring.h"

enum ring_kind {
	RING_TASKS, /* MMAP, COMM, FORK and EXIT, kept apart so that samples cannot fill it */
	RING_TIMES, /* beside samples: context switches, or the counts that tasks write at exit */
	RING_EVENTS,
	RING_BACKUP, /* small samples that replace those lost from RING_EVENTS */
	RING_KINDS,
};

struct cpu_ring {
	enum ring_kind kind;
	int cpu;
	VECTOR(int) writers; /* the first is mapped, and the others are redirected into it */
	size_t watched; /* any writer wakes for the whole ring, so one is enough to poll */
	uint64_t full_at; /* where its head was when it was last found full */
	struct ring ring; /* `control` is NULL until it is mapped */
};

struct ring_set {
	VECTOR(struct cpu_ring) all;
	size_t mapped; /* how many of `all` are mapped */
	size_t count[RING_KINDS];
	uint64_t data_bytes[RING_KINDS]; /* what is wanted, and then what was granted */
};

/* Rounds up to a size that a ring can have. */
uint64_t ring_size_round_up(uint64_t bytes);
/* Adds one ring for each CPU, shared by all the counters. ring_set_map() maps it. */
void ring_set_add(struct ring_set *set, enum ring_kind kind, const struct counter *counters,
		  size_t count);
/* Maps the rings added since the last call, halving the largest kind until all fit. */
bool ring_set_map(struct ring_set *set, struct host *host, struct error *err);
void ring_set_release(struct ring_set *set);
