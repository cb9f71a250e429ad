/*
 * Follows the JIT maps of sampled processes, and gives each process the lines that it wrote, with
 * their dates, as its records go by. It borrows the tasks, and is for the main thread.
 */
#pragma once

#include "code/task/tasks.h"

struct jit_maps;

struct jit_maps *jit_maps_new(struct tasks *tasks);
void jit_maps_free(struct jit_maps *maps);

/* Sees a record ahead of its turn, while its process is likely to live. */
void jit_maps_preview(struct jit_maps *maps, const struct record *record);
/* Takes in what has been written since the last call. `is_last` also ends the following. */
void jit_maps_collect(struct jit_maps *maps, bool is_last);
/* Call for each record in its turn, after tasks_apply(). */
void jit_maps_apply(struct jit_maps *maps, const struct record *record);
/* Call after the last record, to hand out the lines that came later still. */
void jit_maps_finish(struct jit_maps *maps);
