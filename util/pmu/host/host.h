/*
 * The machine as a value: CPU identity, topology and PMUs. Each part is read on first use and
 * kept, so a command pays only for what it asks. The machine owns all that it returns. One thread.
 */
#pragma once

#include "arch/arch.h"
#include "base/cleanup.h"
#include "base/notes.h"
#include "pmu/host/pmu.h"
#include "pmu/host/read_error.h"

struct host;

/* The machine that pmt runs on. */
struct host *host_new(void);
/* The machine that a copy of /sys and of /proc/cpuinfo describes. */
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
/* Whether its CPU is the one that pmt runs on: not a copy's, and not a chosen model. */
bool host_is_local(const struct host *host);
const char *host_sysfs_path(const struct host *host);
/* Where it keeps a tracefs that pmt has mounted for itself, or -1. NULL unless it is the host. */
int *host_tracefs_fd(struct host *host);
/* Whether all that it was asked so far could be read. Other readers of sysfs add to this. */
struct read_error *host_read_error(struct host *host);

const struct cpu_identity *host_cpu(struct host *host);
/* Never empty. */
const struct cpuset *host_online_cpus(struct host *host);
/* Whether its cores run several threads now. */
bool host_smt_is_on(struct host *host);
/* Sorted by name. */
const struct pmus *host_pmus(struct host *host);
/* The first that counts a CPU's own events, or NULL. */
const struct pmu *host_core_pmu(struct host *host);
/* Whether the kernel has one, whatever model was chosen. */
bool host_has_core_pmu(struct host *host);
#define ID_NO_PMU "no PMU" /* of a note or an error whose cause is that there is none */
/* Whether it has several core PMUs. */
bool host_is_hybrid(struct host *host);
/* Such as "KVM", or "unknown" for an unnamed one; NULL on bare metal. */
const char *host_hypervisor(struct host *host);
