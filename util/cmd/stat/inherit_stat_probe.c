/* Tests whether the kernel writes PERF_RECORD_READ when an inherit_stat task exits. */
#include "cmd/stat/inherit_stat_probe.h"

#include <errno.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/file.h"
#include "base/memory.h"
#include "pmu/host/perf_fd.h"

static bool run_child(void)
{
	pid_t child = fork();

	if (child == 0)
		_exit(0);
	while (child > 0 && waitpid(child, NULL, 0) < 0 && errno == EINTR)
		continue;
	return child > 0;
}

static bool ring_stays_empty(int fd)
{
	size_t size = 2 * page_bytes();
	struct perf_event_mmap_page *ring = mmap(NULL, size, PROT_READ, MAP_SHARED, fd, 0);

	if (ring == MAP_FAILED)
		return false;

	bool is_empty = run_child() && !__atomic_load_n(&ring->data_head, __ATOMIC_ACQUIRE);

	munmap(ring, size);
	return is_empty;
}

/*
 * Linux 5.13 began to detach a task from its events just before it writes their READ records, and
 * so writes none. 6.19 mends that, and so do some older stable kernels: the version does not tell.
 */
bool kernel_omits_exit_counts(void)
{
	struct perf_event_attr attr = { .type = PERF_TYPE_SOFTWARE,
					.size = PERF_ATTR_SIZE_VER5,
					.config = PERF_COUNT_SW_DUMMY,
					.exclude_kernel = 1,
					.exclude_hv = 1 };
	int cpu = sched_getcpu();
	/* An event that is not inherited keeps the kernel from swapping the two tasks' events. */
	int no_swap_fd = perf_fd_open(&attr, 0, cpu, -1);

	attr.inherit = attr.inherit_stat = 1;

	int fd = no_swap_fd < 0 ? -1 : perf_fd_open(&attr, 0, cpu, -1);
	bool omits = fd >= 0 && ring_stays_empty(fd);

	fd_cleanup(&fd);
	fd_cleanup(&no_swap_fd);
	return omits;
}
