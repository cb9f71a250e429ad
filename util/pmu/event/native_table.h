/* Look-ups in a built-in CPU table, and the fields of its codes. Names ignore case. Any thread. */
#pragma once

#include "arch/model.h"
#include "base/strbuf.h"

#define UMASK_BITS 0xff00ULL
#define UMASK_SHIFT 8
/* The user, kernel, interrupt and enable bits, which the kernel sets for itself. */
#define X86_CONTROL_BITS 0x530000ULL

/* Loops `item` over the entries that exist on the model's variant. */
#define model_entries_for_each(type, item, model, entries)                    \
	for (const struct type *item = (entries); item && item->name; item++) \
		if (cpu_model_has(model, item->variants))

struct native_code {
	uint64_t config, config1;
};

/* A field that one of pfmon's modifiers sets. */
struct native_field {
	const char *modifier; /* "c" */
	const char *name; /* in the PMU's format: "cmask" */
	uint8_t shift, width;
	bool in_config1;
};

/* Ends in a zeroed element. */
extern const struct native_field native_fields[];

const struct model_event *native_event_named(const struct cpu_model *model, const char *name);
const struct model_mask *native_mask_named(const struct cpu_model *model,
					   const struct model_event *event, const char *name);
/* Where two names differ only in case, the one spelled as `name` wins. */
const struct model_name *native_name_in(const struct cpu_model *model,
					const struct model_name *names, const char *name);
/* The first of `names` that starts with `event` and a dot, or NULL. */
const struct model_name *native_name_under(const struct cpu_model *model,
					   const struct model_name *names, const char *event);

bool native_has_format(const struct cpu_model *model, const char *name);
/* The event's number, without its unit mask and modifiers. */
uint64_t native_event_number(const struct cpu_model *model, uint64_t config);
/* Whether the field has a meaning for the event that `code` selects. */
bool native_field_applies(const struct cpu_model *model, const struct native_field *field,
			  struct native_code code);
uint64_t native_field_get(const struct native_field *field, struct native_code code);
void native_field_set(const struct native_field *field, struct native_code *code, uint64_t value);

static inline bool native_code_equal(struct native_code a, struct native_code b)
{
	return a.config == b.config && a.config1 == b.config1;
}
