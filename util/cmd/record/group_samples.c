/* Replaces each sample that has its group's counts with samples that have periods. */
#include "cmd/record/group_samples.h"

#include "cmd/record/attr.h"

static void observe(struct group_samples *samples, const struct record *record)
{
	if (record->type == PERF_RECORD_LOST) {
		samples->has_lost = true;
		hashmap_release(&samples->seen_since_loss);
		samples->seen_since_loss = (struct hashmap){ 0 };
	} else if (record->type == PERF_RECORD_FORK) {
		leader_samples_forget(&samples->leader, record->tid);
		if (samples->has_lost)
			hashmap_put(&samples->seen_since_loss, hashmap_key(0, record->tid), 0);
	}
}

/*
 * A counter's first sample after a loss may hold the growth of all the lost ones, which is not its
 * function's. That is left to unsampled.c.
 */
static bool follows_loss(struct group_samples *samples, const struct record *leader)
{
	struct hashmap *seen = &samples->seen_since_loss;
	uint32_t tid = samples->raw_evlist->events.at[leader->event].attr.inherit ? leader->tid :
										    NO_ID;
	uint64_t key = hashmap_key((uint32_t)leader->sample.id, tid);

	if (!samples->has_lost || hashmap_get(seen, key) != HASHMAP_ABSENT)
		return false;
	hashmap_put(seen, key, 0);
	return hashmap_get(seen, hashmap_key(0, tid)) == HASHMAP_ABSENT;
}

/* The stages edit a sample's bytes and the recorder writes them, so each needs its own. */
static void encode_members(struct group_samples *samples)
{
	bool is_kept = !follows_loss(samples, &samples->leader.leader);
	struct record member;

	strbuf_truncate(&samples->bytes, 0);
	samples->offset = 0;
	while (leader_samples_next(&samples->leader, samples->raw_evlist, &member))
		if (is_kept)
			evlist_encode_record(&samples->plain_evlist, &member, &samples->bytes);
}

static enum record_source_result next_record(struct record_source *source, struct record *record,
					     struct error *err)
{
	struct group_samples *samples = CONTAINER_OF(source, struct group_samples, source);
	const struct evlist *evlist = &samples->plain_evlist;

	while (samples->offset == samples->bytes.len) {
		enum record_source_result result = record_source_next(samples->from, record, err);

		if (result == SOURCE_RECORD)
			observe(samples, record);
		if (result != SOURCE_RECORD || record->type != PERF_RECORD_SAMPLE ||
		    !record->sample.counters.left ||
		    !leader_samples_begin(&samples->leader, samples->raw_evlist, record))
			return result;
		encode_members(samples);
	}

	const uint8_t *bytes = (const uint8_t *)samples->bytes.at + samples->offset;
	uint32_t size = evlist_header(evlist, bytes).size;

	samples->offset += size;
	evlist_parse_record(evlist, bytes, size, record);
	return SOURCE_RECORD;
}

struct record_source *group_samples_init(struct group_samples *samples, struct record_source *from,
					 const struct evlist *raw_evlist)
{
	bool is_needed = false;

	vector_for_each(const struct evsel, event, &raw_evlist->events)
		is_needed |= attr_reads_group(&event->attr);
	if (!is_needed)
		return from;
	*samples = (struct group_samples){ { next_record }, from, raw_evlist };
	vector_for_each(const struct evsel, event, &raw_evlist->events) {
		struct perf_event_attr attr = attr_without_group(event->attr);
		uint32_t index = evlist_add(&samples->plain_evlist, &attr, NULL);

		vector_for_each(const uint64_t, id, &event->ids)
			evlist_add_id(&samples->plain_evlist, index, *id);
	}
	return &samples->source;
}

void group_samples_release(struct group_samples *samples)
{
	evlist_release(&samples->plain_evlist);
	leader_samples_release(&samples->leader);
	hashmap_release(&samples->seen_since_loss);
	strbuf_release(&samples->bytes);
}
