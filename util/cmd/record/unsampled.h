/*
 * Finds the part of each event's count that no sample covers, and whose it is. A task starts with
 * a whole period to go on each CPU, so what it does after its last sample there is unsampled, and
 * so is what lost samples stood for. It borrows all that it is given, and is for the main thread.
 */
#pragma once

#include "cmd/record/follow_exec.h"
#include "cmd/record/stats.h"
#include "code/task/tasks.h"

struct unsampled;

/* `follow_exec` may be NULL. */
struct unsampled *unsampled_new(const struct sampler *sampler, struct tasks *tasks,
				const struct follow_exec *follow_exec);
void unsampled_free(struct unsampled *unsampled);

/* Takes every record in time order, also those that are left out. See dispatch.h for READ. */
void unsampled_apply(struct unsampled *unsampled, const struct record *record);
/* Takes a sample of a wait, which only adds to the total that shares are of. */
void unsampled_add_wait(struct unsampled *unsampled, const struct record *sample);
/* Call after the last record, with settled tallies. */
void unsampled_finish(struct unsampled *unsampled, const struct evlist_stats *all_stats);
/*
 * After either, call until it is false. It gives samples at UNSAMPLED_IP, and the COMM records that
 * name their commands. A record lasts until the next call.
 */
bool unsampled_take(struct unsampled *unsampled, struct record *record);
