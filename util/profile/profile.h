/*
 * Samples, added up. A location is (module, file offset), a stack is (parent, location), and a
 * weight is what one context spent in one stack, so memory follows the distinct stacks and not
 * the samples. Names come later, once for each location that a query needs. Every view reads
 * this type. It owns all that it points to.
 */
#pragma once

#include "base/map.h"
#include "base/notes.h"
#include "task/tasks.h"

#define NO_STACK UINT32_MAX

struct profile_event {
	const char *name;
	const char *requested; /* the event that this one stands in for, or NULL */
	bool simulated;
	uint64_t samples, period, lost;
};

/* Who was running. */
struct context {
	uint32_t event;
	uint32_t pid, tid, cpu;
	const char *comm;
};

struct stack {
	uint32_t parent; /* the caller, which has a lower index, or NO_STACK */
	uint32_t location;
};

struct weight {
	uint32_t context, stack;
	uint64_t samples, period;
};

struct profile {
	VECTOR(struct profile_event) events;
	VECTOR(struct context) contexts;
	VECTOR(struct location) locations;
	VECTOR(struct stack) stacks;
	VECTOR(struct weight) weights;
	struct modules *modules;
	struct notes notes; /* every view repeats them */
	struct arena arena;
};

struct profile *profile_new(void);
void profile_free(struct profile *profile);
DEFINE_OWNED(profile);
