/* How the stacks of samples are taken: -g and --call-graph. It owns nothing. */
#pragma once

#include "base/error.h"
#include "base/notes.h"

#define LARGEST_STACK_COPY_BYTES 65528 /* a record's size has 16 bits */

struct callchain_param {
	enum { CALLCHAIN_NONE, CALLCHAIN_FP, CALLCHAIN_DWARF } mode;
	uint32_t copy_bytes; /* of CALLCHAIN_DWARF */
};

/* Takes perf's spellings: fp, dwarf or dwarf,SIZE. */
bool callchain_param_parse(const char *text, struct callchain_param *param, struct error *err);
/* Notes how far such stacks can be trusted. */
void callchain_param_add_notes(struct callchain_param param, struct notes *notes);
/* Shortens the copy until a few samples fit into a ring. Returns whether it had to. */
bool callchain_param_fit(struct callchain_param *param, uint64_t ring_bytes);
/* `is_at_limit` says that the locked-memory limit, and not -m, set the size of the ring. */
void callchain_param_note_fit(struct callchain_param asked, struct callchain_param fitted,
			      uint64_t ring_bytes, bool is_at_limit, struct notes *notes);
