/* Which processes are running a program that matches a pattern, as time goes on. One thread. */
#pragma once

#include "base/notes.h"
#include "data/record.h"
#include "pmu/target/exec_pattern.h"
#include "pmu/target/target.h"

struct follow_exec;

/* Borrows both. */
struct follow_exec *follow_exec_new(const struct pattern *pattern, const struct target *target);
void follow_exec_free(struct follow_exec *follow_exec);
DEFINE_OWNED(follow_exec);

/* Takes each task record as soon as it is known, to read /proc while the process lives. */
void follow_exec_preview(struct follow_exec *follow_exec, const struct record *record);
/* Takes them again, in time order. */
void follow_exec_apply(struct follow_exec *follow_exec, const struct record *record);
bool follow_exec_keeps(const struct follow_exec *follow_exec, uint32_t pid);
bool follow_exec_has_matched(const struct follow_exec *follow_exec);
/* Notes the programs that ran if none matched, and names that were not known in full. */
void follow_exec_add_notes(const struct follow_exec *follow_exec, struct notes *notes);
