#include "cmd/stat/interval.h"

#include "base/hashmap.h"

static struct reading lack(struct count_facts *facts, const char *reason, uint64_t enabled_ns)
{
	if (!facts->reason)
		facts->reason = reason;
	return (struct reading){ READING_NOT_COUNTED, .enabled_ns = enabled_ns };
}

static uint64_t growth(uint64_t now, uint64_t before)
{
	return now - MIN(now, before);
}

/* A task that slept throughout has no time enabled, and its 0 is a count like any other. */
static struct reading subtract(const struct reading *now, const struct reading *before,
			       bool was_enabled, struct count_facts *facts)
{
	uint64_t whole_ns = now->enabled_ns + now->elsewhere_ns;
	uint64_t whole_before_ns = before->enabled_ns + before->elsewhere_ns;
	struct reading delta = { now->status, .was_evicted = now->was_evicted,
				 .value = growth(now->value, before->value),
				 .running_ns = growth(now->running_ns, before->running_ns) };

	/* The time on one kind of core may be an estimate, which a later reading can lower. */
	delta.enabled_ns = MAX(growth(now->enabled_ns, before->enabled_ns), delta.running_ns);
	delta.elsewhere_ns = growth(whole_ns, whole_before_ns + delta.enabled_ns);
	if (now->status != READING_COUNTED)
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

static void subtract_scope(struct counts *delta, struct scope *scope, const struct scope *now,
			   const struct scope *before)
{
	static const struct reading nothing;

	scope->remark = now->remark;
	scope->cpu_count = now->cpu_count;
	for (size_t i = 0; i < delta->events->events.len; i++)
		scope->readings[i] = subtract(&now->readings[i],
					      before ? &before->readings[i] : &nothing,
					      delta->outcome.elapsed_ns, &delta->facts[i]);
}

static void add_estimate(struct reading *sum, const struct reading *part)
{
	if (sum->status != READING_COUNTED || !part->running_ns)
		return;
	sum->parts.estimate += reading_estimate(part);
	sum->parts.enabled_ns += part->enabled_ns;
}

/* Events may wait longest on the busiest CPUs, so each CPU is scaled by its own times. */
static void scale_by_cpu(struct counts *delta, const struct counts *now,
			 const struct counts *before)
{
	for (size_t i = 0; i < now->cpu_readings.len; i++) {
		const struct cpu_reading *cpu = &now->cpu_readings.at[i];
		struct reading earlier = { 0 };
		struct count_facts ignored = { 0 };

		if (i < before->cpu_readings.len)
			earlier = before->cpu_readings.at[i].reading;

		struct reading part = subtract(&cpu->reading, &earlier, true, &ignored);

		add_estimate(&counts_total(delta)->readings[cpu->event], &part);
		if (cpu->scope)
			add_estimate(&delta->scopes.at[cpu->scope].readings[cpu->event], &part);
	}
}

/* A task may be renamed, so it is known by the id at the end of its label. */
static uint64_t scope_key(const struct scope *scope)
{
	const char *label = scope->label ? scope->label : "";
	const char *id = scope_is_of_cpus(scope->kind) ? NULL : strrchr(label, '-');

	id = id ? id : label;
	return hash_bytes(id, strlen(id)) + scope->kind;
}

void counts_subtract(struct counts *delta, const struct counts *now, const struct counts *before)
{
	SCOPED(map) earlier = { 0 };

	counts_release(delta);
	counts_init(delta, now->events);
	for (size_t i = 0; i < now->events->events.len; i++)
		delta->facts[i] = now->facts[i];
	delta->outcome.elapsed_ns = now->outcome.elapsed_ns - before->outcome.elapsed_ns;
	delta->outcome.lacks_usage = true;
	for (uint32_t i = 0; i < before->scopes.len; i++)
		map_put(&earlier, scope_key(&before->scopes.at[i]), i);
	for (size_t i = 0; i < now->scopes.len; i++) {
		const struct scope *scope = &now->scopes.at[i];
		uint32_t match = map_get(&earlier, scope_key(scope));

		subtract_scope(delta,
			       i ? counts_add_scope(delta, scope->kind, scope->label) :
				   counts_total(delta),
			       scope, match == MAP_ABSENT ? NULL : &before->scopes.at[match]);
	}
	scale_by_cpu(delta, now, before);
}
