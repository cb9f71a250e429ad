/*
 * Code that several functions share, because a linker or a compiler folded identical ones into
 * one. A sample there belongs to any of them. The DSO owns all that is returned, and one thread
 * at a time may use it.
 */
#pragma once

#include "code/symbol/srcline.h"

/* Ends the label of shared code. */
#define SHARED_CODE_MARK " [shared code]"

struct shared_code {
	struct strings linker_names,
		names; /* two or more, in the same order; `names` are readable */
	const char *label; /* "a | b [shared code]" */
	bool is_abridged; /* the label leaves some names out */
};

struct shared_codes;

/* NULL if `symbol`, which is the DSO's, is one function under however many names. */
const struct shared_code *dso_shared_code(struct dso *dso, const struct symbol *symbol);
/* Whether any label so far has left names out. */
bool dso_has_abridged_label(const struct dso *dso);
/*
 * The only frame of an address in shared code, whose inlined functions would be those of just one
 * of its owners; or else NULL. It lasts until the DSO's next look-up. `dso` must be a file.
 */
const struct source_frame *dso_find_shared_line(struct dso *dso, uint64_t file_offset);
void shared_codes_free(struct shared_codes *codes);
