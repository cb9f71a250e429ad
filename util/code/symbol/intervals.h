/*
 * Address ranges that may nest or overlap.
 * It starts as { 0 }: add, finish, then look up, as often as needed. One thread.
 */
#pragma once

#include "base/hashmap.h"

struct span {
	uint64_t start, end;
	uint32_t value;
	uint32_t earlier; /* the nearest span before this one that reaches its start */
};

VECTOR_TYPE(spans, struct span);

void spans_add(struct spans *spans, uint64_t start, uint64_t end, uint32_t value);
void spans_finish(struct spans *spans);
/* The highest value among the spans that hold `address`, or MAP_ABSENT. */
uint32_t spans_find(const struct spans *spans, uint64_t address);
/* Replaces `values` with those of all the spans that hold `address`: ascending, each once. */
void spans_list(const struct spans *spans, uint64_t address, struct ids *values);
