/*
 * A profile's stacks, merged by frame. A node is (parent, frame), and lies under a root that stands
 * for whatever its user groups by: an event, a thread, an input. Work follows the distinct stacks,
 * whatever their depth, and nothing recurses. Set `frames`, which it borrows, and zero the rest.
 * One thread.
 */
#pragma once

#include "profile/frames.h"

#define NO_NODE UINT32_MAX

struct cost {
	uint64_t samples, period;
};

struct call_node {
	uint32_t parent; /* has a lower index; NO_NODE in a root, which has no frame */
	uint32_t frame;
	uint32_t first_child, next_sibling;
	struct cost self, total;
};

struct call_tree {
	struct frames *frames;
	VECTOR(struct call_node) nodes;
	struct hashmap children; /* from parent and frame */
	VECTOR(struct placed_stack) stacks;
	struct ids path;
};

uint32_t call_tree_add_root(struct call_tree *tree);
/* The node of `frame` under `parent`, added on first sight. */
uint32_t call_tree_child(struct call_tree *tree, uint32_t parent, uint32_t frame);
/* It is quickest to add all the entries of one root before those of the next. */
void call_tree_add(struct call_tree *tree, uint32_t root, const struct hist_entry *entry);
/* Works out the totals. Nothing may be added afterwards. */
void call_tree_finish(struct call_tree *tree);
void call_tree_release(struct call_tree *tree);

/* A depth-first walk, which meets each node under `root` twice: entering it, and leaving it. */
struct call_walk {
	uint32_t root, node; /* both start as the root */
	bool leaving;
};

bool call_tree_step(const struct call_tree *tree, struct call_walk *walk);

static inline void cost_add(struct cost *sum, struct cost cost)
{
	sum->samples += cost.samples;
	sum->period = add_saturating(sum->period, cost.period);
}

/* A cost may have a period and no samples, or the reverse. */
static inline bool cost_is_zero(struct cost cost)
{
	return !cost.samples && !cost.period;
}

/* For sorting the highest first. */
static inline int cost_compare(struct cost a, struct cost b)
{
	return a.period != b.period ? COMPARE(b.period, a.period) : COMPARE(b.samples, a.samples);
}
