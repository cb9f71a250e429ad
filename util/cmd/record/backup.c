/* Finds the gaps that a full ring of stacks leaves, and fills them with backup samples. */
#include "cmd/record/backup.h"

#define STILL_OPEN UINT64_MAX

/* The time between the last record that fitted into a ring and the next one. */
struct gap {
	uint64_t after_ns, until_ns;
	/* The backup's first sample in it was taken together with the last one that fitted. */
	bool begins_with_duplicate;
};

struct ring_gaps {
	VECTOR(struct gap) gaps; /* oldest first */
	size_t passed; /* how many of them the backup's samples have left behind */
	uint64_t last_record_ns;
	bool last_was_sample, next_loss_is_real;
};

static struct ring_gaps *find_ring(struct backup *backup, uint32_t cpu)
{
	uint32_t index = hashmap_intern(&backup->ring_by_cpu, cpu, backup->rings.len);

	return index < backup->rings.len ? &backup->rings.at[index] : vector_add(&backup->rings);
}

void backup_release(struct backup *backup)
{
	vector_for_each(struct ring_gaps, ring, &backup->rings)
		vector_release(&ring->gaps);
	vector_release(&backup->rings);
	hashmap_release(&backup->ring_by_cpu);
	vector_release(&backup->lost_before);
	vector_release(&backup->chain);
}

static bool has_open_gap(const struct ring_gaps *ring)
{
	return ring->gaps.len && vector_last(&ring->gaps)->until_ns == STILL_OPEN;
}

static void open_gap(struct ring_gaps *ring)
{
	if (!has_open_gap(ring))
		vector_push(&ring->gaps, (struct gap){ ring->last_record_ns, STILL_OPEN,
						       ring->last_was_sample });
}

bool backup_observe(struct backup *backup, const struct record *record)
{
	struct ring_gaps *ring = find_ring(backup, record->cpu);
	bool is_covered = record->type == PERF_RECORD_LOST && backup->is_on &&
			  !ring->next_loss_is_real;

	if (is_covered)
		open_gap(ring);
	if (has_open_gap(ring))
		vector_last(&ring->gaps)->until_ns = record->time_ns;
	ring->last_record_ns = record->time_ns;
	ring->last_was_sample = record->type == PERF_RECORD_SAMPLE;
	ring->next_loss_is_real = false;
	return is_covered;
}

void backup_enable(struct backup *backup)
{
	const struct sampler *sampler = backup->sampler;
	struct error ignored;

	vector_for_each(const struct helper_event, helper, &sampler->helpers)
		if (helper->kind == HELPER_BACKUP)
			backup->is_on |= counter_resume(&helper->counter, &ignored);
	if (!backup->is_on)
		return;
	vector_for_each(const int, cpu, target_cpus(sampler->target))
		if (rings_ended_full(sampler->rings, *cpu))
			find_ring(backup, (uint32_t)*cpu)->next_loss_is_real = true;
	for (size_t i = 0; i < sampler_sampled_count(sampler); i++)
		vector_push(&backup->lost_before,
			    counter_read_or_zero(&sampler->counters.at[i]).lost);
}

static bool falls_in_gap(struct backup *backup, const struct record *sample)
{
	struct ring_gaps *ring = find_ring(backup, sample->cpu);

	if (rings_ended_full(backup->sampler->rings, (int)sample->cpu) && !ring->next_loss_is_real)
		open_gap(ring);
	while (ring->passed < ring->gaps.len &&
	       ring->gaps.at[ring->passed].until_ns <= sample->time_ns)
		ring->passed++;
	if (ring->passed == ring->gaps.len) {
		ring->passed = ring->gaps.len = 0;
		return false;
	}

	struct gap *gap = &ring->gaps.at[ring->passed];
	bool is_duplicate = gap->begins_with_duplicate;

	if (sample->time_ns <= gap->after_ns)
		return false;
	gap->begins_with_duplicate = false;
	return !is_duplicate;
}

/* A backup sample's chain is the kernel's frames, the user address, and STACK_CUT_TRIMMED. */
static void queue_sample(struct backup *backup, struct record record)
{
	struct sample *sample = &record.sample;

	backup->chain.len = 0;
	while (sample->callchain.left)
		vector_push(&backup->chain, cursor_u64(&sample->callchain));
	/* A kernel thread has kernel frames, and no user mode. */
	if (sample->user_registers.left || !backup->chain.len) {
		uint64_t ip = sample->user_registers.left ? cursor_u64(&sample->user_registers) :
							    sample->ip;

		vector_push(&backup->chain, PERF_CONTEXT_USER);
		vector_push(&backup->chain, ip);
		vector_push(&backup->chain, STACK_CUT_TRIMMED);
	}
	sample->callchain = cursor_over(backup->chain.at, backup->chain.len * sizeof(uint64_t),
					false);
	record.misc |= SAMPLE_WAS_TRIMMED;
	backpressure_add_encoded(backup->backpressure, record);
}

void backup_add(struct backup *backup, const struct record *record)
{
	/* A backup ring's losses matter only if a ring of stacks has been full too. */
	if (record->type == PERF_RECORD_LOST && rings_status(backup->sampler->rings)->were_full)
		backpressure_add_encoded(backup->backpressure, *record);
	else if (record->type == PERF_RECORD_SAMPLE && falls_in_gap(backup, record))
		queue_sample(backup, *record);
}

/*
 * A full ring of stacks loses nothing while its backup has room. What it lost before it had one may
 * be in no LOST record, since the kernel writes that only ahead of the ring's next record.
 */
uint64_t backup_count_lost(const struct backup *backup, uint32_t event)
{
	const struct helper_event *helper = helper_events_find(&backup->sampler->helpers,
							       HELPER_BACKUP, event);

	return backup->lost_before.at[event] + counter_read_or_zero(&helper->counter).lost +
	       backup->backpressure->drops[event].total;
}
