/* Sizes and maps a sampler's ring buffers, and reads their records. */
#include "cmd/record/rings.h"

#include <inttypes.h>

#include "pmu/counter/ring_set.h"
#include "pmu/host/sysctl.h"

#define KIB UINT64_C(1024)
#define MIB (1024 * KIB)
#define TASK_RING_BYTES (128 * KIB)
#define SWITCH_RING_BYTES (2 * MIB)
/* Some 1,200 records, and about a second of samples without stacks at the default rate. */
#define TIMES_RING_BYTES (64 * KIB)
#define BACKUP_RING_BYTES (256 * KIB)
/* Besides its stack, a sample has registers and a call chain. */
#define LARGEST_REST_OF_SAMPLE (2 * KIB)
/* The kernel clears every page, so a large machine gets less for each CPU. */
#define DEFAULT_TOTAL_BYTES (256 * MIB)

struct ring_sizes {
	uint64_t default_bytes;
	uint64_t ample_bytes; /* a default that shrinks to this needs no note */
};

/* At the default rate, an ample ring holds a second of plain samples, or 8 ms of stacks. */
static const struct ring_sizes plain_sizes = { 512 * KIB, 256 * KIB };
static const struct ring_sizes stack_sizes = { 16 * MIB, MIB };

VECTOR_TYPE(borrowed_counters, struct counter);

struct rings {
	struct record_source source;
	const struct evlist *evlist;
	const struct ring_sizes *sizes;
	struct ring_set set;
	uint64_t wanted_bytes[RING_KINDS];
	VECTOR(struct pollfd) polled; /* one for each ring, and one for the caller */
	bool in_pass;
	struct rings_status status;
	uint64_t sample_bytes; /* at most */
	struct hashmap events_ring_by_cpu;
	size_t reading; /* the ring that the pass has reached */
	struct ring_scratch scratch;
};

/* The soft limit is already at the hard one, which only root may raise. */
static void hint_at_limits(const struct rings *rings, struct note *note)
{
	uint64_t each_cpu_kib = 0, all_kib = 0;
	int64_t allowed_kib = 0;

	for (enum ring_kind kind = 0; kind < RING_KINDS; kind++) {
		uint64_t kib = (rings->wanted_bytes[kind] + page_bytes()) / KIB;

		each_cpu_kib += rings->set.count[kind] ? kib : 0;
		all_kib += rings->set.count[kind] * kib;
	}
	/* The user's other processes may hold all that is allowed now. */
	sysctl_read(SYSCTL_MLOCK_KB, &allowed_kib);
	note_hint(note,
		  "if samples are lost, run 'sudo sysctl %s=%" PRIu64
		  "', or raise the hard limit of 'ulimit -l' to %" PRIu64,
		  sysctl_name(SYSCTL_MLOCK_KB), (uint64_t)allowed_kib + each_cpu_kib, all_kib);
}

static void note_size(const struct rings *rings, uint64_t asked_bytes, uint64_t tried_bytes,
		      struct notes *notes)
{
	uint64_t bytes = rings->set.data_bytes[RING_EVENTS];
	SCOPED(strbuf) size = { 0 };
	SCOPED(strbuf) tried = { 0 };

	strbuf_add_size(&size, bytes);
	strbuf_add_size(&tried, tried_bytes);
	if (bytes < (asked_bytes ? tried_bytes : rings->sizes->ample_bytes))
		hint_at_limits(
			rings,
			notes_add(notes, NOTE_DETAIL, "ring size",
				  "the locked-memory limit shrank each CPU's ring from %s to %s",
				  tried.at, size.at));
	else if (asked_bytes && bytes != asked_bytes)
		notes_add(notes, NOTE_DETAIL, "ring size",
			  "each CPU's ring was rounded up to %s, a power of two of pages", size.at);
}

static void begin_pass(struct rings *rings)
{
	/* The task rings' heads are read last, so that no sample comes before its mappings. */
	for (size_t i = rings->set.all.len; i-- > 0;)
		ring_begin_pass(&rings->set.all.at[i].ring);
	rings->in_pass = true;
	rings->reading = 0;
}

/* Call once more space has been freed: until then, the kernel could write only up to `freed`. */
static void update_fill(struct rings *rings, struct cpu_ring *each, uint64_t freed)
{
	uint64_t head = ring_latest_head(&each->ring), used = head - freed;
	uint64_t size = each->ring.data_size;

	rings->status.were_half_full |= used > size / 2;
	rings->status.were_full |= used > size / 8 * 7;
	if (used + rings->sample_bytes > size) {
		each->full_at = head;
		rings->status.overflows++;
	}
}

static enum record_source_result next_record(struct record_source *source, struct record *record,
					     struct error *err)
{
	struct rings *rings = CONTAINER_OF(source, struct rings, source);

