/*
 * From a name in a built-in table to its code. Documentation/migrating.md gives the dialects and
 * their order. An encoding borrows from the table. Any thread.
 */
#pragma once

#include "base/error.h"
#include "pmu/event/native_table.h"

struct native_encoding {
	struct native_code code;
	uint64_t period; /* or 0 */
	uint64_t perf_modifiers; /* bit N: qualifier N is left for the caller to apply */
	bool exclude_user, exclude_kernel, levels_given;
	const struct model_event *event; /* NULL for a name of another dialect only */
	const char *description; /* NULL if no one entry describes it */
	uint32_t counters;
	uint16_t flags;
	bool has_numeric_mask;
	bool has_oprofile_default; /* it took OProfile's default mask, not libpfm4's */
	size_t error_offset; /* in the spec, after a failure */
};

/* Whether any dialect has the name that `spec` starts with. */
bool native_knows(const struct cpu_model *model, const char *spec);
/* When `sampling`, a lone decimal number is a period. */
bool native_encode(const struct cpu_model *model, const char *spec, bool sampling,
		   struct native_encoding *encoding, struct error *err);
/* Encodes an operand of a PAPI preset. It means libpfm4's event even if the vendor's differs. */
bool native_encode_operand(const struct cpu_model *model, const char *spec,
			   struct native_encoding *encoding, struct error *err);
