/* TopDown for Intel Haswell, after Intel's TMA 5.1. The core issues four micro-ops per cycle. */
#include "arch/builtin/topdown.h"

#define FIRST_FOUR (GENERAL(0) | GENERAL(1) | GENERAL(2) | GENERAL(3))

/* In groups of four general counters, so that events which are compared count at the same time. */
static const struct metric_event events[] = {
	{ "CPU_CLK_UNHALTED.THREAD", 0x3c, .counters = FIXED(1) | FIRST_FOUR },
	{ "INST_RETIRED.ANY", 0xc0, .counters = FIXED(0) | FIRST_FOUR },

	{ "IDQ_UOPS_NOT_DELIVERED.CORE", 0x19c, .counters = FIRST_FOUR },
	{ "UOPS_ISSUED.ANY", 0x10e },
	{ "UOPS_RETIRED.RETIRE_SLOTS", 0x2c2 },
	{ "INT_MISC.RECOVERY_CYCLES", 0x100030d }, /* this or the next */
	{ "INT_MISC.RECOVERY_CYCLES_ANY", 0x120030d },

	{ "UOPS_EXECUTED.CORE:c1", 0x10002b1 },
	{ "UOPS_EXECUTED.CORE:c2", 0x20002b1 },
	{ "UOPS_EXECUTED.CORE:c3", 0x30002b1 },
	{ "IDQ_UOPS_NOT_DELIVERED.CYCLES_0_UOPS_DELIV.CORE", 0x400019c, .counters = FIRST_FOUR },

	{ "CYCLE_ACTIVITY.STALLS_LDM_PENDING", 0x60006a3, .counters = FIRST_FOUR },
	{ "CYCLE_ACTIVITY.CYCLES_NO_EXECUTE", 0x40004a3, .counters = FIRST_FOUR },
	{ "RESOURCE_STALLS.SB", 0x8a2 },
	{ "RS_EVENTS.EMPTY_CYCLES", 0x15e },

	{ "CPU_CLK_UNHALTED.ONE_THREAD_ACTIVE", 0x23c },
	{ "CPU_CLK_UNHALTED.REF_XCLK", 0x13c },
	{ "BR_MISP_RETIRED.ALL_BRANCHES", 0xc5 },
	{ "MACHINE_CLEARS.COUNT", 0x10401c3 },

	{ "IDQ.MS_UOPS", 0x3079 },
	{ "CPU_CLK_UNHALTED.THREAD_ANY", 0x20003c, .counters = FIXED(1) | FIRST_FOUR },
	{ 0 },
};

static const struct metric_term terms[] = {
	{ "CLOCKS", "CPU_CLK_UNHALTED.THREAD" },
	{ "SLOTS", "4 * (SHARED_CLOCKS if #smt_on else CLOCKS)" },
	{ "SHARED_CLOCKS", "CPU_CLK_UNHALTED.THREAD_ANY / 2 if #core_wide else THREAD_CLOCKS" },
	/* A thread has half of the core, and all of it while its sibling is halted. */
	{ "THREAD_CLOCKS",
	  "CLOCKS / 2 * (1 + CPU_CLK_UNHALTED.ONE_THREAD_ACTIVE / CPU_CLK_UNHALTED.REF_XCLK)" },

	{ "RECOVERY", "SHARED_RECOVERY if #smt_on else INT_MISC.RECOVERY_CYCLES" },
	{ "SHARED_RECOVERY", "INT_MISC.RECOVERY_CYCLES_ANY / 2"
			     " if permitted(INT_MISC.RECOVERY_CYCLES_ANY) else OWN_RECOVERY" },
	{ "OWN_RECOVERY", "INT_MISC.RECOVERY_CYCLES",
	  .caveat = "this thread's recovery cycles stand in for the core's, which this user may "
		    "not count",
	  .hint = "counting both threads of a core needs CAP_PERFMON, or "
		  "kernel.perf_event_paranoid at 0" },

	/* Cycles that executed something, but too little. The event counts for the whole core. */
	{ "FEW_EXECUTED", "(UOPS_EXECUTED.CORE:c1 - ENOUGH_EXECUTED) / (2 if #smt_on else 1)" },
	{ "ENOUGH_EXECUTED", "UOPS_EXECUTED.CORE:c3 if INST_RETIRED.ANY / CLOCKS > 1.8"
			     " else UOPS_EXECUTED.CORE:c2" },
	{ "STARVED_CYCLES", "RS_EVENTS.EMPTY_CYCLES if fetch_latency > 0.1 else 0" },
	{ "BACKEND_CYCLES", "min(CLOCKS, CYCLE_ACTIVITY.CYCLES_NO_EXECUTE) + FEW_EXECUTED"
			    " + RESOURCE_STALLS.SB - STARVED_CYCLES" },
	{ "MEMORY_CYCLES", "min(CLOCKS, CYCLE_ACTIVITY.STALLS_LDM_PENDING) + RESOURCE_STALLS.SB" },
	{ 0 },
};

