#include "base/intervals.h"

void intervals_add(struct intervals *spans, uint64_t start, uint64_t end, uint32_t value)
{
	if (start < end)
		vector_push(spans, (struct interval){ start, end, value, HASHMAP_ABSENT });
}

static int compare_starts(const void *left, const void *right)
{
	const struct interval *a = left, *b = right;

	return (a->start > b->start) - (a->start < b->start);
}

void intervals_finish(struct intervals *spans)
{
	vector_sort(spans, compare_starts);
	for (size_t i = 0; i < spans->len; i++) {
		uint32_t earlier = i ? (uint32_t)i - 1 : HASHMAP_ABSENT;

		while (earlier != HASHMAP_ABSENT && spans->at[earlier].end <= spans->at[i].start)
			earlier = spans->at[earlier].earlier;
		spans->at[i].earlier = earlier;
	}
}

/* The last span that starts at or before `address`, or HASHMAP_ABSENT. */
static uint32_t last_before(const struct intervals *spans, uint64_t address)
{
	size_t low = 0, high = spans->len;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (spans->at[middle].start <= address)
			low = middle + 1;
		else
			high = middle;
	}
	return low ? (uint32_t)low - 1 : HASHMAP_ABSENT;
}

uint32_t intervals_find(const struct intervals *spans, uint64_t address)
{
	uint32_t best = HASHMAP_ABSENT;

	for (uint32_t i = last_before(spans, address); i != HASHMAP_ABSENT;
	     i = spans->at[i].earlier) {
		const struct interval *span = &spans->at[i];

		if (address < span->end && (best == HASHMAP_ABSENT || span->value > best))
			best = span->value;
	}
	return best;
}

static int compare_values(const void *left, const void *right)
{
	return COMPARE(*(const uint32_t *)left, *(const uint32_t *)right);
}

void intervals_list(const struct intervals *spans, uint64_t address, struct ids *values)
{
	size_t kept = 0;

	values->len = 0;
	for (uint32_t i = last_before(spans, address); i != HASHMAP_ABSENT;
	     i = spans->at[i].earlier) {
		if (address < spans->at[i].end)
			vector_push(values, spans->at[i].value);
	}
	vector_sort(values, compare_values);
	vector_for_each(const uint32_t, value, values) {
		if (!kept || values->at[kept - 1] != *value)
			values->at[kept++] = *value;
	}
	values->len = kept;
}
