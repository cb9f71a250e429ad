/* Sizes and groups of the fields of records, for the code in this folder that reads or writes them.
 */
#pragma once

#include <linux/perf_event.h>
#include <stddef.h>
#include <stdint.h>

#define WORD sizeof(uint64_t)

/* The fields that sample_id_all appends to records other than samples. Each takes one word. */
#define TRAILER_FIELDS                                                                 \
	(PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID | \
	 PERF_SAMPLE_CPU | PERF_SAMPLE_IDENTIFIER)

/* The fields that start a sample, up to the period. Each takes one word. */
#define FIXED_FIELDS (TRAILER_FIELDS | PERF_SAMPLE_IP | PERF_SAMPLE_ADDR | PERF_SAMPLE_PERIOD)

#define READ_TIME_FIELDS (PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING)

/* In `misc` of a READ record that holds a sample at UNSAMPLED_IP. The kernel never sets it. */
#define READ_IS_UNSAMPLED PERF_RECORD_MISC_EXT_RESERVED

/* PERF_SAMPLE_BRANCH_COUNTERS, which headers before Linux 6.8 lack. */
#define BRANCH_HAS_COUNTERS (UINT64_C(1) << 19)

/* The size of fields that take one word for each bit of `mask`. */
static inline size_t words_size(uint64_t mask)
{
	size_t size = 0;

	for (; mask; mask &= mask - 1)
		size += WORD;
	return size;
}

/* The size of one counter's value, id and losses in PERF_SAMPLE_READ. */
static inline size_t counter_size(uint64_t read_format)
{
	return WORD + words_size(read_format & (PERF_FORMAT_ID | PERF_FORMAT_LOST));
}
