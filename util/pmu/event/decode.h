/* From a raw code back to names. A decoding owns its strings, or they are constant. One thread. */
#pragma once

#include "arch/model.h"
#include "base/vector.h"
#include "pmu/host/host.h"

struct decoded_field {
	const char *name; /* as in the PMU's format: "event", "umask", "cmask" */
	uint64_t value;
};

struct decoding {
	/* A spec that parses back to the same configs, or NULL if the code has no name. */
	const char *spec;
	struct strings other_names; /* from any dialect, PAPI's included */
	const struct model_event *event; /* NULL outside the built-in tables */
	const struct table_event *entry; /* NULL outside the vendors' tables */
	const char *description; /* of the most specific entry, or NULL */
	uint32_t counters; /* GENERAL() and FIXED(); 0 for any general counter */
	uint16_t flags; /* ENTRY_*, of the event and its masks together */
	uint8_t undefined_mask; /* the bits of the unit mask that the event gives no meaning */
	VECTOR(struct decoded_field) fields; /* "event", and the others that are not 0 */
	struct arena arena;
};

/* Decodes with the table of `model`. With a NULL model, the decoding is empty. */
void decoding_init(struct decoding *decoding, const struct cpu_model *model, uint64_t config,
		   uint64_t config1);
/*
 * Decodes with the host's tables, or else with libpfm4, which takes milliseconds to load. `pmu` is
 * the PMU of the code, or NULL for the core's.
 */
void decoding_init_on(struct decoding *decoding, struct host *host, const struct pmu *pmu,
		      uint64_t config, uint64_t config1);
/* The part of that which uses the vendors' tables. Returns whether they have the code. */
bool decoding_use_vendor(struct decoding *decoding, struct host *host, const struct pmu *pmu,
			 uint64_t config, uint64_t config1);
/* Makes `entry` the decoding's main name. */
void decoding_use_entry(struct decoding *decoding, const struct table_event *entry);
void decoding_release(struct decoding *decoding);
