/*
 * Address ranges that may nest or overlap.
 * It starts as { 0 }: add, finish, then look up, as often as needed. One thread.
 */
#pragma once

#include "base/hashmap.h"

struct interval {
	uint64_t start, end;
	uint32_t value;
	uint32_t earlier; /* the nearest interval before this one that reaches its start */
};

VECTOR_TYPE(intervals, struct interval);

void intervals_add(struct intervals *intervals, uint64_t start, uint64_t end, uint32_t value);
void intervals_finish(struct intervals *intervals);
/* The highest value among the intervals that hold `address`, or HASHMAP_ABSENT. */
uint32_t intervals_find(const struct intervals *intervals, uint64_t address);
/* Replaces `values` with those of all the intervals that hold `address`: ascending, each once. */
void intervals_list(const struct intervals *intervals, uint64_t address, struct ids *values);
