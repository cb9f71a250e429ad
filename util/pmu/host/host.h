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

struct host;

struct host *host_new(void);
/* A host described by a copy of /sys and of /proc/cpuinfo. */
struct host *host_new_at(const char *sysfs_path, const char *cpuinfo_path);
void host_free(struct host *host);
DEFINE_OWNED(host);

/*
 * For --model: replaces the CPU's identity and its core PMU. Call it before any PMU is asked for.
 * It adds a note, unless `notes` is NULL, if that is not the real CPU.
 */
bool host_set_model(struct host *host, const char *name, struct notes *notes, struct error *err);
/* The chosen or detected table of events, or NULL. */
const struct cpu_model *host_model(struct host *host);
/* Whether the host's CPU is the real one: not from a copy of /sys, and not from --model. */
bool host_is_local(const struct host *host);
const char *host_sysfs_path(const struct host *host);
/* The fd of pmt's private tracefs mount, which is -1 until mounted. NULL for a copy of /sys. */
int *host_tracefs_fd(struct host *host);
/* The first transient failure to read /sys or /proc. Other readers of sysfs set it too. */
struct read_error *host_read_error(struct host *host);

const struct cpu_identity *host_cpu(struct host *host);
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
