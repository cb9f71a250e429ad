/*
 * The calls on a perf descriptor. All go through libc's syscall(), read() and ioctl(), so that
 * a preloaded library can stand in for a PMU. They fail with errno. Any thread.
 */
#pragma once

#include <linux/perf_event.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

/* Returns a close-on-exec descriptor, or -1. After E2BIG, `attr->size` is the kernel's own. */
int perf_fd_open(struct perf_event_attr *attr, pid_t tid, int cpu, int leader_fd);
/* Whether something, such as a seccomp filter, answers perf_event_open() in the kernel's place. */
bool perf_fd_open_is_intercepted(void);
/* Returns how many words it read: 0 if a pinned event has lost its counter, -1 on failure. */
ssize_t perf_fd_read(int fd, uint64_t *words, size_t capacity);
/* Both act on the whole group. */
bool perf_fd_enable(int fd);
bool perf_fd_disable(int fd);
/* Keeps only the hits of a tracepoint that match `filter`. */
bool perf_fd_filter(int fd, const char *filter);
/* The id that the event's records carry. */
bool perf_fd_id(int fd, uint64_t *id);
/* Sends the event's records to the ring of `ring_fd`, which is mapped and on the same CPU. */
bool perf_fd_redirect(int fd, int ring_fd);
