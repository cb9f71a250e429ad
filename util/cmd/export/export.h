/* A profile in other programs' formats, each in a file of its own. One thread. */
#pragma once

#include <stdio.h>

#include "profile/event_pair.h"

/* The task whose stacks are under a root. `pid` and `tid` are NO_ID without DETAIL_THREAD. */
struct export_root {
	uint32_t event, pid, tid;
	const char *comm, *input; /* as in struct sample_key */
};

/* A profile's stacks by function. It starts as { 0 }, never moves, and borrows the profile. */
struct export_tree {
	const struct profile *profile;
	struct frames frames;
	struct call_tree tree; /* finished; node i is root i */
	VECTOR(struct export_root) roots;
	size_t event; /* the one to show, or to show first */
	struct notes notes; /* the profile's, and what has no name */
};

struct export
{
	const struct export_tree *tree;
	const struct export_tree *base; /* the older profile to compare with, or NULL */
	const char *title;
	bool is_sum; /* as in struct event_pair */
};

struct export_format {
	const char *name;
	const char *extensions[3];
	unsigned details; /* the enum profile_detail that it needs beyond commands and stacks */
	bool is_binary, has_all_events;
	bool has_heading; /* which says what runs are compared */
	bool lacks_total; /* its readers take the sum of its stacks for the whole */
	/* The caller checks the stream. */
	void (*write)(const struct export *export, FILE *file);
};

/* Ends in NULL. */
extern const struct export_format *const export_formats[];

void export_format_add_names(struct strings *names);
/* By `name`, or by the extension of `path` if that is NULL. */
const struct export_format *export_format_find(const char *name, const char *path,
					       struct error *err);

void export_tree_init(struct export_tree *tree, const struct profile *profile, size_t event,
		      bool inlined);
void export_tree_release(struct export_tree *tree);
/* Pairs an event of the tree with one of the base. Returns false if there is none. */
bool export_pair(const struct export *export, size_t event, struct event_pair *pair);
