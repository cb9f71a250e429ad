/* The events of the vendors' tables, core and uncore, and the suffixes of their names. One thread.
 */
#pragma once

#include "pmu/event/provider.h"

/* A suffix that sets a field, such as Intel's :c1 or pfmon's :c=1. */
struct vendor_suffix {
	const char *field; /* as in a PMU's format */
	uint64_t value;
};

/* Fails unless `text` is a short form such as "c1" or "u0x4", a flag, or KEY=NUMBER. */
bool vendor_suffix_parse(const char *text, bool is_uncore, struct arena *arena,
			 struct vendor_suffix *suffix);
/* Fills the configs of an uncore event on one of its PMUs. */
bool vendor_encode_uncore(const struct table_event *entry, const struct pmu *pmu,
			  struct perf_event_attr *attr, struct error *err);
/* Whether the host has a PMU for the uncore event. */
bool vendor_has_uncore_pmu(const struct table_event *entry, struct host *host);
