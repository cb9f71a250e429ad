/* Prints samples in perf's layout while a recording is loaded. One thread. */
#pragma once

#include "cmd/script/fields.h"
#include "profile/load.h"

struct script_style {
	struct script_fields fields;
	bool nanoseconds, hide_stacks;
	/* With neither, only stacks that are unwound here get inlined frames. */
	bool inlined, no_inlined;
	uint32_t max_stack; /* 0 for no limit */
};

struct script;

/* Borrows the style, the filter and `fd`. With `eager`, each sample is written at once. */
struct script *script_new(const struct script_style *style, const struct filter *filter, int fd,
			  bool eager);
void script_free(struct script *script);
DEFINE_OWNED(script);

/* For the load request. It stops the loading if a write fails. */
struct load_observer *script_observer(struct script *script);
/* Writes what is left. Returns the errno of a write that failed, or 0. */
int script_flush(struct script *script);
/* Adds to the notes of the loaded profile what limits the text. */
void script_add_notes(const struct script *script, struct profile *profile);
