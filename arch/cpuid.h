/* Which CPUs a table is for, and perf's text for a CPU's identity. It owns nothing. Any thread. */
#pragma once

#include <stdbool.h>

#include "arch/arch.h"
#include "base/strbuf.h"

/* Ranges include both ends; a last value of 0 means the first alone. A list ends in { 0 }. */
struct cpu_range {
	enum arch arch;
	const char *vendor; /* NULL for any */
	uint32_t family; /* 0 for any */
	uint32_t model, last_model; /* both 0 for any */
	uint32_t stepping, last_stepping;
	bool stepping_matters; /* set it for that range to apply */
};

/* The one matcher of CPUs to tables. NULL includes no CPU. */
bool cpu_ranges_include(const struct cpu_range *ranges, const struct cpu_identity *cpu);
/* The first CPU of a range, with no name. */
struct cpu_identity cpu_range_first(const struct cpu_range *range);

/* From "GenuineIntel-6-8F-8", a MIDR such as "0x410fd4f0", or a PVR such as "0x004e0100". */
bool cpuid_parse(const char *text, struct cpu_identity *cpu);
/* Appends the text that cpuid_parse() and perf's PERF_CPUID take. */
void cpuid_format(const struct cpu_identity *cpu, struct strbuf *out);

/* The model ranges are the kernel's. In perf's map, models 0x30-0x3f of family 0x19 are Zen 4. */
extern const struct cpu_range zen_cpus[], zen3_cpus[], zen4_cpus[], zen5_cpus[];

/* AMD's servers, which alone have published metrics. The list ends in a zeroed element. */
struct amd_server {
	const char *name, *title;
	struct cpu_range cpus[2];
	bool is_in_perfspect; /* otherwise only APerf has it */
};

extern const struct amd_server amd_servers[];
/* NULL for any other CPU. */
const struct amd_server *amd_server_of(const struct cpu_identity *cpu);
