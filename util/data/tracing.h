/*
 * Reads and writes perf's TRACING_DATA feature: the formats of a recording's tracepoints, as
 * tracefs gave them. One thread.
 */
#pragma once

#include "data/recording.h"
#include "pmu/host/host.h"

#define HOST_IS_BIG_ENDIAN (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__)

struct trace_format {
	const char *system;
	uint64_t id; /* the config of its events */
	struct cursor text;
};

/* It starts as { 0 }, and borrows the bytes that it was read from. */
struct tracing {
	VECTOR(struct trace_format) formats;
	struct cursor kernel_strings; /* lines such as: 0xffffffff82000000 : "text" */
	bool big_endian;
	uint8_t long_size;
};

/* If the bytes are damaged, the formats before the damage are kept. */
void tracing_read(struct tracing *tracing, const struct strbuf *bytes);
void tracing_release(struct tracing *tracing);
/* Fills `tracing_data` for the tracepoints among the recording's events, if there are any. */
void recording_describe_tracepoints(struct recording *recording, struct host *host);
