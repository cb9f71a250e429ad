#include "sample/rings.h"

#include <inttypes.h>

#include "host/setting.h"
#include "target/ring_set.h"

#define KIB UINT64_C(1024)
#define MIB (1024 * KIB)
#define TASK_RING_BYTES (128 * KIB)
/* The kernel clears every page, so a large machine gets less for each CPU. */
#define DEFAULT_TOTAL_BYTES (256 * MIB)

struct ring_sizes {
	uint64_t default_bytes;
	uint64_t ample_bytes; /* a default that shrinks to this is no news */
};

/* At the default rate, an ample ring holds a second of plain samples, or 8 ms of stacks. */
static const struct ring_sizes plain_sizes = { 512 * KIB, 256 * KIB };
static const struct ring_sizes stack_sizes = { 16 * MIB, MIB };

struct rings {
	struct source source;
	const struct codec *codec;
	const struct ring_sizes *sizes;
	struct ring_set set;
	VECTOR(struct pollfd) polled; /* one for each ring, and one for the caller */
	bool in_pass, were_full, are_at_limit;
	size_t reading; /* the ring that the pass has reached */
	struct ring_scratch scratch;
};

/* The soft limit is already at the hard one, which only root may raise. */
static void hint_at_limits(const struct rings *rings, uint64_t tried_bytes, struct note *note)
{
	uint64_t sample_kib = (tried_bytes + page_bytes()) / KIB;
	uint64_t task_kib = (TASK_RING_BYTES + page_bytes()) / KIB;
	int64_t allowed_kib = 0;

	/* The user's other processes may hold all that is allowed now. */
	setting_read(SETTING_MLOCK_KB, &allowed_kib);
	note_hint(note,
		  "if samples are lost, run 'sudo sysctl %s=%" PRIu64
		  "', or raise the hard limit of 'ulimit -l' to %" PRIu64,
		  setting_name(SETTING_MLOCK_KB), (uint64_t)allowed_kib + sample_kib + task_kib,
		  rings->set.count[RING_EVENTS] * sample_kib +
			  rings->set.count[RING_TASKS] * task_kib);
}

static void explain_size(const struct rings *rings, uint64_t asked_bytes, uint64_t tried_bytes,
			 struct notes *notes)
{
	uint64_t bytes = rings->set.data_bytes[RING_EVENTS];
	SCOPED(strbuf) size = { 0 };
	SCOPED(strbuf) tried = { 0 };

	strbuf_add_size(&size, bytes);
	strbuf_add_size(&tried, tried_bytes);
	if (bytes < (asked_bytes ? tried_bytes : rings->sizes->ample_bytes))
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
	for (size_t i = rings->set.all.len; i-- > 0;)
		ring_begin_pass(&rings->set.all.at[i].ring);
	rings->in_pass = true;
	rings->reading = 0;
}

static enum source_result next_record(struct source *source, struct record *record,
				      struct error *err)
{
	struct rings *rings = CONTAINER_OF(source, struct rings, source);

	if (!rings->in_pass)
		begin_pass(rings);
	for (; rings->reading < rings->set.all.len; rings->reading++) {
		struct cpu_ring *each = &rings->set.all.at[rings->reading];
		const uint8_t *bytes;
		uint32_t size;

		rings->were_full |= each->kind == RING_EVENTS && ring_is_nearly_full(&each->ring);

		enum ring_result result = ring_next(&each->ring, &rings->scratch, &bytes, &size);

		if (result == RING_EMPTY)
			continue;
		if (result == RING_RECORD && codec_decode(rings->codec, bytes, size, record)) {
			rings->were_full |= each->kind == RING_EVENTS &&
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

struct rings *rings_map(const struct rings_request *request, struct machine *machine,
			struct notes *notes, struct error *err)
{
	OWNED(rings) *rings = xcalloc(1, sizeof(*rings));
	uint64_t asked_bytes = request->sample_ring_bytes;
	bool has_stacks = request->sampled->attr.sample_type & PERF_SAMPLE_STACK_USER;

	rings->source.next = next_record;
	rings->codec = request->codec;
	rings->sizes = has_stacks ? &stack_sizes : &plain_sizes;
	ring_set_add(&rings->set, RING_TASKS, request->tracker, 1);
	ring_set_add(&rings->set, RING_EVENTS, request->sampled, request->sampled_count);

	uint64_t tried_bytes = ring_size_round_up(asked_bytes ? asked_bytes : default_bytes(rings));

	rings->set.data_bytes[RING_TASKS] = ring_size_round_up(TASK_RING_BYTES);
	rings->set.data_bytes[RING_EVENTS] = tried_bytes;
	if (!ring_set_map(&rings->set, machine, err))
		return NULL;
	vector_for_each(const struct cpu_ring, each, &rings->set.all)
		vector_push(&rings->polled, (struct pollfd){ each->writers.at[0], POLLIN, 0 });
	vector_push(&rings->polled, (struct pollfd){ -1, POLLIN, 0 });
	rings->are_at_limit = rings_sample_bytes(rings) < tried_bytes;
	explain_size(rings, asked_bytes, tried_bytes, notes);
	return take(&rings);
}

void rings_free(struct rings *rings)
{
	if (!rings)
		return;
	ring_set_release(&rings->set);
	vector_release(&rings->polled);
	free(rings);
}

uint64_t rings_sample_bytes(const struct rings *rings)
{
	return rings->set.data_bytes[RING_EVENTS];
}

bool rings_are_at_limit(const struct rings *rings)
{
	return rings->are_at_limit;
}

bool rings_were_full(const struct rings *rings)
{
	return rings->were_full;
}

struct source *rings_source(struct rings *rings)
{
	return &rings->source;
}

bool rings_wait(struct rings *rings, int other_fd, int timeout_ms, struct error *err)
{
	vector_last(&rings->polled)->fd = other_fd;
	if (poll(rings->polled.at, rings->polled.len, timeout_ms) < 0 && errno != EINTR)
		return error_set(err, errno, "cannot wait for samples");

	/* An event whose tasks are all gone reports a hang-up for ever, but its ring lives on. */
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
