/* A profile in other programs' formats, each in a file of its own. One thread. */
#pragma once

#include <stdio.h>

#include "profile/calltree.h"

/* Whose stacks lie under a root. `pid` and `tid` are NO_ID if threads were not told apart. */
struct export_root {
	uint32_t event, pid, tid;
	const char *comm;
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
};

struct export_format {
	const char *name;
	const char *extensions[3];
	unsigned details; /* the enum profile_detail that it needs beyond commands and stacks */
	bool is_binary, has_all_events, takes_base;
	bool lacks_total; /* its readers take the sum of its stacks for the whole */
	/* The caller checks the stream. */
	void (*write)(const struct export *export, FILE *file);
};

/* Ends in NULL. */
extern const struct export_format *const export_formats[];
extern const struct export_format html_format, svg_format, folded_format, pprof_format;

/* By `name`, or by the extension of `path` if that is NULL. */
const struct export_format *export_format_find(const char *name, const char *path,
					       struct error *err);

void export_tree_init(struct export_tree *tree, const struct profile *profile, size_t event,
		      bool inlined);
void export_tree_release(struct export_tree *tree);
