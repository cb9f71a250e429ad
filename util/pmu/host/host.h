/*
 * The host's CPU identity, online CPUs and PMUs. Each part is read on first use and cached, so a
 * command pays only for what it asks. The host owns all that it returns. One thread.
 */
#pragma once

#include "arch/arch.h"
#include "base/cleanup.h"
#include "base/notes.h"
#include "pmu/host/pmu.h"
#include "pmu/host/read_error.h"
#include "pmu/host/tables.h"

struct host;

struct host *host_new(void);
/* As host_new(), but $PERF_CPUID and $SYSFS_PATH may describe another machine, as in perf. */
struct host *host_new_described(struct error *err);
/* A host that is only a CPU, such as that of a recording. */
struct host *host_new_with_cpu(const struct cpu_identity *cpu);
/* A host described by a copy of /sys and of /proc/cpuinfo. */
struct host *host_new_at(const char *sysfs_path, const char *cpuinfo_path);
void host_free(struct host *host);
DEFINE_OWNED(host);

/*
 * For --model: replaces the CPU's identity and its core PMU. Call it before any PMU is asked for.
 * It adds a note, unless `notes` is NULL, if that is not the real CPU.
 */
bool host_set_model(struct host *host, const char *name, struct notes *notes, struct error *err);
/* Appends the names that --model takes, and a title for each. */
void host_list_models(struct host *host, struct strings *names, struct strings *titles);
/* Adds a note if $PERF_CPUID is not the real CPU, whose counters will be opened all the same. */
void host_note_described(struct host *host, struct notes *notes);
/* The CPU's built-in table in the dialects of pfmon and OProfile, or NULL. */
const struct cpu_model *host_model(struct host *host);
/* The tables for every CPU. host_tables.h chooses among them. */
struct tables *host_tables(struct host *host);
/* Whether the host is the real one: not from a copy of /sys, $PERF_CPUID or --model. */
bool host_is_local(const struct host *host);
const char *host_sysfs_path(const struct host *host);
/* The fd of pmt's private tracefs mount, which is -1 until mounted. NULL for a copy of /sys. */
int *host_tracefs_fd(struct host *host);
/* The first transient failure to read /sys or /proc. Other readers of sysfs set it too. */
struct read_error *host_read_error(struct host *host);

const struct cpu_identity *host_cpu(struct host *host);
/* That of the cores of `pmu`, which differs on Arm's hybrid CPUs. `pmu` may be NULL. */
struct cpu_identity host_cpu_of(struct host *host, const struct pmu *pmu);
/* The name that tables have for a core PMU's kind of core. A lone PMU has P-cores. */
const char *host_core_kind(struct host *host, const struct pmu *pmu);
/* Never empty. */
const struct cpuset *host_online_cpus(struct host *host);
bool host_smt_is_on(struct host *host);
/* Sorted by name. */
const struct pmus *host_pmus(struct host *host);
/* The first core PMU, or NULL. */
const struct pmu *host_core_pmu(struct host *host);
/* Whether the kernel has a core PMU, regardless of --model. */
bool host_has_core_pmu(struct host *host);
#define ID_NO_PMU "no PMU" /* the message id for a missing core PMU */
/* Whether there are several core PMUs. */
bool host_is_hybrid(struct host *host);
/* Such as "KVM", or "unknown" for an unnamed one; NULL on bare metal. */
const char *host_hypervisor(struct host *host);

/* Loops `model` over the built-in tables in the dialects of pfmon and OProfile. */
#define host_models_for_each(model, host) \
	for (const struct cpu_model *model = NULL; ((model) = host_next_model(host, model));)
const struct cpu_model *host_next_model(struct host *host, const struct cpu_model *previous);
