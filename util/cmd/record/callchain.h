/*
 * How the stacks of samples are taken, and how they become the plain call chains that leave the
 * recorder. One thread.
 */
#pragma once

#include "code/unwind/unwinder.h"
#include "data/evlist.h"

struct callchain_param {
	enum { CALLCHAIN_NONE, CALLCHAIN_FP, CALLCHAIN_DWARF } mode;
	uint32_t copy_bytes; /* of CALLCHAIN_DWARF */
};

/* Takes perf's spellings: fp, dwarf or dwarf,SIZE. */
bool callchain_param_parse(const char *text, struct callchain_param *param, struct error *err);
/* Notes how far its stacks can be trusted. */
void callchain_param_add_notes(struct callchain_param param, struct notes *notes);
/* Shortens the copy until a few samples fit into a ring. Returns whether it had to. */
bool callchain_param_fit(struct callchain_param *param, uint64_t ring_bytes);
/* `is_at_limit` says that the locked-memory limit, and not -m, set the size of the ring. */
void callchain_param_note_fit(struct callchain_param asked, struct callchain_param fitted,
			      uint64_t ring_bytes, bool is_at_limit, struct notes *notes);
/* Asks the kernel for what the method needs. */
void callchain_param_apply(struct callchain_param param, struct perf_event_attr *attr);
/* What `attr` would be if the kernel itself wrote the finished samples. */
struct perf_event_attr stacks_finished_attr(struct perf_event_attr attr);

struct stacks;

/* `raw` describes samples as the kernel gives them, and `finished` as they leave. All borrowed. */
struct stacks *stacks_new(struct callchain_param param, const struct evlist *raw,
			  const struct evlist *finished, struct tasks *tasks, struct dsos *dsos);
void stacks_free(struct stacks *stacks);
DEFINE_OWNED(stacks);

/* Replaces a sample from the queue with its finished form, which lasts until the next call. */
void stacks_finish(struct stacks *stacks, struct record *sample);
/* Notes how many were cut, for each cause that matters with its remedy. */
void stacks_add_notes(const struct stacks *stacks, struct notes *notes);
