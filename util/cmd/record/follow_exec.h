/* Which processes are running a program that matches a pattern, as time goes on. One thread. */
#pragma once

#include "base/notes.h"
#include "data/record.h"
#include "pmu/target/exec_pattern.h"
#include "pmu/target/target.h"

struct follower;

/* Borrows both. */
struct follower *follower_new(const struct pattern *pattern, const struct target *target);
void follower_free(struct follower *follower);
DEFINE_OWNED(follower);

/* Takes each task record as soon as it is known, to read /proc while the process lives. */
void follower_preview(struct follower *follower, const struct record *record);
/* Takes them again, in time order. */
void follower_apply(struct follower *follower, const struct record *record);
bool follower_keeps(const struct follower *follower, uint32_t pid);
bool follower_has_matched(const struct follower *follower);
/* Notes the programs that ran if none matched, and names that were not known in full. */
void follower_explain(const struct follower *follower, struct notes *notes);
