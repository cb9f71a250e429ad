/* What the decoder and the encoder share about the layout of records. Private to this folder. */
#pragma once

#include "data/evlist.h"

/* The fields that sample_id_all appends to records other than samples. Each takes one word. */
#define TRAILER_FIELDS                                                                 \
	(PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID | \
	 PERF_SAMPLE_CPU | PERF_SAMPLE_IDENTIFIER)

/* The fields that start a sample, up to the period. Each takes one word. */
#define FIXED_FIELDS (TRAILER_FIELDS | PERF_SAMPLE_IP | PERF_SAMPLE_ADDR | PERF_SAMPLE_PERIOD)

/* The fields of a fixed size that follow the user's stack, before and after REGS_INTR. */
#define COST_FIELDS                                                              \
	(PERF_SAMPLE_WEIGHT | PERF_SAMPLE_WEIGHT_STRUCT | PERF_SAMPLE_DATA_SRC | \
	 PERF_SAMPLE_TRANSACTION)
#define PAGE_FIELDS                                                                \
	(PERF_SAMPLE_PHYS_ADDR | PERF_SAMPLE_CGROUP | PERF_SAMPLE_DATA_PAGE_SIZE | \
	 PERF_SAMPLE_CODE_PAGE_SIZE)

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
		size += sizeof(uint64_t);
	return size;
}

/* The size of one counter's value, id and losses in PERF_SAMPLE_READ. */
static inline size_t counter_size(uint64_t read_format)
{
	return sizeof(uint64_t) + words_size(read_format & (PERF_FORMAT_ID | PERF_FORMAT_LOST));
}
