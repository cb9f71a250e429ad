/* The keys that group samples into rows, as typed after --sort. A plain value. */
#pragma once

#include "profile/profile.h"

enum sort_key {
	SORT_COMM,
	SORT_PID,
	SORT_TID,
	SORT_CPU,
	SORT_CPUTYPE,
	SORT_INPUT,
	SORT_DSO,
	SORT_SYMBOL,
	SORT_SRCLINE,
	SORT_KEY_COUNT
};

#define DEFAULT_SORT "comm,dso,sym"

/* Distinct keys, in the user's order. */
struct sort_order {
	enum sort_key keys[SORT_KEY_COUNT];
	size_t len;
};

void sort_key_add_names(struct strings *names);
/* A leading '+' adds to DEFAULT_SORT. */
bool sort_order_parse(struct sort_order *order, const char *text, struct error *err);
bool sort_order_has(const struct sort_order *order, enum sort_key key);
/* The set of enum profile_detail that a profile needs for these keys. */
unsigned sort_order_details(const struct sort_order *order);
