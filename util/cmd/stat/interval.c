#include "cmd/stat/interval.h"

#include "base/hashmap.h"

static struct counter_value lack(struct count_facts *facts, const char *reason, uint64_t enabled_ns)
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

	/* The time on one kind of core may be an estimate, which a later reading can lower. */
	delta.enabled_ns = MAX(growth(now->enabled_ns, before->enabled_ns), delta.running_ns);
	delta.elsewhere_ns = growth(whole_ns, whole_before_ns + delta.enabled_ns);
	if (now->status != COUNT_COUNTED)
		return delta;
	if (!was_enabled)
		return lack(facts, "counting was disabled", 0);
	if (now->value < before->value || whole_ns < whole_before_ns ||
	    now->running_ns < before->running_ns)
		return lack(facts, "a thread exited, and took its count along", 0);
	if (delta.enabled_ns && !delta.running_ns)
		return lack(facts, "no hardware counter was free", delta.enabled_ns);
	return delta;
}

static void subtract_scope(struct counts *delta, struct aggr_row *scope, const struct aggr_row *now,
			   const struct aggr_row *before)
{
	static const struct counter_value nothing;

	scope->remark = now->remark;
	scope->cpu_count = now->cpu_count;
	for (size_t i = 0; i < delta->events->events.len; i++)
		scope->readings[i] = subtract(&now->readings[i],
					      before ? &before->readings[i] : &nothing,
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
	for (size_t i = 0; i < now->cpu_readings.len; i++) {
		const struct cpu_reading *cpu = &now->cpu_readings.at[i];
		struct counter_value earlier = { 0 };
		struct count_facts ignored = { 0 };

		if (i < before->cpu_readings.len)
			earlier = before->cpu_readings.at[i].reading;

		struct counter_value part = subtract(&cpu->reading, &earlier, true, &ignored);

		add_estimate(&counts_total(delta)->readings[cpu->event], &part);
		if (cpu->scope)
			add_estimate(&delta->scopes.at[cpu->scope].readings[cpu->event], &part);
	}
}

/* A task may be renamed, so it is known by the id at the end of its label. */
static uint64_t scope_key(const struct aggr_row *scope)
{
	const char *label = scope->label ? scope->label : "";
	const char *id = scope_is_of_cpus(scope->kind) ? NULL : strrchr(label, '-');

	id = id ? id : label;
	return hash_bytes(id, strlen(id)) + scope->kind;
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
	for (uint32_t i = 0; i < before->scopes.len; i++)
		hashmap_put(&earlier, scope_key(&before->scopes.at[i]), i);
	for (size_t i = 0; i < now->scopes.len; i++) {
		const struct aggr_row *scope = &now->scopes.at[i];
		uint32_t match = hashmap_get(&earlier, scope_key(scope));

		subtract_scope(delta,
			       i ? counts_add_scope(delta, scope->kind, scope->label) :
				   counts_total(delta),
			       scope, match == HASHMAP_ABSENT ? NULL : &before->scopes.at[match]);
	}
	scale_by_cpu(delta, now, before);
}
