/* Keeps a recording's events, and finds a record's event and time without parsing it. */
#include "data/evlist.h"

#include "data/sample_layout.h"

/*
 * Fields are not laid out in the order of their bits, so the caller names those that come before
 * `field` in a sample, and after it in a trailer.
 */
static struct field_offset find_offset(const struct perf_event_attr *attr, uint64_t field,
				       uint64_t before_in_sample, uint64_t after_in_trailer)
{
	uint64_t type = attr->sample_type;
	struct field_offset where = { 0 };

	if (type & field) {
		where.in_sample = RECORD_HEADER_SIZE + words_size(type & before_in_sample);
		if (attr->sample_id_all)
			where.in_trailer = words_size(field | (type & after_in_trailer));
	}
	return where;
}

static struct field_offset find_id(const struct perf_event_attr *attr)
{
	if (attr->sample_type & PERF_SAMPLE_IDENTIFIER)
		return find_offset(attr, PERF_SAMPLE_IDENTIFIER, 0, 0);
	return find_offset(attr, PERF_SAMPLE_ID,
			   PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR,
			   PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU);
}

static struct field_offset find_time(const struct perf_event_attr *attr)
{
	return find_offset(attr, PERF_SAMPLE_TIME,
			   PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID,
			   TRAILER_FIELDS & ~(uint64_t)PERF_SAMPLE_TID);
}

/* Only its name tells a recording's wall time from CPU time, so that other readers see a clock. */
void evsel_set_name(struct evsel *event, const char *name)
{
	event->name = name;
	event->is_wall_time = attr_is_clock(&event->attr) && name && !strcmp(name, WALL_TIME_NAME);
}

uint32_t evlist_add(struct evlist *evlist, const struct perf_event_attr *attr, const char *name)
{
	struct evsel *event = vector_add(&evlist->events);
	const struct evsel *first = evlist->events.at;

	event->attr = *attr;
	evsel_set_name(event, arena_strdup(&evlist->arena, name));
	event->id_offset = find_id(attr);
	event->time_offset = find_time(attr);
	event->fixed_size = RECORD_HEADER_SIZE + words_size(attr->sample_type & FIXED_FIELDS);
	if (event->time_offset.in_sample != first->time_offset.in_sample ||
	    event->time_offset.in_trailer != first->time_offset.in_trailer)
		evlist->time_offset_varies = true;
	evlist->sample_time_offset = evlist->time_offset_varies || !first->time_offset.in_trailer ?
					     0 :
					     first->time_offset.in_sample;
	return evlist->events.len - 1;
}

void evlist_add_id(struct evlist *evlist, uint32_t event, uint64_t id)
{
	vector_push(&evlist->events.at[event].ids, id);
	hashmap_put(&evlist->event_by_id, id, event);
}

void evlist_release(struct evlist *evlist)
{
	vector_for_each(struct evsel, event, &evlist->events)
		vector_release(&event->ids);
	vector_release(&evlist->events);
	hashmap_release(&evlist->event_by_id);
	arena_release(&evlist->arena);
	*evlist = (struct evlist){ 0 };
}

/* Gives 0 for a field that is absent, or that the record is too short to hold. */
static inline uint64_t peek(const struct evlist *evlist, const uint8_t *bytes, uint32_t size,
			    struct field_offset where)
{
	bool is_sample = evlist_header(evlist, bytes).type == PERF_RECORD_SAMPLE;
	uint64_t offset = is_sample ? where.in_sample : size - where.in_trailer;

	if (offset < RECORD_HEADER_SIZE || offset + WORD > size)
		return 0;

	struct cursor field = cursor_over(bytes + offset, WORD, evlist->swap);

	return cursor_u64(&field);
}

/* Synthesized records carry id 0, and are laid out as the first event's. */
uint32_t evlist_find_event(const struct evlist *evlist, const uint8_t *bytes, uint32_t size)
{
	uint64_t id = peek(evlist, bytes, size, evlist->events.at[0].id_offset);
	uint32_t event = hashmap_get(&evlist->event_by_id, id);

	if (event != HASHMAP_ABSENT)
		return event;
	return id && evlist_header(evlist, bytes).type == PERF_RECORD_SAMPLE ? HASHMAP_ABSENT : 0;
}

uint64_t evlist_find_sort_time_ns(const struct evlist *evlist, const uint8_t *bytes, uint32_t size)
{
	uint32_t event = evlist->time_offset_varies ? evlist_find_event(evlist, bytes, size) : 0;

	if (event >= evlist->events.len || !evlist->events.at[event].time_offset.in_trailer)
		return 0;
	return peek(evlist, bytes, size, evlist->events.at[event].time_offset);
}
