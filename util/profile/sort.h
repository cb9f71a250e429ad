/*
 * The sort keys, which group samples into rows. Each is one row of sort_keys[] in sort.c, from
 * which --sort, its help and completion, and the columns of every view follow. Any thread.
 */
#pragma once

#include "base/table/table.h"
#include "profile/frames.h"

#define DEFAULT_SORT "comm,dso,sym"
#define MAX_SORT_KEYS 32

/* What a row has for one key: text, or else a number. */
struct sort_value {
	const char *text;
	uint64_t number;
};

/* What a row has for each key of a sort order. */
struct sort_values {
	struct sort_value *at;
	size_t len;
};

struct sort_order;

struct sort_key {
	const char *name, *alias; /* as typed after --sort */
	struct column column; /* its JSON field, its heading and its unit */
	unsigned details; /* the enum profile_detail that a profile needs for it */
	unsigned frame_details; /* the enum frame_detail that get_frame() reads */

	/* A key has one of these getters. Equal texts from get_frame() must have one address. */
	struct sort_value (*get_sample)(const struct sample_key *sample);
	struct sort_value (*get_frame)(const struct frame *frame, const struct sort_order *order);
	/* Optional: the cell for a number that is not shown as a plain integer. */
	struct cell (*format)(uint64_t number);
	/* Optional: adds a note if the profile lacks values for the key. */
	void (*add_notes)(const struct profile *profile, struct notes *notes);

	bool is_task_id; /* text shows the task's command beside it */
	bool is_function; /* views mark it if it is inlined, and diff ignores clone suffixes */
};

/* Distinct keys, in the user's order. */
struct sort_order {
	const struct sort_key *keys[MAX_SORT_KEYS];
	size_t len;
	unsigned details, frame_details; /* of all the keys together */
	bool has_dso, has_function;
};

/* Takes a name or an alias, in either case. Returns NULL if there is no such key. */
const struct sort_key *sort_key_find(const char *name);
void sort_key_add_names(struct strings *names);

/* A leading '+' adds to DEFAULT_SORT. */
bool sort_order_parse(struct sort_order *order, const char *text, struct error *err);
bool sort_order_has(const struct sort_order *order, const char *name);

/* The cell borrows the value's text. */
struct cell sort_value_cell(const struct sort_key *key, struct sort_value value);
/* Appends a column for each key, or a row's cell for each key. */
void sort_order_add_columns(const struct sort_order *order, struct table *table);
void sort_order_add_cells(const struct sort_order *order, struct sort_values values,
			  struct table *table);

/* Both must be of the same sort order. */
int sort_values_compare(struct sort_values a, struct sort_values b);
/* Appends bytes that are equal for equal values, even those of different queries. */
void sort_values_encode(struct sort_values values, struct strbuf *out);
