/*
 * The stacks of one event in a profile and its base, by run, and what they cost in each box of a
 * flame graph. It starts as { 0 }, and borrows the flame. One thread.
 */
#pragma once

#include "cmd/export/flame.h"
#include "profile/event_pair.h"

#define EVERY_COMM UINT32_MAX

struct changes {
	struct event_pair pair;
	struct interner comms; /* of both sides; threads pair by name alone */
	VECTOR(struct run_stack) stacks;
	struct ids pool; /* of the stacks' frames */
	size_t frame_count, most_depth;
};

/* The stacks that begin with `frames`. Its arrays are valid during a visit. */
struct change_box {
	const uint32_t *frames; /* of the flame */
	size_t depth; /* 0 for the root */
	const struct cost *total, *self; /* by run */
};

typedef void change_visitor(void *context, const struct change_box *box);

/* Returns false if there is no base, or it has nothing to compare `event` with. */
bool changes_init(struct changes *changes, const struct flame *flame, size_t event);
void changes_release(struct changes *changes);

/* Turns the stacks upside down, so that boxes start from the innermost frame. */
void changes_invert(struct changes *changes);
/* Visits each box of one of `comms`, or of EVERY_COMM, after its children. */
void changes_visit_boxes(const struct changes *changes, uint32_t comm, change_visitor *visit,
			 void *context);
/* Visits each function as a box of depth 1, wherever in a stack it is. Call it before inverting. */
void changes_visit_functions(const struct changes *changes, uint32_t comm, change_visitor *visit,
			     void *context);
