/* Finds the intervals that hold an address, among sorted ones that may overlap. */
#include "base/intervals.h"

void intervals_add(struct intervals *intervals, uint64_t start, uint64_t end, uint32_t value)
{
	if (start < end)
		vector_push(intervals, (struct interval){ start, end, value, HASHMAP_ABSENT });
}

static int compare_starts(const void *left, const void *right)
{
	const struct interval *a = left, *b = right;

	return (a->start > b->start) - (a->start < b->start);
}

void intervals_finish(struct intervals *intervals)
{
	vector_sort(intervals, compare_starts);
	for (size_t i = 0; i < intervals->len; i++) {
		uint32_t earlier = i ? (uint32_t)i - 1 : HASHMAP_ABSENT;

		while (earlier != HASHMAP_ABSENT &&
		       intervals->at[earlier].end <= intervals->at[i].start)
			earlier = intervals->at[earlier].earlier;
		intervals->at[i].earlier = earlier;
	}
}

/* The last interval that starts at or before `address`, or HASHMAP_ABSENT. */
static uint32_t last_before(const struct intervals *intervals, uint64_t address)
{
	size_t low = 0, high = intervals->len;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (intervals->at[middle].start <= address)
			low = middle + 1;
		else
			high = middle;
	}
	return low ? (uint32_t)low - 1 : HASHMAP_ABSENT;
}

uint32_t intervals_find(const struct intervals *intervals, uint64_t address)
{
	uint32_t best = HASHMAP_ABSENT;

	for (uint32_t i = last_before(intervals, address); i != HASHMAP_ABSENT;
	     i = intervals->at[i].earlier) {
		const struct interval *interval = &intervals->at[i];

		if (address < interval->end && (best == HASHMAP_ABSENT || interval->value > best))
			best = interval->value;
	}
	return best;
}

static int compare_values(const void *left, const void *right)
{
	return COMPARE(*(const uint32_t *)left, *(const uint32_t *)right);
}

void intervals_list(const struct intervals *intervals, uint64_t address, struct ids *values)
{
	size_t kept = 0;

	values->len = 0;
	for (uint32_t i = last_before(intervals, address); i != HASHMAP_ABSENT;
	     i = intervals->at[i].earlier) {
		if (address < intervals->at[i].end)
			vector_push(values, intervals->at[i].value);
	}
	vector_sort(values, compare_values);
	vector_for_each(const uint32_t, value, values) {
		if (!kept || values->at[kept - 1] != *value)
			values->at[kept++] = *value;
	}
	values->len = kept;
}
