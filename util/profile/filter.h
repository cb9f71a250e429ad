/*
 * Which samples to look at. An empty list matches everything, and dsos and functions match any
 * frame of a stack. A filter starts as { 0 } and owns its lists. As in perf, times and CPUs choose
 * the samples that the totals are of. The rest only hide samples, so shares stay those of the whole
 * unless `relative` is set.
 */
#pragma once

#include "pmu/host/cpuset.h"
#include "profile/name_list.h"
#include "profile/profile.h"

#define NO_MATCH SIZE_MAX

/* Both ends are included. While `in_percent`, they are millionths of the recording's duration. */
struct time_range {
	uint64_t start, end;
};

struct filter {
	VECTOR(struct time_range) times;
	bool in_percent;
	struct cpuset cpus;

	struct name_list comms, cputypes, dsos, symbols;
	struct ids pids, tids;
	bool relative;
	bool ignores_inlined; /* `symbols` then name only the functions that hold code */
	struct arena arena;
};

/* Takes perf's forms: "START,END" in seconds, "10%-20%" and "10%/2", or several of one form. */
bool filter_parse_times(struct filter *filter, const char *text, struct error *err);
/* Turns percentages into times, given those of the first and the last sample. */
void filter_resolve_percent(struct filter *filter, uint64_t first_ns, uint64_t last_ns);
void filter_release(struct filter *filter);

/* Tests the time and the CPU. */
bool filter_matches_record(const struct filter *filter, const struct record *record);
/* Tests the command, process, thread and kind of core. */
bool filter_matches_key(const struct filter *filter, const struct sample_key *key);
/*
 * Tests the dso and function. Returns the outermost frame there that matches: 0 for the function
 * that holds the code, 1 for one that is inlined into that, and so on. Or else NO_MATCH.
 */
size_t filter_match_code(const struct filter *filter, struct dso *dso, uint64_t file_offset);

static inline bool filter_matches_code(const struct filter *filter, struct dso *dso,
				       uint64_t file_offset)
{
	return filter_match_code(filter, dso, file_offset) != NO_MATCH;
}

static inline bool filter_names_code(const struct filter *filter)
{
	return filter->dsos.patterns.len || filter->symbols.patterns.len;
}

/* The set of enum profile_detail that filter_apply() needs. */
unsigned filter_details(const struct filter *filter);
/* Drops the entries that do not match, and notes how much is left. */
void filter_apply(const struct filter *filter, struct profile *profile);

/* Resolves each list against the profile's names (see name_list.h), and notes what matches none. */
void filter_resolve_names(struct filter *filter, struct profile *profile);
/* Whether filter_resolve_names() could change which samples match. */
bool filter_is_ambiguous(const struct filter *filter);
