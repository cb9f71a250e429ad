/*
 * The test PMU: a preloaded library that stands between a profiler and the kernel.
 * tests/cli/pmu.py says what it does, and writes its script. Being a stand-in for libc, it keeps
 * its state in file scope; any thread may call it.
 */
#pragma once

#include <dlfcn.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

/* The function that a wrapper hides. Wrappers may run before any constructor. */
#define REAL(function)                                      \
	({                                                  \
		static __typeof__(function) *_Atomic real;  \
		if (!real)                                  \
			real = dlsym(RTLD_NEXT, #function); \
		(__typeof__(function) *)real;               \
	})

#pragma GCC visibility push(hidden)

/* One fact about a call, which is logged and which rules match. A list ends with a NULL name. */
struct fact {
	const char *name;
	int64_t value;
};

/* A line of the script: "VERB NUMBER... if NAME OPERATOR NUMBER ...". */
struct rule {
	const char *verb;
	int64_t *numbers;
	size_t number_count;
	struct condition *conditions;
	size_t condition_count;
	_Atomic int64_t matches;
};

/* False in every program but the one under test. */
bool script_is_active(void);
/* The first rule with this verb whose conditions hold, or NULL. */
const struct rule *script_match(const char *verb, const struct fact *facts);
/* The folder that stands in for "/" for this path, or NULL if the path is real. */
const char *script_root_for(const char *path);
/* From the first call on, a faked PATH gives way to PATH.later, if that exists. */
void script_note_open(void);
bool script_has_seen_open(void);
void script_log(const char *call, const struct fact *facts, int64_t result, int cause);

enum { CLAIM_LIMIT = 64 };

/* What an event needs of its PMU. All zero if no rule constrains it. */
struct claim {
	uint64_t counters; /* one of these */
	const struct rule *registers; /* one of this rule's extra registers... */
	uint64_t config1; /* ...set to this */
};

struct claim claim_of(const struct fact *facts, uint64_t config1);
bool claims_fit(const struct claim *claims, size_t count);

#pragma GCC visibility pop
