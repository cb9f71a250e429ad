/* Subtracts one read of the counters from the next, for stat -I. */
#include "cmd/stat/interval.h"

#include "base/hashmap.h"

static struct counter_value not_counted(struct count_facts *facts, const char *reason,
					uint64_t enabled_ns)
{
	if (!facts->reason)
		facts->reason = reason;
	return (struct counter_value){ COUNT_NOT_COUNTED, .enabled_ns = enabled_ns };
}

static uint64_t growth(uint64_t now, uint64_t before)
{
	return now - MIN(now, before);
}

/* A task that slept throughout has no time enabled, and its 0 is a count like any other. */
static struct counter_value subtract(const struct counter_value *now,
				     const struct counter_value *before, bool was_enabled,
				     struct count_facts *facts)
{
	uint64_t whole_ns = now->enabled_ns + now->elsewhere_ns;
	uint64_t whole_before_ns = before->enabled_ns + before->elsewhere_ns;
	struct counter_value delta = { now->status, .was_evicted = now->was_evicted,
				       .value = growth(now->value, before->value),
				       .running_ns = growth(now->running_ns, before->running_ns) };

	/* On a hybrid CPU the time enabled may be an estimate, which a later read can lower. */
	delta.enabled_ns = MAX(growth(now->enabled_ns, before->enabled_ns), delta.running_ns);
	delta.elsewhere_ns = growth(whole_ns, whole_before_ns + delta.enabled_ns);
	if (now->status != COUNT_COUNTED)
		return delta;
	if (!was_enabled)
		return not_counted(facts, "counting was disabled", 0);
	if (now->value < before->value || whole_ns < whole_before_ns ||
	    now->running_ns < before->running_ns)
		return not_counted(facts, "a thread exited, and took its count along", 0);
	if (delta.enabled_ns && !delta.running_ns)
		return not_counted(facts, "no hardware counter was free", delta.enabled_ns);
	return delta;
}

static void subtract_row(struct counts *delta, struct aggr_row *row, const struct aggr_row *now,
			 const struct aggr_row *before)
{
	static const struct counter_value nothing;

	row->remark = now->remark;
	row->cpu_count = now->cpu_count;
	for (size_t i = 0; i < delta->events->events.len; i++)
		row->raw[i] = subtract(&now->raw[i], before ? &before->raw[i] : &nothing,
				       delta->outcome.elapsed_ns, &delta->facts[i]);
}

static void add_estimate(struct counter_value *sum, const struct counter_value *part)
{
	if (sum->status != COUNT_COUNTED || !part->running_ns)
		return;
	sum->parts.estimate += counter_value_scaled(part);
	sum->parts.enabled_ns += part->enabled_ns;
}

/* Events may wait longest on the busiest CPUs, so each CPU is scaled by its own times. */
static void scale_by_cpu(struct counts *delta, const struct counts *now,
			 const struct counts *before)
{
	for (size_t i = 0; i < now->cpu_values.len; i++) {
		const struct cpu_value *cpu = &now->cpu_values.at[i];
		struct counter_value earlier = { 0 };
		struct count_facts ignored = { 0 };

		if (i < before->cpu_values.len)
			earlier = before->cpu_values.at[i].raw;

		struct counter_value part = subtract(&cpu->raw, &earlier, true, &ignored);

		add_estimate(&counts_total(delta)->raw[cpu->event], &part);
		if (cpu->row)
			add_estimate(&delta->rows.at[cpu->row].raw[cpu->event], &part);
	}
}

/* A task may be renamed, so its key is the id at the end of its label. */
static uint64_t row_key(const struct aggr_row *row)
{
	const char *label = row->label ? row->label : "";
	const char *id = aggr_is_by_cpu(row->mode) ? NULL : strrchr(label, '-');

	id = id ? id : label;
	return hash_bytes(id, strlen(id)) + row->mode;
}

void counts_subtract(struct counts *delta, const struct counts *now, const struct counts *before)
{
	SCOPED(hashmap) earlier = { 0 };

	counts_release(delta);
	counts_init(delta, now->events);
	for (size_t i = 0; i < now->events->events.len; i++)
		delta->facts[i] = now->facts[i];
	delta->outcome.elapsed_ns = now->outcome.elapsed_ns - before->outcome.elapsed_ns;
	delta->outcome.lacks_usage = true;
	for (uint32_t i = 0; i < before->rows.len; i++)
		hashmap_put(&earlier, row_key(&before->rows.at[i]), i);
	for (size_t i = 0; i < now->rows.len; i++) {
		const struct aggr_row *row = &now->rows.at[i];
		uint32_t match = hashmap_get(&earlier, row_key(row));

		subtract_row(delta,
			     i ? counts_add_row(delta, row->mode, row->label) : counts_total(delta),
			     row, match == HASHMAP_ABSENT ? NULL : &before->rows.at[match]);
	}
	scale_by_cpu(delta, now, before);
}
