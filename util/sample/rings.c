#include "sample/rings.h"

#include <inttypes.h>
#include <sys/mman.h>
#include <sys/resource.h>

#include "host/perf_fd.h"
#include "host/setting.h"
#include "sample/ring.h"
#include "target/diagnosis.h"

#define KIB UINT64_C(1024)
#define DEFAULT_SAMPLE_RING_BYTES (512 * KIB)
/* Holds a second of samples at the default rate, so a default that shrinks to this is no news. */
#define AMPLE_SAMPLE_RING_BYTES (256 * KIB)
#define TASK_RING_BYTES (128 * KIB)

enum ring_kind { RING_TASKS, RING_SAMPLES, RING_KINDS };

struct cpu_ring {
	enum ring_kind kind;
	int cpu;
	VECTOR(int) writers; /* the first is mapped, and the others are redirected into it */
	size_t watched; /* any writer wakes for the whole ring, so only this one is polled */
	struct ring ring; /* `control` is NULL until it is mapped */
};

struct rings {
	struct source source;
	const struct codec *codec;
	VECTOR(struct cpu_ring) all;
	VECTOR(struct pollfd) polled; /* one for each ring */
	size_t ring_count[RING_KINDS];
	uint64_t page_size, data_bytes[RING_KINDS];
	bool in_pass, were_full;
	size_t reading; /* the ring that the pass has reached */
	struct ring_scratch scratch;
};

static void plan_rings(struct rings *rings, enum ring_kind kind, const struct counter *counters,
		       size_t count)
{
	SCOPED(map) ring_by_cpu = { 0 };

	for (size_t i = 0; i < count; i++) {
		vector_for_each(const struct descriptor, descriptor, &counters[i].descriptors) {
			int cpu = descriptor->place.cpu, fd = descriptor->fd;
			uint32_t index = map_intern(&ring_by_cpu, (uint32_t)cpu, rings->all.len);

			if (index == rings->all.len) {
				vector_push(&rings->all, (struct cpu_ring){ kind, cpu });
				vector_push(&rings->polled, (struct pollfd){ fd, POLLIN, 0 });
				rings->ring_count[kind]++;
			}
			vector_push(&rings->all.at[index].writers, fd);
		}
	}
}

static void unmap_all(struct rings *rings)
{
	vector_for_each(struct cpu_ring, each, &rings->all) {
		if (each->ring.control)
			munmap(take(&each->ring.control), rings->page_size + each->ring.data_size);
	}
}

/* Maps every ring or none. Returns 0 or an errno value. */
static int map_all(struct rings *rings)
{
	vector_for_each(struct cpu_ring, each, &rings->all) {
		size_t data_size = rings->data_bytes[each->kind];
		void *memory = mmap(NULL, rings->page_size + data_size, PROT_READ | PROT_WRITE,
				    MAP_SHARED, each->writers.at[0], 0);

		if (memory == MAP_FAILED) {
			int cause = errno;

			unmap_all(rings);
			return cause;
		}
		ring_init(&each->ring, memory, rings->page_size, data_size);
	}
	return 0;
}

/* The workload is forked already, so it keeps the limit that it was given. */
static bool raise_locked_memory_limit(void)
{
	struct rlimit limit;

	if (getrlimit(RLIMIT_MEMLOCK, &limit) != 0 || limit.rlim_cur == limit.rlim_max)
		return false;
	limit.rlim_cur = limit.rlim_max;
	return setrlimit(RLIMIT_MEMLOCK, &limit) == 0;
}

static bool halve_larger_rings(struct rings *rings)
{
	uint64_t *bytes = rings->data_bytes;
	uint64_t *larger =
		&bytes[bytes[RING_SAMPLES] > bytes[RING_TASKS] ? RING_SAMPLES : RING_TASKS];

	if (*larger == rings->page_size)
		return false;
	*larger /= 2;
	return true;
}

static bool map_within_limit(struct rings *rings, struct machine *machine, struct error *err)
{
	int cause;

	while ((cause = map_all(rings)) != 0) {
		if (cause == EPERM && (raise_locked_memory_limit() || halve_larger_rings(rings)))
			continue;
		return diagnose_ring_refusal(cause, rings->all.len,
					     rings->page_size + rings->data_bytes[RING_SAMPLES],
					     machine, err);
	}
	return true;
}

static uint64_t round_up_to_ring(uint64_t bytes, uint64_t page_size)
{
	uint64_t rounded = page_size;

	while (rounded < bytes)
		rounded *= 2;
	return rounded;
}

/* The soft limit is already at the hard one, which only root may raise. */
static void hint_at_limits(const struct rings *rings, uint64_t tried_bytes, struct note *note)
{
	uint64_t sample_kib = (tried_bytes + rings->page_size) / KIB;
	uint64_t task_kib = (TASK_RING_BYTES + rings->page_size) / KIB;
	int64_t allowed_kib = 0;

	/* The user's other processes may hold all that is allowed now. */
	setting_read(SETTING_MLOCK_KB, &allowed_kib);
	note_hint(note,
		  "if samples are lost, run 'sudo sysctl %s=%" PRIu64
		  "', or raise the hard limit of 'ulimit -l' to %" PRIu64,
		  setting_name(SETTING_MLOCK_KB), (uint64_t)allowed_kib + sample_kib + task_kib,
		  rings->ring_count[RING_SAMPLES] * sample_kib +
			  rings->ring_count[RING_TASKS] * task_kib);
}

