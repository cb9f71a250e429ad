/* Reads the items of a list as typed after -M: NAME or NAME=FORMULA, with commas. Any thread. */
#pragma once

#include "base/error.h"
#include "base/memory.h"

struct metric_list {
	const char *text;
	const char *example; /* a formula that suits the command, for hints */
	size_t offset;
	/* The item in hand. */
	const char *name;
	size_t name_offset;
	bool has_formula; /* it starts at `offset`, which the caller moves to its end */
};

bool metric_list_read_name(struct metric_list *list, struct arena *arena, struct error *err);
/* Steps over the comma after an item. Returns false at the end. */
bool metric_list_advance(struct metric_list *list);
/* Fails because an earlier item has the name of the one in hand. */
bool metric_list_repeat_error(const struct metric_list *list, struct error *err);
