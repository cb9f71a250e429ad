/* TopDown level 1 for Arm: the architectural formulas, and Arm's corrections for Neoverse cores. */
#include "arch/builtin/topdown.h"

/* clang-format off */

static const struct metric_event events[] = {
	{ "cpu_cycles", 0x11, .counters = FIXED(0) },
	{ "stall_slot_frontend", 0x3e },
	{ "stall_slot_backend", 0x3d },
	{ "stall_slot", 0x3f },
	{ "op_spec", 0x3b },
	{ "op_retired", 0x3a },
	{ "br_mis_pred", 0x10 },
	{ "stall_frontend", 0x23 },
	{ "stall_backend", 0x24 },
	{ 0 },
};

/*
 * The cycles after a mispredicted branch count as stalls of either end, but belong to bad
 * speculation. `excess` is what the frontend's and the total stalls count too much.
 */
#define TERMS(frontend_flush, backend_flush, excess) ((const struct metric_term[]){	\
	{ "SLOTS", "#slots * cpu_cycles" },						\
	{ "ISSUING", "1 - (stall_slot - EXCESS) / SLOTS" },				\
	{ "FRONTEND_FLUSH", frontend_flush },						\
	{ "BACKEND_FLUSH", backend_flush },						\
	{ "EXCESS", excess },								\
	{ 0 },										\
})
#define CYCLES_PER_MISPREDICT(count) #count " * br_mis_pred / cpu_cycles"

static const struct metric slots_metrics[] = {
	{ FRONTEND_BOUND, .formula = "(stall_slot_frontend - EXCESS) / SLOTS - FRONTEND_FLUSH",
	  .record = "stall_slot_frontend" },
	{ BAD_SPECULATION,
	  .formula = "(1 - op_retired / op_spec) * ISSUING + FRONTEND_FLUSH + BACKEND_FLUSH",
	  .record = "branch-misses" },
	{ BACKEND_BOUND, .formula = "stall_slot_backend / SLOTS - BACKEND_FLUSH",
	  .record = "stall_slot_backend" },
	{ RETIRING_LEAF, .formula = "op_retired / op_spec * ISSUING", .record = "op_retired" },
	{ 0 },
};

#define COUNTERS								\
	.events = events, .general_counters = 6, .clock = "cpu_cycles",		\
	.in_every_group = NAMES("cpu_cycles")
#define SLOTS_TREE									\
	COUNTERS, .metrics = slots_metrics, .needs_slots = true,			\
	.aliases = NAMES("stall_slot_frontend", "stall_slot_backend", "stall_slot", "op_spec", \
			 "op_retired")

const struct metric_set neoverse_v1_set = {
	.title = "Arm Neoverse V1",
	.terms = TERMS(CYCLES_PER_MISPREDICT(4), "0", "0"),
	SLOTS_TREE,
};

const struct metric_set neoverse_n2_early_set = {
	.title = "Arm Neoverse N2 before r0p3",
	.terms = TERMS(CYCLES_PER_MISPREDICT(1), CYCLES_PER_MISPREDICT(3), "cpu_cycles"),
	SLOTS_TREE,
};

const struct metric_set neoverse_v2_set = {
	.title = "Arm Neoverse N2 or V2",
	.terms = TERMS(CYCLES_PER_MISPREDICT(1), CYCLES_PER_MISPREDICT(3), "0"),
	SLOTS_TREE,
};

const struct metric_set arm_slots_set = {
	.title = "Arm PMUv3",
	.terms = TERMS("0", "0", "0"),
	SLOTS_TREE,
};

/* These are shares of cycles, not of slots, and do not add up to 1. */
static const struct metric stall_metrics[] = {
	{ NODE("frontend_stalled_cycles", "Frontend stalled cycles", 1, NULL),
	  .formula = "stall_frontend / cpu_cycles",
	  .description = "cycles in which no instruction was ready to issue",
	  .meaning = "the core waits for instructions to be fetched and decoded",
	  .flag = "frontend_stalled_cycles > 0.15", .record = "r23" },
	{ NODE("backend_stalled_cycles", "Backend stalled cycles", 1, NULL),
	  .formula = "stall_backend / cpu_cycles",
	  .description = "cycles in which the backend could take no instruction",
	  .meaning = "instructions wait for data or for a free execution unit",
	  .flag = "backend_stalled_cycles > 0.2", .record = "r24" },
	{ 0 },
};

const struct metric_set neoverse_n1_set = {
	.title = "Arm Neoverse N1",
	.metrics = stall_metrics,
	COUNTERS,
};

/* For cores that count no slots, and for guests, from which KVM hides those events. */
const struct metric_set arm_stalls_set = {
	.title = "Arm PMUv3 without slot events",
	.aliases = NAMES("stall_frontend", "stall_backend"),
	.metrics = stall_metrics,
	COUNTERS,
};
