/*
 * How the stacks of samples are taken, and how they become the plain call chains that leave the
 * recorder. One thread.
 */
#pragma once

#include "cmd/record/callchain_param.h"
#include "code/unwind/unwinder.h"
#include "data/evlist.h"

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
