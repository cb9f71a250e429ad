#include "target/ring_set.h"

#include <sys/mman.h>
#include <sys/resource.h>

#include "base/map.h"
#include "host/perf_fd.h"
#include "host/privilege.h"
#include "target/diagnosis.h"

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
	SCOPED(map) ring_by_cpu = { 0 };

	for (size_t i = 0; i < count; i++) {
		vector_for_each(const struct descriptor, descriptor, &counters[i].descriptors) {
			int cpu = descriptor->place.cpu;
			uint32_t index = map_intern(&ring_by_cpu, (uint32_t)cpu, set->all.len);

			if (index == set->all.len) {
				vector_push(&set->all, (struct cpu_ring){ kind, cpu });
				set->count[kind]++;
			}
			vector_push(&set->all.at[index].writers, descriptor->fd);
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

static bool halve_larger_rings(struct ring_set *set)
{
	uint64_t *bytes = set->data_bytes;
	uint64_t *larger =
		&bytes[bytes[RING_EVENTS] > bytes[RING_TASKS] ? RING_EVENTS : RING_TASKS];

	if (*larger == page_bytes())
		return false;
	*larger /= 2;
	return true;
}

static bool redirect(const struct cpu_ring *each, struct error *err)
{
	for (size_t i = 1; i < each->writers.len; i++)
		if (!perf_fd_redirect(each->writers.at[i], each->writers.at[0]))
			return error_set(err, errno, "cannot make these events share a ring");
	return true;
}

bool ring_set_map(struct ring_set *set, struct machine *machine, struct error *err)
{
	int cause;

	while ((cause = map_new(set)) != 0) {
		/* The workload is forked already, so it keeps the limit that it was given. */
		if (cause == EPERM && (limit_raise(RLIMIT_MEMLOCK) || halve_larger_rings(set)))
			continue;
		return diagnose_ring_refusal(cause, set->all.len,
					     page_bytes() + set->data_bytes[RING_EVENTS], machine,
					     err);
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