	if (!rings->in_pass)
		begin_pass(rings);
	for (; rings->reading < rings->set.all.len; rings->reading++) {
		struct cpu_ring *each = &rings->set.all.at[rings->reading];
		const uint8_t *bytes;
		uint32_t size;
		uint64_t freed = each->ring.control->data_tail;
		enum ring_result result = ring_next(&each->ring, &rings->scratch, &bytes, &size);

		if (each->kind == RING_EVENTS)
			update_fill(rings, each, freed);
		if (result == RING_EMPTY)
			continue;
		if (result == RING_RECORD &&
		    evlist_parse_record(rings->evlist, bytes, size, record)) {
			rings->status.were_full |= each->kind == RING_EVENTS &&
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

static uint64_t default_bytes(const struct rings *rings)
{
	uint64_t bytes = rings->sizes->default_bytes;

	while (bytes > 2 * rings->sizes->ample_bytes &&
	       bytes * rings->set.count[RING_EVENTS] > DEFAULT_TOTAL_BYTES)
		bytes /= 2;
	return bytes;
}

/* Appends copies of the counters of the helper events of one kind. */
static void add_helpers(const struct rings_request *request, enum helper_kind kind,
			struct borrowed_counters *counters)
{
	vector_for_each(const struct helper_event, helper, request->helpers)
		if (helper->kind == kind)
			vector_push(counters, helper->counter);
}

/* A pass reads the kinds in this order. */
static void plan_rings(struct rings *rings, const struct rings_request *request)
{
	struct ring_set *set = &rings->set;
	struct borrowed_counters counters = { 0 };

	ring_set_add(set, RING_TASKS, request->tracker, 1);
	set->data_bytes[RING_TASKS] = ring_size_round_up(TASK_RING_BYTES);

	add_helpers(request, HELPER_EXIT_COUNT, &counters);
	add_helpers(request, HELPER_SWITCHES, &counters);
	ring_set_add(set, RING_TIMES, counters.at, counters.len);
	set->data_bytes[RING_TIMES] = ring_size_round_up(TIMES_RING_BYTES);

	counters.len = 0;
	for (size_t i = 0; i < request->sampled_count; i++) {
		if (!has_switch_rings(&request->sampled[i])) {
			vector_push(&counters, request->sampled[i]);
			continue;
		}
		ring_set_add(set, RING_TIMES, &request->sampled[i], 1);
		set->data_bytes[RING_TIMES] = ring_size_round_up(SWITCH_RING_BYTES);
	}
	add_helpers(request, HELPER_FAST_CLOCK, &counters);
	ring_set_add(set, RING_EVENTS, counters.at, counters.len);

	counters.len = 0;
	add_helpers(request, HELPER_BACKUP, &counters);
	ring_set_add(set, RING_BACKUP, counters.at, counters.len);
	set->data_bytes[RING_BACKUP] = ring_size_round_up(BACKUP_RING_BYTES);
	vector_release(&counters);

	for (uint32_t i = 0; i < set->all.len; i++)
		if (set->all.at[i].kind == RING_EVENTS)
			hashmap_put(&rings->events_ring_by_cpu, (uint32_t)set->all.at[i].cpu, i);
}

struct rings *rings_map(const struct rings_request *request, struct host *host, struct notes *notes,
			struct error *err)
{
	OWNED(rings) *rings = xcalloc(1, sizeof(*rings));
	uint64_t asked_bytes = request->sample_ring_bytes;
	bool has_stacks = request->sampled->attr.sample_type & PERF_SAMPLE_STACK_USER;

	rings->source.next = next_record;
	rings->evlist = request->evlist;
	rings->sizes = has_stacks ? &stack_sizes : &plain_sizes;
	rings->sample_bytes = request->sampled->attr.sample_stack_user + LARGEST_REST_OF_SAMPLE;
	plan_rings(rings, request);

	uint64_t tried_bytes = ring_size_round_up(asked_bytes ? asked_bytes : default_bytes(rings));

	rings->set.data_bytes[RING_EVENTS] = tried_bytes;
	memcpy(rings->wanted_bytes, rings->set.data_bytes, sizeof(rings->wanted_bytes));
	if (!ring_set_map(&rings->set, host, err))
		return NULL;
	vector_for_each(const struct cpu_ring, each, &rings->set.all)
		vector_push(&rings->polled, (struct pollfd){ each->writers.at[0], POLLIN, 0 });
	vector_push(&rings->polled, (struct pollfd){ -1, POLLIN, 0 });
	rings->status.bytes = rings->set.data_bytes[RING_EVENTS];
	rings->status.are_at_limit = rings->status.bytes < tried_bytes;
	rings->status.are_small = rings->status.bytes < rings->sizes->ample_bytes;
	note_size(rings, asked_bytes, tried_bytes, notes);
	return take(&rings);
}

void rings_free(struct rings *rings)
{
	if (!rings)
		return;
	ring_set_release(&rings->set);
	vector_release(&rings->polled);
	hashmap_release(&rings->events_ring_by_cpu);
	free(rings);
}

const struct rings_status *rings_status(const struct rings *rings)
{
	return &rings->status;
}

bool rings_ended_full(const struct rings *rings, int cpu)
{
	uint32_t index = hashmap_get(&rings->events_ring_by_cpu, (uint32_t)cpu);
	const struct cpu_ring *each = index == HASHMAP_ABSENT ? NULL : &rings->set.all.at[index];

	return each && each->full_at && each->full_at == each->ring.tail;
}

struct record_source *rings_source(struct rings *rings)
{
	return &rings->source;
}

bool rings_wait(struct rings *rings, int other_fd, int timeout_ms, struct error *err)
{
	vector_last(&rings->polled)->fd = other_fd;
	if (poll(rings->polled.at, rings->polled.len, timeout_ms) < 0 && errno != EINTR)
		return error_set(err, errno, "cannot wait for samples");

	/*
	 * An event whose tasks have all exited always polls as POLLHUP, but its ring stays in use.
	 */
	for (size_t i = 0; i < rings->set.all.len; i++) {
		struct cpu_ring *each = &rings->set.all.at[i];
		struct pollfd *polled = &rings->polled.at[i];

		if (!(polled->revents & (POLLHUP | POLLERR)))
			continue;
		each->watched++;
		polled->fd = each->watched < each->writers.len ? each->writers.at[each->watched] :
								 -1;
		polled->revents = 0;
	}
	return true;
}