static const struct metric metrics[] = {
	{ FRONTEND_BOUND, .formula = "IDQ_UOPS_NOT_DELIVERED.CORE / SLOTS",
	  .record = "IDQ_UOPS_NOT_DELIVERED.CORE" },
	{ FETCH_LATENCY,
	  .formula = "4 * min(CLOCKS, IDQ_UOPS_NOT_DELIVERED.CYCLES_0_UOPS_DELIV.CORE) / SLOTS",
	  .record = "IDQ_UOPS_NOT_DELIVERED.CYCLES_0_UOPS_DELIV.CORE" },
	{ FETCH_BANDWIDTH, .formula = "frontend_bound - fetch_latency",
	  .record = "IDQ_UOPS_NOT_DELIVERED.CORE" },

	{ BAD_SPECULATION,
	  .formula = "(UOPS_ISSUED.ANY - UOPS_RETIRED.RETIRE_SLOTS + 4 * RECOVERY) / SLOTS",
	  .record = "BR_MISP_RETIRED.ALL_BRANCHES" },
	{ BRANCH_MISPREDICTS,
	  .formula = "bad_speculation * BR_MISP_RETIRED.ALL_BRANCHES"
		     " / (BR_MISP_RETIRED.ALL_BRANCHES + MACHINE_CLEARS.COUNT)",
	  .record = "BR_MISP_RETIRED.ALL_BRANCHES" },
	{ MACHINE_CLEARS, .formula = "bad_speculation - branch_mispredicts",
	  .record = "MACHINE_CLEARS.COUNT" },

	{ BACKEND_BOUND, .formula = "1 - frontend_bound - bad_speculation - retiring",
	  .record = "RESOURCE_STALLS.ANY" },
	{ MEMORY_BOUND, .formula = "backend_bound * MEMORY_CYCLES / BACKEND_CYCLES",
	  .record = "CYCLE_ACTIVITY.STALLS_LDM_PENDING" },
	{ CORE_BOUND, .formula = "backend_bound - memory_bound", .record = "cycles" },

	{ RETIRING, .formula = "UOPS_RETIRED.RETIRE_SLOTS / SLOTS",
	  .record = "UOPS_RETIRED.RETIRE_SLOTS" },
	{ LIGHT_OPERATIONS, .formula = "retiring - heavy_operations", .record = "instructions" },
	{ HEAVY_OPERATIONS,
	  .formula = "UOPS_RETIRED.RETIRE_SLOTS / UOPS_ISSUED.ANY * IDQ.MS_UOPS / SLOTS",
	  .record = "IDQ.MS_UOPS" },
	{ 0 },
};

const struct metric_set haswell_set = {
	.title = "Intel Haswell",
	.metrics = metrics,
	.terms = terms,
	.events = events,
	/* There are eight only if the firmware turned SMT off, which sysfs does not tell. */
	.general_counters = 4,
	.in_every_group = NAMES("CPU_CLK_UNHALTED.THREAD"),
	.clock = "CPU_CLK_UNHALTED.THREAD",
};
