/* Opens event groups, and splits a weak group that does not fit the hardware counters. */
#include "pmu/counter/group.h"

#include "base/hashmap.h"
#include "pmu/counter/group_probe.h"
#include "pmu/counter/open.h"
#include "pmu/counter/open_error.h"
#include "pmu/host/sysctl.h"
#include "pmu/host/topology.h"

/* The PMU whose CPUs the whole group must open on, or NULL if any CPU will do. */
static const struct pmu *group_pmu(const struct groups_request *request,
				   struct group_members members)
{
	for (size_t i = 0; i < members.len; i++) {
		const struct pmu *pmu = request->events[members.at[i]].pmu;

		if (pmu_is_tied_to_cpus(pmu))
			return pmu;
	}
	return NULL;
}

/* Returns false if a member fails to open only because of the group. */
static bool open_members(struct counter *counters, const struct groups_request *request,
			 struct group_members members, const struct open_targets *targets)
{
	const struct counter *leader = NULL;
	bool fits = true;

	for (size_t m = 0; m < members.len; m++) {
		size_t i = members.at[m];
		struct counter_request one = {
			.event = &request->events[i],
			.attr = request->attrs[i],
			.targets = targets,
			.leader = leader,
			.counters_to_follow = request->counters_to_follow + request->count - i - 1,
		};

		one.attr.pinned &= !leader;
		target_prepare_attr(request->target, targets, !leader, &one.attr);
		if (counter_open(&counters[i], &one, request->host) && !leader)
			leader = &counters[i];
		counters[i].is_attached = target_is_attached(request->target) &&
					  !open_targets_are_system_wide(targets);
		fits &= !counters[i].opens_alone;
	}
	return fits;
}

static bool is_node_wide(const struct groups_request *request, size_t index)
{
	return request->events[index].flags & ENTRY_NODE_WIDE;
}

/*
 * Each core of a node reports all of the node's events, so a sum over cores would multiply them.
 * Finds one CPU to speak for each node. A group of such events alone opens only there.
 */
static void choose_node_cpus(const struct groups_request *request, struct group_members members,
			     struct open_targets *targets, struct cpuset *chosen)
{
	SCOPED(cpuset) cpus = { 0 };
	SCOPED(hashmap) seen = { 0 };
	size_t node_wide = 0;

	for (size_t i = 0; i < members.len; i++)
		node_wide += is_node_wide(request, members.at[i]);
	if (!node_wide || !open_targets_are_system_wide(targets) || request->per_cpu)
		return;
	vector_for_each(const struct open_target, target, targets)
		cpuset_add(&cpus, target->cpu);

	OWNED_MEMORY int *nodes = xcalloc(cpus.len, sizeof(*nodes));

	topology_nodes(request->host, &cpus, nodes);
	for (uint32_t i = 0; i < cpus.len; i++) {
		/* Without NUMA, the kernel has one node for all sockets. */
		int socket = topology_of_cpu(request->host, cpus.at[i]).socket;

		if (hashmap_intern(&seen, hashmap_key(nodes[i], socket), i) == i)
			cpuset_add(chosen, cpus.at[i]);
	}
	if (node_wide < members.len)
		return;
	targets->len = 0;
	vector_for_each(const int, cpu, chosen)
		vector_push(targets, (struct open_target){ -1, *cpu });
}

static void mark_echoes(struct counter *counters, const struct groups_request *request,
			struct group_members members, const struct cpuset *node_cpus)
{
	for (size_t i = 0; node_cpus->len && i < members.len; i++)
		vector_for_each(struct counter_fd, fd, &counters[members.at[i]].fds)
			fd->is_echo = is_node_wide(request, members.at[i]) &&
				      !cpuset_has(node_cpus, fd->cpu);
}

/*
 * Opens a group, and reopens it if threads started meanwhile, so that each is counted once. Closing
 * an event also closes its inherited copies.
 */
static bool open_together(struct counter *counters, const struct groups_request *request,
			  struct group_members members)
{
	SCOPED(open_targets) targets = { 0 };

