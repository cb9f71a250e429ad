/*
 * libpfm4's names for the core PMU of a CPU that has no built-in table. The library is loaded on
 * first use, and stays. One thread.
 */
#pragma once

#include "base/error.h"
#include "pmu/host/host.h"

/* An event, or one of its unit masks. The strings are the library's, and stay valid. */
struct libpfm_entry {
	const char *pmu; /* libpfm4's name for it: "amd64_fam19h_zen3" */
	const char *event;
	const char *mask; /* NULL for the event itself, which comes before its masks */
	const char *description;
	bool is_default; /* of a mask */
};

VECTOR_TYPE(libpfm_entries, struct libpfm_entry);

/*
 * Appends every entry, or none if the host has a built-in table or fails host_is_local(). Fails,
 * with a hint, only if the library is needed and missing.
 */
bool libpfm_list(struct host *host, struct libpfm_entries *entries, struct error *err);

/* Fills the empty `names` with the names of a raw code. Returns the first name's description. */
const char *libpfm_decode(struct host *host, uint64_t config, uint64_t config1, struct arena *arena,
			  struct strings *names);

static inline void libpfm_entries_release(struct libpfm_entries *entries)
{
	vector_release(entries);
}
