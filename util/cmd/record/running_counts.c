/* Reads the sampled events' counts a few times a second, as long as tasks keep exiting. */
#include "cmd/record/running_counts.h"

#define READ_INTERVAL_NS (250 * NS_PER_MS)

void running_counts_read(struct running_counts *counts, const struct sampler *sampler,
			 uint64_t exits)
{
	if (exits == counts->exits || clock_now_ns() < counts->due_ns)
		return;
	counts->exits = exits;
	counts->due_ns = clock_now_ns() + READ_INTERVAL_NS;
	for (size_t i = 0; i < sampler_sampled_count(sampler); i++)
		vector_push(&counts->values, counter_read_or_zero(&sampler->counters.at[i]).value);
}

void running_counts_queue(struct running_counts *counts, struct backpressure *backpressure,
			  uint64_t time_ns)
{
	struct record record = { PERF_RECORD_READ, .pid = NO_ID, .tid = NO_ID, .cpu = NO_ID,
				 .time_ns = time_ns };

	for (; record.event < counts->values.len; record.event++) {
		record.count = counts->values.at[record.event];
		backpressure_add_encoded(backpressure, record);
	}
	counts->values.len = 0;
}

void running_counts_release(struct running_counts *counts)
{
	vector_release(&counts->values);
}
