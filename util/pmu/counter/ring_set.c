/* Maps a ring buffer for each CPU, and shrinks the rings to fit the limit on locked memory. */
#include "pmu/counter/ring_set.h"

#include <inttypes.h>
#include <sys/mman.h>
#include <sys/resource.h>

#include "base/hashmap.h"
#include "base/str.h"
#include "pmu/counter/open_error.h"
#include "pmu/host/perf_fd.h"
#include "pmu/host/privilege.h"
#include "pmu/host/sysctl.h"

uint64_t ring_size_round_up(uint64_t bytes)
{
	uint64_t rounded = page_bytes();

	while (rounded < bytes)
		rounded *= 2;
	return rounded;
}

void ring_set_add(struct ring_set *set, enum ring_kind kind, const struct counter *counters,
		  size_t count)
{
	SCOPED(hashmap) ring_by_cpu = { 0 };

	for (size_t i = 0; i < count; i++) {
		vector_for_each(const struct counter_fd, counter_fd, &counters[i].fds) {
			int cpu = counter_fd->cpu;
			uint32_t index = hashmap_intern(&ring_by_cpu, (uint32_t)cpu, set->all.len);

			if (index == set->all.len) {
				vector_push(&set->all, (struct cpu_ring){ kind, cpu });
				set->count[kind]++;
			}
			vector_push(&set->all.at[index].writers, counter_fd->fd);
		}
	}
}

static void unmap_from(struct ring_set *set, size_t first)
{
	for (size_t i = first; i < set->all.len; i++) {
		struct ring *ring = &set->all.at[i].ring;

		if (ring->control)
			munmap(take(&ring->control), page_bytes() + ring->data_size);
	}
}

/* Maps every new ring or none. Returns 0 or an errno value. */
static int map_new(struct ring_set *set)
{
	for (size_t i = set->mapped; i < set->all.len; i++) {
		struct cpu_ring *each = &set->all.at[i];
		size_t data_size = set->data_bytes[each->kind];
		void *memory = mmap(NULL, page_bytes() + data_size, PROT_READ | PROT_WRITE,
				    MAP_SHARED, each->writers.at[0], 0);

		if (memory == MAP_FAILED) {
			int cause = errno;

			unmap_from(set, set->mapped);
			return cause;
		}
		ring_init(&each->ring, memory, page_bytes(), data_size);
	}
	return 0;
}

/* Halves the largest kind of ring. At equal sizes, RING_EVENTS is halved last. */
static bool halve_largest_rings(struct ring_set *set)
{
	uint64_t *largest = &set->data_bytes[RING_EVENTS];

	for (enum ring_kind kind = 0; kind < RING_KINDS; kind++)
		if (kind != RING_EVENTS && set->data_bytes[kind] >= *largest)
			largest = &set->data_bytes[kind];
	if (*largest == page_bytes())
		return false;
	*largest /= 2;
	return true;
}

static bool redirect(const struct cpu_ring *each, struct error *err)
{
	for (size_t i = 1; i < each->writers.len; i++)
		if (!perf_fd_redirect(each->writers.at[i], each->writers.at[0]))
			return error_set(err, errno, "cannot make these events share a ring");
	return true;
}

/* `ring_bytes` includes the header page. */
static bool mmap_error(int cause, size_t ring_count, uint64_t ring_bytes, struct host *host,
		       struct error *err)
{
	uint64_t needed_kb = ring_count * ring_bytes / 1024;
	uint64_t limit_bytes = limit_read(RLIMIT_MEMLOCK).soft;
	struct permissions permissions = permissions_read();
	int64_t allowance_kb = 0;

	error_set(err, cause, "cannot map %zu ring%s of %" PRIu64 " KiB", ring_count,
		  plural(ring_count), ring_bytes / 1024);
	if (cause == ENOMEM)
		return error_hint(err, "ask for smaller rings with -m");
	if (cause != EPERM || permissions.privileges.ipc_lock || permissions.paranoid == -1 ||
	    limit_bytes == UINT64_MAX)
		return false;

	sysctl_read(SYSCTL_MLOCK_KB, &allowance_kb);
	uint64_t cpus = MAX(host_online_cpus(host)->len, 1);
	uint64_t shared_kb = (uint64_t)allowance_kb * cpus;
	uint64_t limit_kb = limit_bytes / 1024;

	error_set(err, 0,
		  "the rings need %" PRIu64 " KiB of locked memory; 'ulimit -l' allows %" PRIu64
		  " KiB, and %s %" PRIu64 " KiB more%s",
		  needed_kb, limit_kb, sysctl_name(SYSCTL_MLOCK_KB), shared_kb,
		  needed_kb <= limit_kb + shared_kb ? ", which this user's other profilers hold" :
						      "");
	/* The rings are as small as can be, and the soft limit is at the hard one already. */
	return error_hint(err,
			  "run 'sudo sysctl %s=%" PRIu64
			  "', or raise the hard limit of 'ulimit -l' to %" PRIu64,
			  sysctl_name(SYSCTL_MLOCK_KB),
			  (uint64_t)allowance_kb + (needed_kb + cpus - 1) / cpus,
			  limit_kb + needed_kb);
}

bool ring_set_map(struct ring_set *set, struct host *host, struct error *err)
{
	int cause;

	while ((cause = map_new(set)) != 0) {
		/* The workload is forked already, so it keeps the limit that it was given. */
		if (cause == EPERM && (limit_raise(RLIMIT_MEMLOCK) || halve_largest_rings(set)))
			continue;
		return mmap_error(cause, set->all.len, page_bytes() + set->data_bytes[RING_EVENTS],
				  host, err);
	}
	while (set->mapped < set->all.len)
		if (!redirect(&set->all.at[set->mapped++], err))
			return false;
	return true;
}

void ring_set_release(struct ring_set *set)
{
	unmap_from(set, 0);
	vector_for_each(struct cpu_ring, each, &set->all)
		vector_release(&each->writers);
	vector_release(&set->all);
}
