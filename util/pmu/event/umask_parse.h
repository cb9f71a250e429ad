/*
 * Splits a spec in the dialects of pfmon, Intel and OProfile into masks, numbers and modifiers. A
 * native_words starts as { 0 } and borrows the spec's text. One thread.
 */
#pragma once

#include "base/error.h"
#include "pmu/event/native_table.h"

struct native_word {
	const char *text;
	size_t offset; /* in the spec */
	const struct native_field *field; /* of a modifier */
	uint64_t value; /* of a modifier or a number */
};

VECTOR_TYPE(native_word_list, struct native_word);

struct native_words {
	const char *spec;
	const char *name; /* up to the first dot or colon, without OProfile's _GRP<n> */
	const struct model_event *event; /* of that name, or NULL */
	struct native_word_list masks, modifiers;
	struct native_word number; /* a numeric mask, if its text is set */
	bool is_oprofile; /* it has OProfile's numeric fields */
	uint64_t period;
	uint64_t perf_modifiers; /* bit N: the word after colon N is made of perf's letters */
	bool exclude_user, exclude_kernel, levels_given;
	size_t error_offset; /* in the spec, after a failure */
	struct arena arena;
};

/* Sets `name` and `event`. */
void native_words_init(struct native_words *words, const struct cpu_model *model, const char *spec);
/* Sets the other members. When `sampling`, a lone decimal number is a period. */
bool native_words_parse(struct native_words *words, const struct cpu_model *model, bool sampling,
			struct error *err);
void native_words_release(struct native_words *words);