static void explain_size(const struct rings *rings, uint64_t asked_bytes, uint64_t tried_bytes,
			 struct notes *notes)
{
	uint64_t bytes = rings->data_bytes[RING_SAMPLES];
	SCOPED(strbuf) size = { 0 };
	SCOPED(strbuf) tried = { 0 };

	strbuf_add_size(&size, bytes);
	strbuf_add_size(&tried, tried_bytes);
	if (bytes < (asked_bytes ? tried_bytes : AMPLE_SAMPLE_RING_BYTES))
		hint_at_limits(
			rings, tried_bytes,
			notes_add(notes,
				  "the locked-memory limit shrank each CPU's ring from %s to %s",
				  tried.at, size.at));
	else if (asked_bytes && bytes != asked_bytes)
		notes_add(notes, "each CPU's ring was rounded up to %s, a power of two of pages",
			  size.at);
}

static void begin_pass(struct rings *rings)
{
	/* Backwards, so that the pass has the task records that came before its samples. */
	for (size_t i = rings->all.len; i-- > 0;) {
		struct cpu_ring *each = &rings->all.at[i];

		ring_begin_pass(&each->ring);
		rings->were_full |= each->kind == RING_SAMPLES && ring_is_nearly_full(&each->ring);
	}
	rings->in_pass = true;
	rings->reading = 0;
}

static enum source_result next_record(struct source *source, struct record *record,
				      struct error *err)
{
	struct rings *rings = CONTAINER_OF(source, struct rings, source);

	if (!rings->in_pass)
		begin_pass(rings);
	for (; rings->reading < rings->all.len; rings->reading++) {
		struct cpu_ring *each = &rings->all.at[rings->reading];
		const uint8_t *bytes;
		uint32_t size;
		enum ring_result result = ring_next(&each->ring, &rings->scratch, &bytes, &size);

		if (result == RING_EMPTY)
			continue;
		if (result == RING_RECORD && codec_decode(rings->codec, bytes, size, record)) {
			rings->were_full |= each->kind == RING_SAMPLES &&
					    record->type == PERF_RECORD_LOST;
			return SOURCE_RECORD;
		}
		error_set(err, 0, "the kernel's ring for CPU %d holds a malformed record",
			  each->cpu);
		return SOURCE_FAILED;
	}
	rings->in_pass = false;
	return SOURCE_EMPTY;
}

static bool redirect_all(const struct rings *rings, struct error *err)
{
	vector_for_each(const struct cpu_ring, each, &rings->all) {
		for (size_t i = 1; i < each->writers.len; i++)
			if (!perf_fd_redirect(each->writers.at[i], each->writers.at[0]))
				return error_set(err, errno,
						 "cannot make these events share a ring");
	}
	return true;
}

struct rings *rings_map(const struct rings_request *request, struct machine *machine,
			struct notes *notes, struct error *err)
{
	OWNED(rings) *rings = xcalloc(1, sizeof(*rings));
	uint64_t page_size = (uint64_t)sysconf(_SC_PAGESIZE);
	uint64_t asked_bytes = request->sample_ring_bytes;
	uint64_t tried_bytes =
		round_up_to_ring(asked_bytes ? asked_bytes : DEFAULT_SAMPLE_RING_BYTES, page_size);

	rings->source.next = next_record;
	rings->codec = request->codec;
	rings->page_size = page_size;
	rings->data_bytes[RING_TASKS] = round_up_to_ring(TASK_RING_BYTES, page_size);
	rings->data_bytes[RING_SAMPLES] = tried_bytes;
	plan_rings(rings, RING_TASKS, request->tracker, 1);
	plan_rings(rings, RING_SAMPLES, request->sampled, request->sampled_count);
	if (!map_within_limit(rings, machine, err) || !redirect_all(rings, err))
		return NULL;
	explain_size(rings, asked_bytes, tried_bytes, notes);
	return take(&rings);
}

void rings_free(struct rings *rings)
{
	if (!rings)
		return;
	unmap_all(rings);
	vector_for_each(struct cpu_ring, each, &rings->all)
		vector_release(&each->writers);
	vector_release(&rings->all);
	vector_release(&rings->polled);
	free(rings);
}

uint64_t rings_sample_bytes(const struct rings *rings)
{
	return rings->data_bytes[RING_SAMPLES];
}

bool rings_were_full(const struct rings *rings)
{
	return rings->were_full;
}

struct source *rings_source(struct rings *rings)
{
	return &rings->source;
}

enum target_wake rings_wait(struct rings *rings, struct target *target, uint64_t deadline_ns,
			    struct error *err)
{
	enum target_wake wake = target_wait(target, rings->polled.at, rings->polled.len,
					    deadline_ns, err);

	/* An event whose tasks are all gone reports a hang-up for ever, but its ring lives on. */
	for (size_t i = 0; i < rings->all.len; i++) {
		struct cpu_ring *each = &rings->all.at[i];
		struct pollfd *polled = &rings->polled.at[i];

		if (!(polled->revents & (POLLHUP | POLLERR)))
			continue;
		each->watched++;
		polled->fd = each->watched < each->writers.len ? each->writers.at[each->watched] :
								 -1;
		polled->revents = 0;
	}
	return wake;
}
