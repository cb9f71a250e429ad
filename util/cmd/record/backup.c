#include "cmd/record/backup.h"

#define STILL_OPEN UINT64_MAX

/* The time between the last record that fitted into a ring and the next one. */
struct gap {
	uint64_t after_ns, until_ns;
	/* The backup's first sample in it is the twin of the last one that fitted. */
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

void backup_came_late(struct backup *backup, uint32_t cpu)
{
	find_ring(backup, cpu)->next_loss_is_real = true;
}

bool backup_is_needed(struct backup *backup, const struct record *sample, bool ring_was_full)
{
	struct ring_gaps *ring = find_ring(backup, sample->cpu);

	if (ring_was_full && !ring->next_loss_is_real)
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
