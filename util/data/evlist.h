/*
 * The events of one recording or live stream, each an evsel with its attr and ids. The layout of a
 * record depends on the attr of its event, so records are parsed and encoded through the evlist.
 * It starts as { 0 } and owns what is added to it. Once filled, any thread may use it.
 */
#pragma once

#include "base/clock.h"
#include "base/hashmap.h"
#include "base/strbuf.h"
#include "data/record.h"

#define RECORD_HEADER_SIZE 8u

/* Where a field is, in bytes: from the start of a sample, and from the end of other records. */
struct field_offset {
	uint8_t in_sample, in_trailer; /* 0 if it is absent */
};

/* Where an event's samples come from. Recordings hold these: never renumber. */
enum sample_origin {
	ORIGIN_SAMPLED,
	ORIGIN_SIMULATED, /* a sample is one instruction, and its period an exact count */
	ORIGIN_SIMULATED_PART, /* the same, but part of the run is missing */
};

struct evsel {
	struct perf_event_attr attr; /* fixed once the event is added */
	const char *name; /* NULL if the stream does not say; see evsel_set_name() */
	const char *requested; /* the event that this one stands in for, or NULL */
	const char *substitution_reason;
	enum sample_origin origin;
	bool is_wall_time; /* a clock of record --off-cpu, which also has samples of waits */
	VECTOR(uint64_t) ids;
	struct field_offset id_offset, time_offset;
	uint8_t fixed_size; /* of a sample, from its header to its period */
};

struct evlist {
	VECTOR(struct evsel) events;
	struct hashmap event_by_id;
	bool swap; /* the bytes are in the other order than the host's */
	bool time_offset_varies;
	uint8_t sample_time_offset; /* if every sample is sorted by a time there, else 0 */
	struct arena arena;
};

static inline bool attr_is_clock(const struct perf_event_attr *attr)
{
	return attr->type == PERF_TYPE_SOFTWARE && (attr->config == PERF_COUNT_SW_CPU_CLOCK ||
						    attr->config == PERF_COUNT_SW_TASK_CLOCK);
}

/* The time between two samples, or 0 if it depends on the workload. */
static inline uint64_t attr_sample_interval_ns(const struct perf_event_attr *attr)
{
	if (attr->freq)
		return attr->sample_freq ? NS_PER_SECOND / attr->sample_freq : 0;
	return attr_is_clock(attr) ? attr->sample_period : 0;
}

static inline bool attr_has_stacks(const struct perf_event_attr *attr)
{
	return attr->sample_type & (PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_STACK_USER);
}

/* Reads RECORD_HEADER_SIZE bytes. */
static inline struct perf_event_header evlist_header(const struct evlist *evlist,
						     const uint8_t *bytes)
{
	struct perf_event_header header;

	memcpy(&header, bytes, sizeof(header));
	if (evlist->swap)
		return (struct perf_event_header){ bswap_32(header.type), bswap_16(header.misc),
						   bswap_16(header.size) };
	return header;
}

/* A prefix for an event's name, in formats that have no other way to say "simulated". */
static inline const char *origin_prefix(enum sample_origin origin)
{
	if (origin == ORIGIN_SAMPLED)
		return "";
	return origin == ORIGIN_SIMULATED ? "simulated:" : "simulated-partial:";
}

/* The same, as a suffix for a heading. */
static inline const char *origin_suffix(enum sample_origin origin)
{
	if (origin == ORIGIN_SAMPLED)
		return "";
	return origin == ORIGIN_SIMULATED ? " (simulated)" : " (simulated, partial)";
}

/* Returns the new event's index. */
uint32_t evlist_add(struct evlist *evlist, const struct perf_event_attr *attr, const char *name);
void evlist_add_id(struct evlist *evlist, uint32_t event, uint64_t id);
void evlist_release(struct evlist *evlist);
/* Sets the name, which must be in the evlist's arena, and `is_wall_time`. */
void evsel_set_name(struct evsel *event, const char *name);

/* The index of a record's event, or HASHMAP_ABSENT for a sample with an unknown id. */
uint32_t evlist_find_event(const struct evlist *evlist, const uint8_t *bytes, uint32_t size);

/* The slow path of evlist_sort_time_ns(). */
uint64_t evlist_find_sort_time_ns(const struct evlist *evlist, const uint8_t *bytes, uint32_t size);

/*
 * The time to sort a whole record by, found without parsing it. It is 0 throughout a stream
 * that lacks sample_id_all, where only the order of the bytes relates samples to mappings.
 */
static inline uint64_t evlist_sort_time_ns(const struct evlist *evlist, const uint8_t *bytes,
					   uint32_t size)
{
	uint64_t time_ns;

	if (!evlist->sample_time_offset || evlist->swap ||
	    evlist_header(evlist, bytes).type != PERF_RECORD_SAMPLE ||
	    evlist->sample_time_offset + sizeof(time_ns) > size)
		return evlist_find_sort_time_ns(evlist, bytes, size);
	memcpy(&time_ns, bytes + evlist->sample_time_offset, sizeof(time_ns));
	return time_ns;
}

/*
 * Parses one whole record of the kernel's. A type with no member in `struct record` gets the
 * common fields. Returns false if it is malformed, or is a sample of no known event.
 */
bool evlist_parse_record(const struct evlist *evlist, const uint8_t *bytes, uint32_t size,
			 struct record *record);
/*
 * Appends the bytes of a SAMPLE, MMAP, MMAP2, COMM, FORK, EXIT, READ, LOST or LOST_SAMPLES record,
 * as the kernel would write it for the record's event.
 */
void evlist_encode_record(const struct evlist *evlist, const struct record *record,
			  struct strbuf *out);
/*
 * Appends the bytes of a parsed sample, with `callchain` in place of its own and without the user
 * registers and stack that it was unwound from. All other bytes stay. Host byte order only.
 */
void sample_splice_callchain(const struct record *record, struct cursor callchain,
			     struct strbuf *out);
