/* The functions that an event's samples fell in, and the choice among them. One thread. */
#pragma once

#include "profile/calltree.h"
#include "profile/name_list.h"

struct hot_spot {
	uint64_t file_offset;
	struct cost cost;
};

struct hot_function {
	struct dso *dso;
	const struct symbol *symbol; /* NULL for all of the module's code that has no name */
	const char *name;
	const char *inlined; /* the function within it that it was chosen for, or NULL */
	struct cost cost;
	VECTOR(struct hot_spot) spots; /* by rising offset, which may repeat */
};

/* It starts as { 0 }, and borrows from the profile. */
struct hot_functions {
	const struct profile_event *event;
	VECTOR(struct hot_function) all; /* hottest first */
	struct arena arena;
};

/* Refuses the name of a row that stands for something else, such as a wait. */
bool check_is_code(const char *name, struct error *err);

/* Adds only those of modules called `dso`, unless that is NULL. */
void hot_functions_collect(struct hot_functions *functions, const struct profile *profile,
			   size_t event, const char *dso);
/*
 * Keeps the best kind of match that there is: the whole name, that of a function inlined in it,
 * and then a part of either. If there is none, it keeps all, and the error has the near names.
 */
bool hot_functions_choose(struct hot_functions *functions, const char *name, struct error *err);
/* The same for a name exactly as a frame has it. */
bool hot_functions_keep_named(struct hot_functions *functions, const char *name);
/* Keeps those of these modules, if there are any. */
void hot_functions_prefer_dsos(struct hot_functions *functions, const struct name_list *dsos);
/* Drops those under `percent` of the event, except the hottest, and returns how many. */
size_t hot_functions_limit(struct hot_functions *functions, double percent);
void hot_functions_release(struct hot_functions *functions);
