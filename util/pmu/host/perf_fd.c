/* Wraps perf_event_open(), and read() and ioctl() on its file descriptors. */
#include "pmu/host/perf_fd.h"

#include <errno.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

/* read() on a group fails with ECHILD while a child's copy is being built or torn down. */
#define READ_ATTEMPTS 1000

int perf_fd_open(struct perf_event_attr *attr, pid_t tid, int cpu, int leader_fd)
{
	return (int)syscall(SYS_perf_event_open, attr, (long)tid, (long)cpu, (long)leader_fd,
			    PERF_FLAG_FD_CLOEXEC);
}

bool perf_fd_open_is_intercepted(void)
{
	struct perf_event_attr attr = { .type = PERF_TYPE_SOFTWARE, .size = sizeof(attr) };

	/* The kernel refuses unknown flags before it looks at any permission. */
	return syscall(SYS_perf_event_open, &attr, 0L, -1L, -1L, ~0UL) < 0 && errno != EINVAL;
}

ssize_t perf_fd_read(int fd, uint64_t *words, size_t capacity)
{
	/* Hides the buffer's size, or _FORTIFY_SOURCE and LTO would call __read_chk() instead. */
	void *volatile buffer = words;

	for (int attempt = 1;; attempt++) {
		ssize_t size = read(fd, buffer, capacity * sizeof(*words));

		if (size >= 0)
			return size / (ssize_t)sizeof(*words);
		if ((errno != ECHILD && errno != EINTR) || attempt == READ_ATTEMPTS)
			return -1;
		sched_yield();
	}
}

bool perf_fd_enable(int fd)
{
	return ioctl(fd, PERF_EVENT_IOC_ENABLE, PERF_IOC_FLAG_GROUP) == 0;
}

bool perf_fd_disable(int fd)
{
	return ioctl(fd, PERF_EVENT_IOC_DISABLE, PERF_IOC_FLAG_GROUP) == 0;
}

bool perf_fd_filter(int fd, const char *filter)
{
	return ioctl(fd, PERF_EVENT_IOC_SET_FILTER, filter) == 0;
}

bool perf_fd_id(int fd, uint64_t *id)
{
	return ioctl(fd, PERF_EVENT_IOC_ID, id) == 0;
}

bool perf_fd_redirect(int fd, int ring_fd)
{
	return ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, ring_fd) == 0;
}
