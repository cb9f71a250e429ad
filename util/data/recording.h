/*
 * The metadata of a perf.data file: its events, host, build ids, embedded symbols and notes. Like
 * perf_env with the evlist. It starts as { 0 } and owns its strings. One thread.
 */
#pragma once

#include "arch/arch.h"
#include "base/notes.h"
#include "data/embedded.h"
#include "data/embedded_jit.h"
#include "data/evlist.h"
#include "pmu/host/host.h"

/* Ids of the recorder's notes that tell a reader which remedies for cut stacks would not work. */
#define ID_32_BIT_STACKS "32-bit code"
#define ID_LARGEST_COPY "largest stack copy"

/* An entry of the build-id table. */
struct recorded_binary {
	const char *path;
	struct build_id build_id;
	bool in_kernel;
};

/* One kind of core of a hybrid CPU. */
struct recorded_cputype {
	const char *pmu;
	struct cpuset cpus;
};

struct recording {
	struct evlist evlist;
	/* Each is NULL, empty or 0 if unknown. */
	const char *hostname, *kernel_release, *arch_name, *cpu_description, *writer_version;
	struct cpu_identity cpu; /* without its name */
	uint32_t cpus_online, cpus_available;
	uint64_t started_ns; /* by the clock of file times, before any record */
	VECTOR(struct recorded_cputype) cputypes;
	struct strings command_line;
	VECTOR(struct recorded_binary) binaries;
	struct embedded_dsos embedded; /* the names of sampled code */
	struct embedded_jits jit; /* the lines of JIT maps; it grows as records are read */
	struct strbuf tracing_data; /* for tracing_read(); it states its own byte order */
	/* The recorder's notes at the start, which every view repeats. */
	struct notes notes;
	/* Notes made at the end, on what no record shows. A reader adds these to `notes`. */
	struct notes closing_notes;
	struct arena arena;
};

/* Fills in what describes the machine that pmt runs on. */
void recording_describe_host(struct recording *recording, const struct cpu_identity *cpu);
void recording_describe_cputypes(struct recording *recording, struct host *host);
/* Decided by the VERSION feature, which a truncated file may lack. */
bool recording_is_by_pmt(const struct recording *recording);
void recording_release(struct recording *recording);
