/* The revisions of the vendors' repositories that pmt downloads, and their checksums. Constant. */
#pragma once

#include "arch/cpuid.h"

struct repository_pin {
	const char *name; /* on GitHub */
	const char *revision;
	const char *folder; /* within it: "" or "/NAME" */
};

extern const struct repository_pin intel_pin, arm_data_pin, arm_telemetry_pin, perfspect_pin,
	aperf_pin;

/* The files for one of Arm's cores, which are found by no list of their own. */
struct arm_files {
	uint32_t part;
	const char *telemetry[3]; /* or else: */
	const char *pmu;
};

/* Both end in a zeroed element. */
extern const struct arm_files arm_files[];
/* For each set of files, the SHA-256 of what sha256sum prints for them. */
extern const char *const pinned_checksums[];
