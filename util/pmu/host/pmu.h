/*
 * A PMU as sysfs describes it. The host owns it, and reads its files on first use. One thread.
 */
#pragma once

#include <linux/perf_event.h>

#include "arch/model.h"
#include "pmu/host/cpuset.h"
#include "pmu/host/read_error.h"

/* A file of format/: the bits of the attr that a term fills, from its low bits upwards. */
struct pmu_format {
	const char *name;
	unsigned word; /* 0 for config, 1 for config1, 2 for config2 */
	uint64_t bits;
};

/* A file of events/. */
struct pmu_alias {
	const char *name;
	const char *terms; /* "event=0x3c,umask=0x01" */
	const char *unit; /* "" for a plain count */
	double scale;
};

VECTOR_TYPE(pmu_formats, struct pmu_format);
VECTOR_TYPE(pmu_aliases, struct pmu_alias);

struct pmu {
	const char *name;
	uint32_t type; /* for perf_event_attr.type */
	bool is_core; /* it counts a CPU's own events: named "cpu", or with a `cpus` file */
	/* Where its events open, from `cpus` or `cpumask`; empty for anywhere. */
	struct cpuset cpus;
	struct pmu_files *files;
};

VECTOR_TYPE(pmus, struct pmu);

/* Both borrow their arguments. pmu_init() fails if the folder is not a PMU's. */
bool pmu_init(struct pmu *pmu, const char *devices_path, const char *name,
	      struct read_error *read_error);
void pmu_init_stand_in(struct pmu *pmu, const struct model_file *formats,
		       const struct model_file *aliases);
void pmu_release(struct pmu *pmu);

const struct pmu_formats *pmu_formats(const struct pmu *pmu);
/* Reads every alias; to look for one, pmu_alias_named() is cheaper. */
const struct pmu_aliases *pmu_aliases(const struct pmu *pmu);
/* Both ignore case, and return NULL if not found. In an alias, '-' and '_' match each other. */
const struct pmu_format *pmu_format_named(const struct pmu *pmu, const char *name);
const struct pmu_alias *pmu_alias_named(const struct pmu *pmu, const char *name);
/* The number in a file of caps/, or 0. */
uint64_t pmu_capability(const struct pmu *pmu, const char *name);
/* Whether `name` is the PMU's, a glob for it, or that of its family: "uncore_imc" or "imc". */
bool pmu_matches(const struct pmu *pmu, const char *name);

/* Whether the PMU has its own CPUs, as hybrid and uncore PMUs do. `pmu` may be NULL. */
static inline bool pmu_is_tied_to_cpus(const struct pmu *pmu)
{
	return pmu && pmu->cpus.len;
}

/* An uncore PMU counts system-wide only. `pmu` may be NULL. */
static inline bool pmu_is_uncore(const struct pmu *pmu)
{
	return pmu_is_tied_to_cpus(pmu) && !pmu->is_core;
}

uint64_t pmu_format_max(const struct pmu_format *format);
uint64_t pmu_format_get(const struct pmu_format *format, const struct perf_event_attr *attr);
/* Replaces the field. Fails if the value is too wide for it. */
bool pmu_format_set(const struct pmu_format *format, struct perf_event_attr *attr, uint64_t value);
