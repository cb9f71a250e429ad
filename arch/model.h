/*
 * What pmt knows about a CPU model without asking the kernel: its events and their other names.
 * All of it is constant data, and every list ends in a zeroed element. A `config` is
 * perf_event_attr.config for PERF_TYPE_RAW. A description is one line, or NULL where the meaning
 * could not be established.
 */
#pragma once

#include <stdbool.h>

#include "arch/cpuid.h"

enum topic {
	TOPIC_OTHER,
	TOPIC_PIPELINE,
	TOPIC_FRONTEND,
	TOPIC_BRANCH,
	TOPIC_CACHE,
	TOPIC_TLB,
	TOPIC_MEMORY,
	TOPIC_FLOATING_POINT,
	TOPIC_STALL,
	TOPIC_INTERCONNECT,
	TOPIC_TRANSACTION,
	TOPIC_SYSTEM,
};

/* The counters that can count an event, as a set. 0 means any general counter. */
#define MAX_GENERAL_COUNTERS 16
#define GENERAL(n) (1U << (n))
#define FIXED(n) (1U << (MAX_GENERAL_COUNTERS + (n)))

/* Files of tables store these numbers. */
enum model_flag {
	MASK_DEFAULT = 1 << 0, /* applies when no mask of its group is named */
	MASK_ALONE = 1 << 1, /* combines with no other mask of its group */
	MASK_ENDS_GROUPS = 1 << 2, /* excludes the masks of later groups, and their defaults */
	ENTRY_ALIAS = 1 << 3, /* another spelling, which decoding does not choose */
	ENTRY_PRECISE = 1 << 4, /* can be sampled precisely */
	ENTRY_PRECISE_ONLY = 1 << 5, /* meant only for that */
	ENTRY_TAKEN_ALONE = 1 << 6, /* other general counters are not reliable beside it */
	ENTRY_NODE_WIDE = 1 << 7, /* counts the work of every core of the node */
	ENTRY_USER_ONLY = 1 << 8, /* the name, and not its code, leaves the kernel out */
	ENTRY_DEPRECATED = 1 << 9, /* the vendor advises against it */
	ENTRY_EXPERIMENTAL = 1 << 10, /* the vendor has not validated it */
};

/*
 * Models that share a table differ in a few entries. Each such entry has the set of variants that
 * it belongs to; 0 means all of them. A name may appear twice, for different variants.
 */
typedef uint8_t variant_set;

/* A unit mask. Its bits, which may include a counter mask, are added to its event's. */
struct model_mask {
	const char *name;
	uint64_t config;
	const char *description;
	uint64_t config1;
	uint32_t counters; /* 0 leaves the event's */
	uint16_t flags;
	uint8_t group; /* an event needs a mask, named or default, from each of its groups */
	variant_set variants;
};

/* An event under the name that pfmon and libpfm4 give it. */
struct model_event {
	const char *name;
	uint64_t config;
	enum topic topic;
	const char *description;
	const struct model_mask *masks; /* or NULL */
	uint32_t counters;
	uint16_t flags;
	variant_set variants;
};

/*
 * A whole encoding under a name from another dialect, as EVENT or EVENT.MASK. It is listed only
 * if the events and their masks do not already give that encoding for that name.
 */
struct model_name {
	const char *name;
	uint64_t config;
	const char *description; /* NULL if an event and mask with the same encoding have one */
	uint64_t config1;
	uint32_t counters;
	uint16_t flags;
	variant_set variants;
};

/* A PAPI preset: names of `events`, never of another dialect, between " + " and " - ". */
struct model_preset {
	const char *name;
	const char *formula;
};

/* A file of the core PMU's format/ or events/ folder in sysfs, for --model. */
struct model_file {
	const char *name;
	const char *text;
};

struct cpu_model {
	const char *name; /* for --model: "barcelona" */
	const char *title; /* "AMD Family 10h Barcelona" */
	const char *libpfm_name; /* its prefix in pfmon and PAPI: "amd64_fam10h_barcelona" */
	struct cpu_identity identity; /* what --model stands in for */
	variant_set variant;
	uint8_t general_counters, fixed_counters;
	bool lacks_stall_events; /* it has no stalled-cycles-frontend or -backend */
	const struct model_event *events;
	const struct model_name *vendor_names; /* the vendor's manual; these win over `events` */
	const struct model_name *oprofile_names; /* a bare EVENT has OProfile's default mask */
	const struct model_preset *presets;
	const struct model_file *formats, *aliases;
};

const char *topic_name(enum topic topic);

static inline bool cpu_model_has(const struct cpu_model *model, variant_set variants)
{
	return !variants || (variants & model->variant);
}