	for (;;) {
		SCOPED(cpuset) node_cpus = { 0 };

		targets.len = 0;
		target_list_open_targets(request->target, group_pmu(request, members),
					 request->per_cpu, &targets);
		choose_node_cpus(request, members, &targets, &node_cpus);

		bool fits = open_members(counters, request, members, &targets);

		mark_echoes(counters, request, members, &node_cpus);
		if (!target_threads_changed(request->target, &targets))
			return fits;
		for (size_t i = members.len; i-- > 0;)
			counter_release(&counters[members.at[i]]);
	}
}

/* Moves events from `waiting` to `part` as long as `part` still runs as one group. */
static void fill_part(const struct groups_request *request, struct ids *waiting, struct ids *part)
{
	size_t kept = 0;

	vector_for_each(const uint32_t, member, waiting) {
		vector_push(part, *member);

		struct group_members tried = { part->at, part->len };
		struct group_probe probe = group_probe(request, tried, group_pmu(request, tried));

		if (part->len > 1 && !group_probe_runs(probe))
			waiting->at[kept++] = part->at[--part->len];
	}
	waiting->len = kept;
}

static void describe_part(const struct groups_request *request, struct group_members part,
			  struct strbuf *text)
{
	strbuf_add_item(text, ", ", "{");
	for (size_t i = 0; i < part.len; i++)
		strbuf_printf(text, "%s%s", i ? "," : "", request->events[part.at[i]].name);
	strbuf_add_text(text, "}");
}

/* Opens a part as one group, or event by event if that fails despite group_probe(). */
static void open_part(struct counter *counters, const struct groups_request *request,
		      struct group_members part, struct strbuf *text)
{
	if (open_together(counters, request, part)) {
		describe_part(request, part, text);
		return;
	}
	for (size_t i = 0; i < part.len; i++)
		counter_release(&counters[part.at[i]]);
	for (size_t i = 0; i < part.len; i++) {
		open_together(counters, request, (struct group_members){ &part.at[i], 1 });
		describe_part(request, (struct group_members){ &part.at[i], 1 }, text);
	}
}

static void open_in_parts(struct counter *counters, const struct groups_request *request,
			  struct ids *waiting, bool is_starved, struct notes *notes)
{
	SCOPED(strbuf) parts = { 0 };
	bool has_watchdog = is_starved && watchdog_holds_counter();

	while (waiting->len) {
		SCOPED(ids) part = { 0 };

		fill_part(request, waiting, &part);
		open_part(counters, request, (struct group_members){ part.at, part.len }, &parts);
	}

	struct note *note = notes_add(notes, NOTE_PARTIAL, "split group",
				      "a group does not fit the {%s, so these are measured apart: "
				      "%s|counters, so its events are measured apart}",
				      has_watchdog ? "counters that the NMI watchdog leaves" :
						     "counters",
				      parts.at);

	if (has_watchdog)
		note_hint(note, "to free a counter, " WATCHDOG_HINT);
}

static void open_group(struct counter *counters, const struct groups_request *request,
		       size_t leader, struct notes *notes)
{
	SCOPED(ids) members = { 0 };
	bool weak = false;

	for (size_t i = leader; i < request->count; i++) {
		if (request->events[i].leader != leader)
			continue;
		vector_push(&members, i);
		weak |= request->events[i].weak_group;
	}

	struct group_members all = { members.at, members.len };
	bool opens = open_together(counters, request, all);
	bool is_starved = group_probe(request, all, group_pmu(request, all)).is_starved;

	if (weak && (!opens || is_starved)) {
		vector_for_each(const uint32_t, member, &members)
			counter_release(&counters[*member]);
		open_in_parts(counters, request, &members, is_starved, notes);
		return;
	}
	/* A group that can never run is closed: it would block other events in each rotation. */
	vector_for_each(const uint32_t, member, &members)
		if (is_starved && counters[*member].state == COUNTER_OPEN)
			counter_set_error(&counters[*member], diagnose_starvation());
}

void groups_open(struct counter *counters, const struct groups_request *request,
		 struct notes *notes)
{
	for (size_t i = 0; i < request->count; i++)
		if (request->events[i].leader == i)
			open_group(counters, request, i, notes);
	target_add_notes(request->target, notes);
}
