/* AMD's pipeline utilisation for Zen 4 and Zen 5, with the nodes named as on other CPUs. */
#include "arch/builtin/topdown.h"

/* clang-format off */

#define SHARED_EVENTS								\
	{ "ls_not_halted_cyc", 0x76 },						\
	{ "de_no_dispatch_per_slot.no_ops_from_frontend", 0x1000001a0 },	\
	{ "de_no_dispatch_per_slot.backend_stalls", 0x100001ea0 },		\
	{ "de_no_dispatch_per_slot.smt_contention", 0x1000060a0 },		\
	{ "de_src_op_disp.all", 0x7aa },					\
	{ "ex_ret_ops", 0xc1 },							\
	{ "ex_no_retire.not_complete", 0x2d6 },					\
	{ "ex_no_retire.load_not_complete", 0xa2d6 },				\
	{ "ex_ret_brn_misp", 0xc3 }

static const struct metric_event zen4_events[] = {
	SHARED_EVENTS,
	{ "resyncs_or_nc_redirects", 0x96 },
	{ "de_no_dispatch_per_slot.no_ops_from_frontend:c6", 0x1060001a0 },
	{ "ex_ret_ucode_ops", 0x1000000c2 },
	{ 0 },
};

static const struct metric_event zen5_events[] = {
	SHARED_EVENTS,
	{ "bp_redirects.resync", 0x19f },
	{ "de_no_dispatch_per_slot.no_ops_from_frontend:c8", 0x1080001a0 },
	{ "ex_ret_ucode_ops", 0x1000000c2 },
	{ 0 },
};

static const struct metric_term zen4_terms[] = {
	{ "SLOTS", "6 * ls_not_halted_cyc" },
	{ "STARVED_SLOTS", "6 * de_no_dispatch_per_slot.no_ops_from_frontend:c6" },
	{ "RESTARTS", "resyncs_or_nc_redirects" },
	{ 0 },
};

static const struct metric_term zen5_terms[] = {
	{ "SLOTS", "8 * ls_not_halted_cyc" },
	{ "STARVED_SLOTS", "8 * de_no_dispatch_per_slot.no_ops_from_frontend:c8" },
	{ "RESTARTS", "bp_redirects.resync" },
	{ 0 },
};

/* perf's names for the nodes and their groups. */
#define LEVEL_1 .groups = "PipelineL1"
#define LEVEL_2(parent, ending) .alias = parent ending, .groups = "PipelineL2;" parent "_group"

#define ZEN_METRICS(starved_cycles, restarts) {							\
	{ FRONTEND_BOUND, .formula = "de_no_dispatch_per_slot.no_ops_from_frontend / SLOTS",	\
	  .record = "de_no_dispatch_per_slot.no_ops_from_frontend", LEVEL_1 },			\
	{ FETCH_LATENCY, .formula = "STARVED_SLOTS / SLOTS", .record = (starved_cycles),	\
	  LEVEL_2("frontend_bound", "_latency") },						\
	{ FETCH_BANDWIDTH, .formula = "frontend_bound - fetch_latency",				\
	  .record = "de_no_dispatch_per_slot.no_ops_from_frontend",				\
	  LEVEL_2("frontend_bound", "_bandwidth") },						\
												\
	{ BAD_SPECULATION, .formula = "(de_src_op_disp.all - ex_ret_ops) / SLOTS",		\
	  .record = "branch-misses", LEVEL_1 },							\
	{ BRANCH_MISPREDICTS,									\
	  .formula = "bad_speculation * ex_ret_brn_misp / (ex_ret_brn_misp + RESTARTS)",	\
	  .record = "branch-misses", LEVEL_2("bad_speculation", "_mispredicts") },		\
	{ MACHINE_CLEARS, .formula = "bad_speculation - branch_mispredicts",			\
	  .record = (restarts), LEVEL_2("bad_speculation", "_pipeline_restarts") },		\
												\
	{ BACKEND_BOUND, .formula = "de_no_dispatch_per_slot.backend_stalls / SLOTS",		\
	  .record = "de_no_dispatch_per_slot.backend_stalls", LEVEL_1 },			\
	{ MEMORY_BOUND,										\
	  .formula = "backend_bound * ex_no_retire.load_not_complete"				\
		     " / ex_no_retire.not_complete",						\
	  .record = "ex_no_retire.load_not_complete", LEVEL_2("backend_bound", "_memory") },	\
	{ CORE_BOUND, .formula = "backend_bound - memory_bound",				\
	  .record = "ex_no_retire.not_complete", LEVEL_2("backend_bound", "_cpu") },		\
												\
	{ NODE("smt_contention", "SMT contention", 1, NULL),					\
	  .formula = "de_no_dispatch_per_slot.smt_contention / SLOTS",				\
	  .description = "slots given to the core's other thread",				\
	  .meaning = "the core's other thread takes the slots; run on cores of your own",	\
	  .flag = "smt_contention > 0.2", .record = "de_no_dispatch_per_slot.smt_contention",	\
	  LEVEL_1 },										\
												\
	{ RETIRING, .formula = "ex_ret_ops / SLOTS", .record = "instructions", LEVEL_1 },	\
	{ LIGHT_OPERATIONS, .formula = "retiring - heavy_operations",				\
	  .record = "instructions", LEVEL_2("retiring", "_fastpath") },				\
	{ HEAVY_OPERATIONS, .formula = "ex_ret_ucode_ops / SLOTS", .record = "ex_ret_ucode_ops", \
	  LEVEL_2("retiring", "_microcode") },							\
	{ 0 },											\
}

static const struct metric zen4_metrics[] =
	ZEN_METRICS("de_no_dispatch_per_slot.no_ops_from_frontend:c6", "resyncs_or_nc_redirects");
static const struct metric zen5_metrics[] =
	ZEN_METRICS("de_no_dispatch_per_slot.no_ops_from_frontend:c8", "bp_redirects.resync");

const struct metric_set zen4_set = {
	.title = "AMD Zen 4",
	.metrics = zen4_metrics,
	.terms = zen4_terms,
	.events = zen4_events,
	.general_counters = 6,
	.in_every_group = NAMES("ls_not_halted_cyc"),
	.clock = "ls_not_halted_cyc",
};

const struct metric_set zen5_set = {
	.title = "AMD Zen 5",
	.metrics = zen5_metrics,
	.terms = zen5_terms,
	.events = zen5_events,
	.general_counters = 6,
	.in_every_group = NAMES("ls_not_halted_cyc"),
	.clock = "ls_not_halted_cyc",
};

/* dTLB-loads counts only what missed the first level. Both of these count stores too. */
static const struct metric zen_metrics[] = {
	{ "dtlb_miss_ratio", "dTLB-load-misses / L1-dcache-loads", "%",
	  "loads and stores that missed both levels of the data TLB", .record = "dTLB-load-misses" },
	{ 0 },
};

const struct metric_set zen_set = {
	.title = "AMD Zen",
	.metrics = zen_metrics,
};
