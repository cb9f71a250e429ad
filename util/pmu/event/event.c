/* Builds, classifies and names events. */
#include "pmu/event/event.h"

#include <inttypes.h>

#include "pmu/event/generic.h"

static bool is_generic_hardware(const struct perf_event_attr *attr)
{
	return attr->type == PERF_TYPE_HARDWARE || attr->type == PERF_TYPE_HW_CACHE;
}

void event_set_pmu(struct event *event, const struct pmu *pmu, struct host *host)
{
	event->pmu = pmu;
	if (!is_generic_hardware(&event->attr))
		event->attr.type = pmu->type;
	else if (host_is_hybrid(host))
		event->attr.config |= (uint64_t)pmu->type << 32;
}

void event_list_add(struct event_list *list, struct event event)
{
	event.leader = list->events.len;
	vector_push(&list->names,
		    (struct event_name){ event.name, event.name, .first = event.leader, .count = 1,
					 .unit = "", .scale = 1 });
	vector_push(&list->events, event);
}

void event_list_set_leader(struct event_list *list, size_t index, size_t leader)
{
	struct event *event = &list->events.at[index], *head = &list->events.at[leader];

	event->leader = leader;
	if (index == leader)
		return;
	head->attr.pinned |= event->attr.pinned;
	head->attr.exclusive |= event->attr.exclusive;
	head->weak_group |= event->weak_group;
	head->reads_group |= event->reads_group;
	event->attr.pinned = event->attr.exclusive = 0;
}

void event_list_release(struct event_list *list)
{
	vector_release(&list->events);
	vector_release(&list->names);
	notes_release(&list->notes);
	arena_release(&list->arena);
}

struct event event_software(const char *name, uint64_t config, bool user, bool kernel)
{
	return (struct event){
		.name = name,
		.attr = { .type = PERF_TYPE_SOFTWARE,
			  .config = config,
			  .exclude_user = !user,
			  .exclude_kernel = !kernel,
			  .exclude_hv = !user || !kernel },
		.sign = 1,
		.levels_given = !user || !kernel,
	};
}

bool event_is_hardware(const struct event *event)
{
	if (event->pmu)
		return event->pmu->is_core;
	return is_generic_hardware(&event->attr) || event->attr.type == PERF_TYPE_RAW;
}

/* On a hybrid CPU, the upper half of a generic hardware or cache config picks the PMU. */
static uint64_t config_without_pmu(const struct perf_event_attr *attr)
{
	if (is_generic_hardware(attr))
		return attr->config & UINT32_MAX;
	return attr->config;
}

bool event_is(const struct event *event, uint32_t type, uint64_t config)
{
	return event->attr.type == type && config_without_pmu(&event->attr) == config;
}

bool event_is_clock(const struct event *event)
{
	return event_is(event, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK) ||
	       event_is(event, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_TASK_CLOCK);
}

bool event_is_kernel_only(const struct event *event)
{
	return event_is(event, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CONTEXT_SWITCHES) ||
	       event_is(event, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_MIGRATIONS) ||
	       event_is(event, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CGROUP_SWITCHES);
}

void event_attr_name(const struct perf_event_attr *attr, struct strbuf *out)
{
	const struct generic_event *event = generic_event_of(attr->type, config_without_pmu(attr));
	uint64_t config = attr->config;

	if (event)
		strbuf_add_text(out, event->name);
	else if (attr->type == PERF_TYPE_RAW)
		strbuf_printf(out, "r%" PRIx64, config);
	else
		strbuf_printf(out, "type=%" PRIu32 "/config=0x%" PRIx64, attr->type, config);
	if (attr->exclude_user || attr->exclude_kernel || attr->exclude_hv)
		strbuf_printf(out, ":%s%s%s", attr->exclude_user ? "" : "u",
			      attr->exclude_kernel ? "" : "k", attr->exclude_hv ? "" : "h");
}
