/*
 * An option is written once. The parser, the help, shell completion and the check of the manual
 * all read the same constant table, which ends in { 0 }:
 *
 *	#define FIELD(name) OPT_FIELD(struct report_options, name)
 *	{ 'i', "input", "FILE", "read this recording", FIELD(input), .preset = "perf.data" },
 *
 * The field's type says how it parses:
 *	bool			a flag; --no-NAME clears it, as --NAME does for one called no-NAME
 *	int			with .choices, the index of one; else how often it was given
 *	uint32_t, uint64_t	a number, which takes k, M and G
 *	double			a number
 *	struct optional_real	a number, and whether it was given
 *	const char *		the last value given, borrowed from argv
 *	struct strings		every value given
 *
 * In place of a field, a row may have OPT_CALLBACK, OPT_GROUP, OPT_ALIAS or OPT_IGNORED, or be an
 * OPT_REFUSED. A row with no help is hidden: the help, completion and suggestions leave it out.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/error.h"
#include "base/vector.h"

struct optional_real {
	double value;
	bool is_set;
};

enum option_type {
	OPTION_END,
	OPTION_FLAG,
	OPTION_INT,
	OPTION_U32,
	OPTION_U64,
	OPTION_REAL,
	OPTION_OPTIONAL_REAL,
	OPTION_TEXT,
	OPTION_LIST,
	OPTION_CALLBACK,
	OPTION_GROUP,
	OPTION_ALIAS,
	OPTION_IGNORED,
	OPTION_REFUSED,
};

struct option_spec {
	char letter;
	const char *name;
	/* Its placeholder in the help, which also selects its completion; NULL if it takes none. */
	const char *argument;
	const char *help;
	enum option_type type;
	size_t offset;
	const char *preset; /* parsed before the command line */
	const char *implied; /* the value if none is attached, which makes the argument optional */
	/* With .implied: whether the next word is the value. */
	bool (*recognises)(const char *word);
	uint64_t min, max; /* of a number; a `max` of 0 leaves the type's own limit */
	const char *const *choices; /* ends in NULL */
	/* Lists the values for the help and completion, if they are the rows of another table. */
	void (*add_names)(struct strings *names);
	/* Both get the struct that this row's table fills. `release` may be NULL. */
	bool (*callback)(void *options, const char *value, struct error *err);
	void (*release)(void *options);
	const struct option_spec *group;
	const char *instead; /* of a refused option: what pmt has for the job, or NULL */
};

/* clang-format off */
#define OPT_FIELD(options, field)					\
	.type = _Generic(((options *)0)->field,				\
			 bool: OPTION_FLAG,				\
			 int: OPTION_INT,				\
			 uint32_t: OPTION_U32,				\
			 uint64_t: OPTION_U64,				\
			 double: OPTION_REAL,				\
			 struct optional_real: OPTION_OPTIONAL_REAL,	\
			 const char *: OPTION_TEXT,			\
			 struct strings: OPTION_LIST),			\
	.offset = offsetof(options, field)
/* clang-format on */
#define OPT_CALLBACK(function) .type = OPTION_CALLBACK, .callback = (function)
/* A row that stands for the table of a struct that several commands share. */
#define OPT_GROUP(options, field, specs) \
	.type = OPTION_GROUP, .offset = offsetof(options, field), .group = (specs)

/* Another name for the row above. */
#define OPT_ALIAS .type = OPTION_ALIAS
/* One of perf's options that asks for what pmt does anyway. */
#define OPT_IGNORED .type = OPTION_IGNORED
/* A whole row for one of perf's options that pmt lacks: its letter, its name, perhaps .instead. */
/* clang-format off */
#define OPT_REFUSED(...) { __VA_ARGS__, .type = OPTION_REFUSED }
/* clang-format on */

/* A table with its groups spelled out, and every offset counted from the outermost struct. */
VECTOR_TYPE(option_list, struct option_spec);

void option_list_add(struct option_list *list, const struct option_spec *specs, size_t offset);
void option_list_release(struct option_list *list);
/* Each returns NULL if there is no such option, or if `start` abbreviates several. */
const struct option_spec *option_list_find_letter(const struct option_list *list, char letter);
const struct option_spec *option_list_find_long(const struct option_list *list, const char *name);
const struct option_spec *option_list_find_abbreviated(const struct option_list *list,
						       const char *start);

/* Appends the values that `.choices` and `.add_names` list. */
void option_add_values(const struct option_spec *spec, struct strings *values);
/* Whether `word`, after an option whose value was not attached, is that value. */
bool option_takes_next(const struct option_spec *spec, const char *word);
/* Stores `value`, which is NULL for an option without one. `typed` names the option in errors. */
bool option_set(const struct option_spec *spec, void *options, const char *typed, const char *value,
		struct error *err);
/* Sets the error for two options that exclude each other. Returns false. */
bool options_conflict(const char *one, const char *other, const char *hint, struct error *err);
/* Frees what parsing has allocated in `options`. */
void options_release(const struct option_list *list, void *options);
