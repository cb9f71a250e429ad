/*
 * A profile's samples grouped by sort keys. No two rows of an event have the same values. It
 * starts as { 0 }, stays where it is, borrows the profile, and owns its text. One thread.
 */
#pragma once

#include "profile/calltree.h"
#include "profile/filter.h"
#include "profile/sort.h"

enum inlining {
	INLINE_WHERE_DETAILED, /* if the recording has stacks, or lines are asked for */
	INLINE_ALWAYS,
	INLINE_NEVER,
};

enum totals {
	TOTALS_SHOWN, /* if the recording has stacks */
	TOTALS_FIRST, /* and rows are ordered by them */
	TOTALS_NONE, /* so code that only calls has no row */
};

struct query_request {
	struct sort_order order;
	const struct filter *filter; /* required; code that does not match has no row */
	enum totals totals;
	enum inlining inlining;
	bool graphs; /* the rows' call graphs will be asked for */
	bool graph_lines; /* and their frames are source lines */
};

/* The least and the most that one input has of the cost that rows are ordered by. */
struct row_range {
	uint64_t min_period, max_period;
	const char *min_input, *max_input;
};

struct query_row {
	struct sort_values values;
	struct cost self;
	struct cost total; /* of the samples that have it in their stack, once or many times */
	struct row_range range; /* see input_spread.h */
	bool unnamed; /* its symbol stands for all the code of a dso that has no name */
	bool inlined; /* its symbol was only ever seen inlined */
	const struct sample_key *sample; /* of its sample keys, the one with the latest comms */
	uint32_t first_node; /* of the query's tree; see struct row_link */
};

/* Chains the nodes that belong to one row. */
struct row_link {
	uint32_t next; /* or NO_NODE */
	bool matches; /* the filter; if not, the node is in no row */
	bool outermost; /* none of the node's callers is in the row */
};

VECTOR_TYPE(query_rows, struct query_row);

struct query {
	const struct profile *profile;
	struct query_request request;
	/* For each event of the profile: by falling cost, and then by rising values. */
	VECTOR(struct query_rows) events;
	struct notes notes; /* the profile's, and then what this query could not tell */
	bool has_ranges;
	struct frames frames;
	/* Has a root for each event and each combination of the keys that are not of code. */
	struct call_tree tree;
	struct row_link *links; /* by node */
	struct arena arena; /* holds the rows' values */
};

/* The set of enum profile_detail that a profile needs to answer `request`. */
unsigned query_details(const struct query_request *request);
void query_run(struct query *query, const struct profile *profile,
	       const struct query_request *request);
void query_release(struct query *query);

/*
 * Whether rows and their graphs are of just the frames that the filter names. Otherwise the rows'
 * own costs add up to all that the filter has kept.
 */
bool query_chooses_frames(const struct query *query);

static inline bool query_has_totals(const struct query *query, size_t event)
{
	return query->request.totals != TOTALS_NONE && query->profile->events.at[event].has_stacks;
}
