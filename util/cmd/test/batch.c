/* Opens, starts and reads a batch of events around one run of a workload. */
#include "cmd/test/batch.h"

#include "pmu/counter/open.h"

#define batch_events_for_each(index, batch)                      \
	vector_for_each(const uint32_t, member, &(batch)->names) \
		name_events_for_each(index, &(batch)->events->names.at[*member])

static void find_targets(const struct batch *batch, const struct event *event,
			 struct open_targets *places)
{
	bool tied = pmu_is_tied_to_cpus(event->pmu);

	if (batch->tid != -1 && !pmu_is_uncore(event->pmu)) {
		vector_push(places, (struct open_target){ batch->tid, -1 });
		return;
	}
	vector_for_each(const int, cpu, host_online_cpus(batch->host))
		if (!tied || cpuset_has(&event->pmu->cpus, *cpu))
			vector_push(places, (struct open_target){ -1, *cpu });
}

static void open_event(struct batch *batch, size_t index)
{
	const struct event *event = &batch->events->events.at[index];
	struct counter *counter = &batch->counters[index];
	struct event exact = *event;
	SCOPED(open_targets) places = { 0 };
	struct counter_request request = { .event = &exact,
					   .attr = counting_attr(event),
					   .targets = &places };

	find_targets(batch, event, &places);
	/* A fallback to user mode would make an event of the kernel look inactive. */
	exact.levels_given |= event_is_kernel_only(event);
	request.attr.disabled = 1;
	request.attr.inherit = batch->tid > 0 && !open_targets_are_system_wide(&places);
	request.attr.enable_on_exec = request.attr.inherit;
	request.attr.pinned = event_is_hardware(event);
	counter_release(counter);
	counter_open_slots(&batch->slots, &batch->slots_event, &request, batch->host);
	counter_open(counter, &request, batch->host);
	counter->event = event;
}

/* On a hybrid CPU a term counts if any of its parts does. */
const struct counter *batch_failed_counter(const struct batch *batch, size_t name)
{
	const struct counter *failed = NULL;

	name_events_for_each(i, &batch->events->names.at[name])
		if (batch->counters[i].state == COUNTER_FAILED)
			return &batch->counters[i];
	name_events_for_each(i, &batch->events->names.at[name]) {
		const struct counter *counter = &batch->counters[i];
		bool continues = counter->event->continues_term;

		if (failed && !continues)
			break;
		if (counter->state == COUNTER_OPEN)
			failed = NULL;
		else if (!continues)
			failed = counter;
	}
	return failed;
}

bool batch_add(struct batch *batch, size_t name)
{
	const struct event_name *added = &batch->events->names.at[name];

	name_events_for_each(i, added)
		open_event(batch, i);
	if (batch_failed_counter(batch, name)) {
		name_events_for_each(i, added)
			counter_close(&batch->counters[i]);
		if (!batch->names.len)
			counter_release(&batch->slots);
		return false;
	}
	name_events_for_each(i, added) {
		const struct event *event = &batch->events->events.at[i];

		batch->hardware_count += event_is_hardware(event) && !event->continues_term;
	}
	vector_push(&batch->names, name);
	return true;
}

bool batch_start(const struct batch *batch, struct error *err)
{
	batch_events_for_each(i, batch)
		if (!counter_start(&batch->counters[i], err))
			return false;
	return counter_start(&batch->slots, err);
}

static bool read_name(const struct batch *batch, const struct event_name *name,
		      struct counts *counts, struct error *err)
{
	struct counter_value *raw = counts_total(counts)->raw;
	bool lost_counter = false;

	name_events_for_each(i, name) {
		const struct counter *counter = &batch->counters[i];

		if (counter->state != COUNTER_OPEN) {
			raw[i].status = COUNT_UNSUPPORTED;
			continue;
		}
		if (!counter_read(counter, &raw[i], err))
			return false;
		counts->facts[i].system_wide = counter_is_system_wide(counter);
		counts->facts[i].user_only = counter->fell_back_to_user &&
					     !event_is_clock(counter->event);
		lost_counter |= !raw[i].enabled_ns;
		/* Time on another kind of CPU looks like waiting for a counter. */
		if (pmu_is_tied_to_cpus(counter->event->pmu) && host_is_hybrid(batch->host) &&
		    !counts->facts[i].system_wide)
			raw[i].enabled_ns = raw[i].running_ns;
	}
	if (lost_counter)
		name_events_for_each(i, name)
			raw[i] = (struct counter_value){ .status = COUNT_NOT_COUNTED };
	return true;
}

bool batch_finish(const struct batch *batch, struct counts *counts, struct error *err)
{
	batch_events_for_each(i, batch)
		counter_stop(&batch->counters[i]);
	counter_stop(&batch->slots);
	vector_for_each(const uint32_t, name, &batch->names)
		if (!read_name(batch, &batch->events->names.at[*name], counts, err))
			return false;
	return true;
}

void batch_release(struct batch *batch)
{
	batch_events_for_each(i, batch)
		counter_close(&batch->counters[i]);
	counter_release(&batch->slots);
	vector_release(&batch->names);
}
