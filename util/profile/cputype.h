/*
 * Hybrid CPUs, such as Intel's with P-cores and E-cores and Arm's big.LITTLE. Each kind of core has
 * a PMU of its own, so one name is recorded as several events: cpu_core/cycles/, cpu_atom/cycles/.
 * These are its parts. The name of such a PMU is a cputype, as in perf stat. One thread.
 */
#pragma once

#include "data/recording.h"
#include "profile/profile.h"

#define NO_CPUTYPES "the recording is not of a hybrid CPU, or does not say which kind of core ran"

/* The kind of core that a sample of `event` on `cpu` was taken on, or NULL if that is unknown. */
const char *recording_cputype(const struct recording *recording, uint32_t event, uint32_t cpu,
			      struct arena *arena);

/* Appends the names that select a cputype, such as cpu_atom and atom. `cputype` may be NULL. */
void cputype_add_names(const char *cputype, struct strings *names);

/* Each takes a profile whose events are still those of the recording. */
void profile_set_cputypes(struct profile *profile, const struct recording *recording);
/* Makes one event of the parts of each name. A part that `chosen` names stays by itself. */
void profile_join_parts(struct profile *profile, const struct recording *recording,
			const char *chosen);

bool profile_has_cputypes(const struct profile *profile);
/* Appends ", 99.9% on cpu_core, 0.1% on cpu_atom", for the kinds of core that are known. */
void profile_describe_cputypes(const struct profile *profile, size_t event, struct strbuf *text);
