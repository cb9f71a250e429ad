/*
 * Between records and their bytes. The layout of a record depends on the attr of its event, so a
 * codec holds the events of one stream. It starts as { 0 } and owns what is added to it.
 * Once filled, any thread may use it.
 */
#pragma once

#include "base/map.h"
#include "base/strbuf.h"
#include "stream/record.h"

struct stream_event {
	struct perf_event_attr attr;
	const char *name;
	const char *requested; /* the event that this one stands in for, or NULL */
	const char *substitution_reason;
	VECTOR(uint64_t) ids;
};

struct codec {
	VECTOR(struct stream_event) events;
	struct map event_by_id;
	bool swap; /* the bytes are in the other order than the host's */
	struct arena arena;
};

/* Returns the new event's index. */
uint32_t codec_add_event(struct codec *codec, const struct perf_event_attr *attr, const char *name);
void codec_add_id(struct codec *codec, uint32_t event, uint64_t id);
void codec_release(struct codec *codec);

/* Decodes one whole record. Returns false if it is malformed. */
bool codec_decode(const struct codec *codec, const uint8_t *bytes, uint32_t size,
		  struct record *record);
/*
 * Appends the bytes of a SAMPLE, MMAP, MMAP2, COMM, FORK, EXIT, LOST or LOST_SAMPLES record, as
 * the kernel would write it for the record's event.
 */
void codec_encode(const struct codec *codec, const struct record *record, struct strbuf *out);
