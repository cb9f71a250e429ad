/*
 * How the stacks of samples are taken, and how they become the plain call chains that leave the
 * recorder. One thread.
 */
#pragma once

#include "code/unwind/unwinder.h"
#include "data/evlist.h"

struct stack_method {
	enum { STACKS_NONE, STACKS_FRAME_POINTERS, STACKS_UNWOUND } kind;
	uint32_t copy_bytes; /* of STACKS_UNWOUND */
};

/* Takes perf's spellings: fp, dwarf or dwarf,SIZE. */
bool stack_method_parse(const char *text, struct stack_method *method, struct error *err);
/* Notes how far its stacks can be trusted. */
void stack_method_add_notes(struct stack_method method, struct notes *notes);
/* Shortens the copy until a few samples fit into a ring. Returns whether it had to. */
bool stack_method_fit(struct stack_method *method, uint64_t ring_bytes);
/* `is_at_limit` says that the locked-memory limit, and not -m, set the size of the ring. */
void stack_method_note_fit(struct stack_method asked, struct stack_method fitted,
			   uint64_t ring_bytes, bool is_at_limit, struct notes *notes);
/* Asks the kernel for what the method needs. */
void stack_method_apply(struct stack_method method, struct perf_event_attr *attr);
/* What `attr` would be if the kernel itself wrote the finished samples. */
struct perf_event_attr stacks_finished_attr(struct perf_event_attr attr);

struct stacks;

/* `raw` describes samples as the kernel gives them, and `finished` as they leave. All borrowed. */
struct stacks *stacks_new(struct stack_method method, const struct evlist *raw,
			  const struct evlist *finished, struct tasks *tasks, struct dsos *dsos);
void stacks_free(struct stacks *stacks);
DEFINE_OWNED(stacks);

/* Replaces a sample from the queue with its finished form, which lasts until the next call. */
void stacks_finish(struct stacks *stacks, struct record *sample);
/* Notes how many were cut, for each cause that matters with its remedy. */
void stacks_add_notes(const struct stacks *stacks, struct notes *notes);
