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

struct machine;

/* The machine that pmt runs on. */
struct machine *machine_new_host(void);
/* The machine that a copy of /sys and of /proc/cpuinfo describes. */
struct machine *machine_new_at(const char *sysfs_path, const char *cpuinfo_path);
void machine_free(struct machine *machine);
DEFINE_OWNED(machine);

/*
 * For --model: replaces the CPU's identity and its core PMU. Call it before any PMU is asked for.
 * It adds a note, unless `notes` is NULL, if that is not the real CPU.
 */
bool machine_set_model(struct machine *machine, const char *name, struct notes *notes,
		       struct error *err);
/* The chosen or detected table of events, or NULL. */
const struct cpu_model *machine_model(struct machine *machine);
/* Whether its CPU is the one that pmt runs on: not a copy's, and not a chosen model. */
bool machine_is_host(const struct machine *machine);
const char *machine_sysfs_path(const struct machine *machine);
/* Where it keeps a tracefs that pmt has mounted for itself, or -1. NULL unless it is the host. */
int *machine_tracefs_fd(struct machine *machine);
/* Whether all that it was asked so far could be read. Other readers of sysfs add to this. */
struct mishap *machine_mishap(struct machine *machine);

const struct cpu_identity *machine_cpu(struct machine *machine);
/* Never empty. */
const struct cpuset *machine_online_cpus(struct machine *machine);
/* Whether its cores run several threads now. */
bool machine_smt_is_on(struct machine *machine);
/* Sorted by name. */
const struct pmus *machine_pmus(struct machine *machine);
/* The first that counts a CPU's own events, or NULL. */
const struct pmu *machine_core_pmu(struct machine *machine);
/* Whether the kernel has one, whatever model was chosen. */
bool machine_has_core_pmu(struct machine *machine);
/* Whether it has several core PMUs. */
bool machine_is_hybrid(struct machine *machine);
/* Such as "KVM", or "unknown" for an unnamed one; NULL on bare metal. */
const char *machine_hypervisor(struct machine *machine);
