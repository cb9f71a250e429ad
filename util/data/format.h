/* The numbers and fixed structures of perf.data. Documentation/file-format.md has the layout. */
#pragma once

#include <stdint.h>

#define FILE_MAGIC UINT64_C(0x32454c4946524550) /* "PERFILE2" on a little-endian machine */
#define PIPE_HEADER_SIZE 16u
#define FEATURE_BITS 256u
/* perf refuses an attr that is longer than its own, even if the rest is zero. */
#define WRITTEN_ATTR_SIZE 128u

struct file_section {
	uint64_t offset, size;
};

struct file_header {
	uint64_t magic, size, attr_entry_size;
	struct file_section attrs, data, event_types;
	uint64_t features[FEATURE_BITS / 64];
};

enum feature_number {
	FEATURE_TRACING_DATA = 1,
	FEATURE_BUILD_ID,
	FEATURE_HOSTNAME,
	FEATURE_OSRELEASE,
	FEATURE_VERSION,
	FEATURE_ARCH,
	FEATURE_NRCPUS,
	FEATURE_CPUDESC,
	FEATURE_CPUID,
	FEATURE_CMDLINE = 11,
	FEATURE_EVENT_DESC,
	FEATURE_STAT = 19,
	FEATURE_DIR_FORMAT = 24,
	FEATURE_COMPRESSED = 27,
	FEATURE_HYBRID_TOPOLOGY = 30,
	FEATURE_PERF_LAST = 36,
	FEATURE_SIMPLEPERF_FIRST = 128,
	FEATURE_SIMPLEPERF_LAST = 134,
};

/* The types from RECORD_ATTR on come from recorders, and have no trailer. */
enum record_type {
	RECORD_KERNEL_LAST = 22,
	RECORD_ATTR = 64,
	RECORD_TRACING_DATA = 66,
	RECORD_BUILD_ID,
	RECORD_FINISHED_ROUND,
	RECORD_AUXTRACE = 71,
	RECORD_EVENT_UPDATE = 78,
	RECORD_FEATURE = 80,
	RECORD_COMPRESSED,
	RECORD_COMPRESSED2 = 83,
	RECORD_PERF_LAST = 86,
	RECORD_SIMPLEPERF_FIRST = 32768,
	RECORD_SIMPLEPERF_LAST = 32778,
};
