/*
 * A thread that does nothing but empty the rings into a queue, so that neither a slow disk nor a
 * large library's unwind tables let them overflow. It has the rings and the dispatcher to itself
 * until it is stopped. These calls are for the main thread.
 */
#pragma once

#include "cmd/record/dispatch.h"
#include "cmd/record/rings.h"

struct reader_thread;

struct reader_thread *reader_thread_start(struct rings *rings, struct dispatcher *dispatcher,
					  struct error *err);
/* Returns after one last pass over the rings. */
void reader_thread_stop(struct reader_thread *reader);
void reader_thread_free(struct reader_thread *reader);

/* A descriptor that is readable at once after a task record, and else 10 to 100 times a second. */
int reader_thread_fd(const struct reader_thread *reader);
/* Makes that descriptor unreadable again. */
void reader_thread_acknowledge(struct reader_thread *reader);
/* A time of clock_now_ns(): every record that was in a ring by then is in the queue. */
uint64_t reader_thread_complete_ns(const struct reader_thread *reader);
/* Fails, with the thread's error, if the thread has failed. */
bool reader_thread_check(const struct reader_thread *reader, struct error *err);

/* For a thread that mostly sleeps, and must run soon after it is woken. */
void ask_for_prompt_wakeups(void);
