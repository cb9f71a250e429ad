/* stat's default events, and its options -d, -M, --topdown and --no-multiplex. */
#include "cmd/stat/metric_options.h"

#include "cmd/stat/drill.h"
#include "cmd/stat/multipass.h"
#include "pmu/counter/counter_value.h"
#include "pmu/counter/group_probe.h"
#include "pmu/event/parse_events.h"
#include "pmu/host/topology.h"

#define FIELD(name) OPT_FIELD(struct metric_options, name)

const struct option_spec metric_option_specs[] = {
	{ 'd', "detailed", NULL, "add cache and TLB miss ratios; repeat it for more",
	  FIELD(detail) },
	{ 'M', "metrics", "METRICS", "derive these metrics, or NAME=FORMULA; see 'pmt list metric'",
	  FIELD(lists) },
	{ 0, "topdown", NULL, "show where the CPU's time goes, and the bottleneck",
	  FIELD(topdown) },
	{ 0, "td-level", "N", "show every node of that tree down to level N", FIELD(topdown_level),
	  .min = 1 },
	{ 0, "drill", NULL, "with --topdown: rerun for each level, and multiplex nothing",
	  FIELD(drill) },
	{ 0, "no-multiplex", NULL, "rerun the command until each event had a counter throughout",
	  FIELD(no_multiplex) },
	{ 0 },
};

const struct stat_events measured_stat_events = {
	/* The two events of a ratio are a weak group, to count at the same times if they can. */
	.plain = "task-clock,context-switches,cpu-migrations,page-faults,{cycles,instructions}:W,"
		 "{cache-references,cache-misses}:W,{branches,branch-misses}:W",
	/* More events would compete for counters with those of the metrics. */
	.with_metrics = "task-clock",
	.detailed = { "{L1-dcache-loads,L1-dcache-load-misses}:W,{LLC-loads,LLC-load-misses}:W,"
		      "{dTLB-loads,dTLB-load-misses}:W",
		      "{L1-icache-loads,L1-icache-load-misses}:W,{iTLB-loads,iTLB-load-misses}:W",
		      "{L1-dcache-prefetches,L1-dcache-prefetch-misses}:W" },
};

const struct stat_events simulated_stat_events = {
	.plain = "instructions,branches,branch-misses,cache-references,cache-misses",
	.plain_detail = 1,
	.detailed = { "L1-dcache-loads,L1-dcache-load-misses,L1-dcache-stores,"
		      "L1-dcache-store-misses,L1-icache-loads,L1-icache-load-misses,"
		      "LLC-loads,LLC-load-misses,LLC-stores,LLC-store-misses" },
};

static bool wants_metrics(const struct metric_options *options)
{
	return options->lists.len || metric_options_want_tree(options);
}

static void note_stall_events(struct event_list *events, struct host *host)
{
	vector_for_each(const struct event, event, &events->events) {
		if (!event_is(event, PERF_TYPE_HARDWARE, PERF_COUNT_HW_STALLED_CYCLES_FRONTEND) &&
		    !event_is(event, PERF_TYPE_HARDWARE, PERF_COUNT_HW_STALLED_CYCLES_BACKEND))
			continue;

		const struct cpu_model *model = host_model(host);

		if (model && model->lacks_stall_events)
			note_hint(notes_add(&events->notes, NOTE_INFO, "stalled cycles",
					    "{stalled-cycles-frontend and "
					    "stalled-cycles-backend|stalled-cycles-*} are not "
					    "meaningful on %s",
					    model->title),
				  "'pmt stat --topdown' shows what the CPU waits for");
	}
}

bool metric_options_resolve_events(const struct metric_options *options,
				   const struct event_options *chosen,
				   const struct stat_events *defaults, bool no_defaults,
				   struct host *host, struct event_list *events, struct error *err)
{
	const char *list = wants_metrics(options) ? defaults->with_metrics : defaults->plain;
	bool is_plain = !no_defaults && !chosen->lists.len && !wants_metrics(options);
	size_t detail = (size_t)MAX(options->detail, is_plain ? defaults->plain_detail : 0);

	if (!event_options_resolve(chosen, no_defaults ? NULL : list, host, events, err))
		return false;
	for (size_t i = 0; i < MIN(detail, ARRAY_SIZE(defaults->detailed)); i++)
		if (defaults->detailed[i] &&
		    !event_list_parse(events, host, defaults->detailed[i], err))
			return false;
	note_stall_events(events, host);
	return true;
}

