/* The numbers and fixed structures of perf.data. Documentation/file-format.md has the layout. */
#pragma once

#include <stdint.h>

#define FILE_MAGIC UINT64_C(0x32454c4946524550) /* "PERFILE2" on a little-endian machine */
#define PIPE_HEADER_SIZE 16u
#define HEADER_FEAT_BITS 256u
/* perf refuses an attr that is longer than its own, even if the rest is zero. */
#define WRITTEN_ATTR_SIZE 128u

struct perf_file_section {
	uint64_t offset, size;
};

struct perf_file_header {
	uint64_t magic, size, attr_entry_size;
	struct perf_file_section attrs, data, event_types;
	uint64_t features[HEADER_FEAT_BITS / 64];
};

enum feature_number {
	HEADER_TRACING_DATA = 1,
	HEADER_BUILD_ID,
	HEADER_HOSTNAME,
	HEADER_OSRELEASE,
	HEADER_VERSION,
	HEADER_ARCH,
	HEADER_NRCPUS,
	HEADER_CPUDESC,
	HEADER_CPUID,
	HEADER_CMDLINE = 11,
	HEADER_EVENT_DESC,
	HEADER_STAT = 19,
	HEADER_DIR_FORMAT = 24,
	HEADER_COMPRESSED = 27,
	HEADER_HYBRID_TOPOLOGY = 30,
	FEATURE_PERF_LAST = 36,
	FEATURE_SIMPLEPERF_FIRST = 128,
	FEATURE_SIMPLEPERF_LAST = 134,
};

/* The types from PERF_RECORD_HEADER_ATTR on come from recorders, and have no trailer. */
enum record_type {
	RECORD_KERNEL_LAST = 22,
	PERF_RECORD_HEADER_ATTR = 64,
	PERF_RECORD_HEADER_TRACING_DATA = 66,
	PERF_RECORD_HEADER_BUILD_ID,
	PERF_RECORD_FINISHED_ROUND,
	PERF_RECORD_AUXTRACE = 71,
	PERF_RECORD_EVENT_UPDATE = 78,
	PERF_RECORD_HEADER_FEATURE = 80,
	PERF_RECORD_COMPRESSED,
	PERF_RECORD_COMPRESSED2 = 83,
	RECORD_PERF_LAST = 86,
	RECORD_SIMPLEPERF_FIRST = 32768,
	RECORD_SIMPLEPERF_LAST = 32778,
};
