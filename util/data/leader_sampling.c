/* Expands a sample with PERF_SAMPLE_READ into one sample for each counter of its group. */
#include "data/leader_sampling.h"

#include "data/sample_layout.h"

bool leader_samples_begin(struct leader_samples *samples, const struct evlist *evlist,
			  const struct record *leader)
{
	uint64_t format = evlist->events.at[leader->event].attr.read_format;

	if (!(format & PERF_FORMAT_ID))
		return false;
	samples->leader = *leader;
	samples->counters = leader->sample.counters;
	if (format & PERF_FORMAT_GROUP)
		cursor_bytes(&samples->counters,
			     words_size(format & (PERF_FORMAT_GROUP | READ_TIME_FIELDS)));
	return true;
}

static uint64_t *last_value(struct leader_samples *samples, uint64_t id, uint32_t tid)
{
	uint32_t counter = hashmap_intern(&samples->counter_by_id, id, samples->counter_by_id.len);
	uint32_t index = hashmap_intern(&samples->value_by_counter_and_thread,
					hashmap_key(counter, tid), samples->values.len);

	if (index == samples->values.len)
		vector_push(&samples->values, 0);
	return &samples->values.at[index];
}

bool leader_samples_next(struct leader_samples *samples, const struct evlist *evlist,
			 struct record *record)
{
	const struct perf_event_attr *attr = &evlist->events.at[samples->leader.event].attr;
	struct cursor *c = &samples->counters;

	while (c->left) {
		uint64_t value = cursor_u64(c);

		if (!(attr->read_format & PERF_FORMAT_GROUP))
			cursor_bytes(c, words_size(attr->read_format & READ_TIME_FIELDS));

		uint64_t id = cursor_u64(c);
		uint32_t event = hashmap_get(&evlist->event_by_id, id);

		cursor_bytes(c, words_size(attr->read_format & PERF_FORMAT_LOST));
		if (event == HASHMAP_ABSENT)
			continue;

		/* Each thread counts an inherited event from zero, under its parent's id. */
		uint64_t *last = last_value(samples, id,
					    attr->inherit ? samples->leader.tid : NO_ID);
		uint64_t growth = value >= *last ? value - *last : value;

		*last = value;
		if (!growth)
			continue;
		*record = samples->leader;
		record->event = event;
		record->sample.period = growth;
		return true;
	}
	return false;
}

void leader_samples_forget(struct leader_samples *samples, uint32_t tid)
{
	for (uint32_t counter = 0; counter < samples->counter_by_id.len; counter++) {
		uint32_t index = hashmap_get(&samples->value_by_counter_and_thread,
					     hashmap_key(counter, tid));

		if (index != HASHMAP_ABSENT)
			samples->values.at[index] = 0;
	}
}

void leader_samples_release(struct leader_samples *samples)
{
	hashmap_release(&samples->counter_by_id);
	hashmap_release(&samples->value_by_counter_and_thread);
	vector_release(&samples->values);
}
