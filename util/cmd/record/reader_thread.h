/*
 * A thread that does nothing but empty the rings into a queue, so that neither a slow disk nor a
 * large library's unwind tables let them overflow. It has the rings and the governor to itself
 * until it is stopped. These calls are for the queue's reader.
 */
#pragma once

#include "cmd/record/governor.h"
#include "cmd/record/rings.h"

struct drain;

struct drain *drain_start(struct rings *rings, struct governor *governor, struct error *err);
/* Returns after one last pass over the rings. */
void drain_stop(struct drain *drain);
void drain_free(struct drain *drain);

/* Becomes readable at once for a task record, and otherwise 10 to 100 times a second. */
int drain_fd(const struct drain *drain);
/* Makes it unreadable again. */
void drain_acknowledge(struct drain *drain);
/* All that the rings held at this reading of clock_now_ns() is published in the queue. */
uint64_t drain_complete_ns(const struct drain *drain);
/* Fails if the thread has. */
bool drain_check(const struct drain *drain, struct error *err);

/* For a thread that mostly sleeps, and must run soon after it is woken. */
void ask_for_prompt_wakeups(void);