static bool has_whole_cores(const struct cpuset *cpus, struct host *host)
{
	VECTOR(struct cpu_topology) left_out = { 0 };
	bool is_whole = true;

	vector_for_each(const int, cpu, host_online_cpus(host))
		if (!cpuset_has(cpus, *cpu))
			vector_push(&left_out, topology_of_cpu(host, *cpu));
	vector_for_each(const int, cpu, cpus) {
		struct cpu_topology place = topology_of_cpu(host, *cpu);

		vector_for_each(const struct cpu_topology, other, &left_out)
			is_whole &= memcmp(&place, other, sizeof(place)) != 0;
	}
	vector_release(&left_out);
	return is_whole;
}

static bool is_core_wide(const struct target_request *target, enum aggr_mode mode,
			 struct host *host)
{
	if (target->kind != TARGET_CPUS || mode == AGGR_CPU)
		return false;
	return !target->cpus.len || has_whole_cores(&target->cpus, host);
}

static bool can_run(const struct event *events, size_t count, struct host *host)
{
	OWNED_MEMORY struct perf_event_attr *attrs = xcalloc(count, sizeof(*attrs));
	OWNED_MEMORY uint32_t *members = xcalloc(count, sizeof(*members));
	struct groups_request request = { events, attrs, count, .host = host };

	for (uint32_t i = 0; i < count; i++) {
		attrs[i] = counting_attr(&events[i]);
		members[i] = i;
	}
	return group_probe_runs(group_probe(&request, (struct group_members){ members, count },
					    pmu_is_tied_to_cpus(events->pmu) ? events->pmu : NULL));
}

static bool check_rerun(const char *option, const struct run_request *run, struct error *err)
{
	if (!run->target.argv || !run->target.argv[0]) {
		error_set(err, 0, "%s needs a command to run again", option);
		return error_hint(err,
				  "add one that sets the length of each run, such as 'sleep 5'");
	}
	if (run->counters.task_aggr.mode != AGGR_GLOBAL) {
		error_set(err, 0, "%s cannot count by thread or process", option);
		return error_hint(err, "each run has tasks of its own: count fewer events instead");
	}
	if (run->timing.interval_ns) {
		OWNED_MEMORY char *why =
			xasprintf("-I follows one run through time, and %s joins several", option);

		return options_conflict("-I", option, why, err);
	}
	return true;
}

/* Rows of intervals, CPUs or tasks have a line each, which holds one level. */
static bool descends(const struct metric_options *options, const struct run_request *run)
{
	return options->drill ||
	       (options->topdown && !options->topdown_level && !run->timing.interval_ns &&
		run->counters.cpu_aggr == AGGR_GLOBAL &&
		run->counters.task_aggr.mode == AGGR_GLOBAL);
}

bool metric_options_apply(const struct metric_options *options, const struct event_options *chosen,
			  struct host *host, struct event_list *events, struct metric_plan *plan,
			  struct run_request *run, struct error *err)
{
	/* Otherwise --no-multiplex would rerun the command for every branch of the tree. */
	bool drills = options->drill || (options->no_multiplex && descends(options, run));

	if ((options->drill || options->no_multiplex) &&
	    !check_rerun(options->drill ? "--drill" : "--no-multiplex", run, err))
		return false;
	if (drills || options->no_multiplex)
		run->producer = (struct count_producer){ drills ? drill_count : multipass_count,
							 plan };
	if (!wants_metrics(options))
		return true;

	struct metric_request request = {
		.lists = options->lists.at,
		.list_count = options->lists.len,
		.topdown_level = MAX(options->topdown_level, metric_options_want_tree(options)),
		.descends = descends(options, run),
		.drills = drills,
		.can_run = events->simulated ? NULL : can_run,
		.system_wide = run->target.kind == TARGET_CPUS,
		.cpus = run->target.cpus.len ? &run->target.cpus : NULL,
		.core_wide = is_core_wide(&run->target, run->counters.cpu_aggr, host),
	};

	/* With events of the user's own, the run is worth making even if no metric can be had. */
	if (!chosen->lists.len && !options->detail)
		run->counters.metrics = plan;
	return metric_plan_build(plan, &request, host, events, err);
}
