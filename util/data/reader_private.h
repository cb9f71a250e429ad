/* The state of the perf.data reader, which reader.c shares with reader_notes.c. */
#pragma once

#include "data/decompress.h"
#include "data/deferred_callchain.h"
#include "data/header.h"
#include "data/leader_sampling.h"
#include "data/ordered_events.h"
#include "data/pipe.h"
#include "data/reader.h"

enum read_result {
	READ_MORE,
	READ_ROUND_END,
	READ_INPUT_END,
	READ_TRUNCATED, /* the input ends within a record */
	READ_DAMAGED, /* there is no telling where the next record starts */
	READ_OVER_LIMIT, /* `status.exceeded` says which */
};

struct data_reader {
	struct record_source source;
	struct recording recording;
	struct notes notes;
	struct read_status status;

	struct input input;
	struct decompressor decompressor;
	struct ordered_events order;
	struct deferred_callchains deferred; /* over `source` */
	struct leader_samples leader_samples;
	struct strbuf event_names; /* a pipe's EVENT_DESC, which may precede the events */
	struct pipe_blocks blocks;
	const uint8_t *evicted_until;
	size_t bytes_since_eviction;
	uint64_t description_bytes, most_held_bytes;

	enum read_result last_result;
	uint64_t record_offset; /* of the last record begun, or of its compressed block */
	uint64_t unknown_records, damaged_records, trace_bytes;
	uint32_t first_unknown_type;
	bool ended;
};

/* Adds to `notes` what the header of a file shows to be missing. */
void data_reader_add_header_notes(struct data_reader *reader);
/* Once the last record is out: adds to `notes` what was missing or skipped. */
void data_reader_add_notes(struct data_reader *reader);
