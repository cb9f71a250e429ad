/*
 * IBM's breakdown of POWER7's cycles per instruction. Each node is a share of the run cycles.
 * Level 1 reaches down to the execution units. The thresholds are pmt's own.
 */
#include "arch/topdown.h"

/* clang-format off */

/* Bits 16-19 of a code name its counter, from PMC1. */
#define EVENT(name, code) { name, code, .counters = GENERAL(((code) >> 16) - 1) }

static const struct metric_event events[] = {
	/* The kernel moves these two to PMC6 and PMC5, which count nothing else. */
	{ "PM_RUN_CYC", 0x200f4, .counters = FIXED(1) },
	{ "PM_RUN_INST_CMPL", 0x400fa, .counters = FIXED(0) },
	EVENT("PM_GRP_CMPL", 0x30004),
	EVENT("PM_1PLUS_PPC_CMPL", 0x100f2),
	EVENT("PM_GCT_NOSLOT_CYC", 0x100f8),
	EVENT("PM_GCT_NOSLOT_IC_MISS", 0x2001a),
	EVENT("PM_GCT_NOSLOT_BR_MPRED", 0x4001a),
	EVENT("PM_GCT_NOSLOT_BR_MPRED_IC_MISS", 0x4001c),
	EVENT("PM_CMPLU_STALL", 0x4000a),
	EVENT("PM_CMPLU_STALL_FXU", 0x20014),
	EVENT("PM_CMPLU_STALL_DIV", 0x40014),
	EVENT("PM_CMPLU_STALL_SCALAR", 0x40012),
	EVENT("PM_CMPLU_STALL_SCALAR_LONG", 0x20018),
	EVENT("PM_CMPLU_STALL_VECTOR", 0x2001c),
	EVENT("PM_CMPLU_STALL_VECTOR_LONG", 0x4004a),
	EVENT("PM_CMPLU_STALL_DFU", 0x2003c),
	EVENT("PM_CMPLU_STALL_LSU", 0x20012),
	EVENT("PM_CMPLU_STALL_REJECT", 0x40016),
	EVENT("PM_CMPLU_STALL_ERAT_MISS", 0x40018),
	EVENT("PM_CMPLU_STALL_DCACHE_MISS", 0x20016),
	EVENT("PM_CMPLU_STALL_STORE", 0x2004a),
	EVENT("PM_CMPLU_STALL_THRD", 0x1001c),
	EVENT("PM_CMPLU_STALL_IFU", 0x4004c),
	EVENT("PM_CMPLU_STALL_BRU", 0x4004e),
	{ 0 },
};

#define ROOT(name, title, threshold) NODE(name, title, 1, NULL), .flag = name " > " #threshold
#define CHILD(name, title, level, parent) \
	NODE(name, title, level, parent), .flag = name " > 0.05 and flagged(" parent ")"
#define COUNTED(event) .formula = event " / PM_RUN_CYC", .record = event

static const struct metric metrics[] = {
	{ "cpi", "PM_RUN_CYC / PM_RUN_INST_CMPL", "cycles per insn", "run cycles per instruction" },

	{ ROOT("completion", "Completing", 0.7), COUNTED("PM_GRP_CMPL"),
	  .description = "cycles in which a group of instructions completed",
	  .meaning = "the core is well used; only fewer instructions will make it faster" },
	{ CHILD("base", "Base", 2, "completion"), COUNTED("PM_1PLUS_PPC_CMPL"),
	  .description = "cycles that completed at least one whole instruction",
	  .meaning = "instructions complete at full speed; do less, or use vectors" },
	{ CHILD("expansion", "Expansion", 2, "completion"), .formula = "completion - base",
	  .record = "PM_GRP_CMPL",
	  .description = "cycles that completed only part of an instruction",
	  .meaning = "instructions are cracked or microcoded into several groups" },

	{ ROOT("gct_empty", "Nothing to complete", 0.15), COUNTED("PM_GCT_NOSLOT_CYC"),
	  .description = "cycles with no instruction of this thread in flight",
	  .meaning = "the core waits for instructions to be fetched" },
	{ CHILD("gct_icache_miss", "I-cache miss", 2, "gct_empty"),
	  COUNTED("PM_GCT_NOSLOT_IC_MISS"),
	  .description = "empty cycles after an instruction cache miss",
	  .meaning = "fetch misses the cache; keep hot code together" },
	{ CHILD("gct_mispredict", "Mispredict", 2, "gct_empty"), COUNTED("PM_GCT_NOSLOT_BR_MPRED"),
	  .description = "empty cycles after a mispredicted branch",
	  .meaning = "branches are hard to predict; order the data, or do without them" },
	{ CHILD("gct_both", "Mispredict and miss", 2, "gct_empty"),
	  COUNTED("PM_GCT_NOSLOT_BR_MPRED_IC_MISS"),
	  .description = "empty cycles after a mispredict that also missed the cache",
	  .meaning = "mispredicted branches lead to code that is not cached" },
	{ CHILD("gct_other", "Other", 2, "gct_empty"),
	  .formula = "gct_empty - gct_icache_miss - gct_mispredict - gct_both",
	  .record = "PM_GCT_NOSLOT_CYC",
	  .description = "empty cycles with another cause",
	  .meaning = "the pipeline runs empty, as after a flush or while dispatch is held" },

	{ ROOT("stall", "Completion stall", 0.2), COUNTED("PM_CMPLU_STALL"),
	  .description = "cycles in which the oldest group had not finished",
	  .meaning = "instructions wait for data or for an execution unit" },

	{ CHILD("fxu", "Fixed point unit", 1, "stall"), COUNTED("PM_CMPLU_STALL_FXU"),
	  .description = "stalls on a fixed point instruction",
	  .meaning = "integer instructions are slow, or wait for each other" },
	{ CHILD("fxu_divide", "Divide", 2, "fxu"), COUNTED("PM_CMPLU_STALL_DIV"),
	  .description = "stalls on a long fixed point instruction",
	  .meaning = "integer division is slow; shift, or multiply by a reciprocal" },
	{ CHILD("fxu_other", "Other", 2, "fxu"), .formula = "fxu - fxu_divide",
	  .record = "PM_CMPLU_STALL_FXU",
	  .description = "stalls on other fixed point instructions",
	  .meaning = "integer instructions form long chains of dependencies" },

	{ CHILD("vsu", "Vector-scalar unit", 1, "stall"), .formula = "scalar + vector + decimal",
	  .record = "PM_RUN_CYC",
	  .description = "stalls on a floating point or vector instruction",
	  .meaning = "floating point or vector instructions are slow, or wait for each other" },
	{ CHILD("scalar", "Scalar", 2, "vsu"), COUNTED("PM_CMPLU_STALL_SCALAR"),
	  .description = "stalls on a scalar floating point instruction",
	  .meaning = "scalar floating point is the limit; use vectors" },
	{ CHILD("scalar_long", "Long", 3, "scalar"), COUNTED("PM_CMPLU_STALL_SCALAR_LONG"),
	  .description = "stalls on a scalar divide or square root",
	  .meaning = "floating point divides and square roots are slow" },
	{ CHILD("scalar_other", "Other", 3, "scalar"), .formula = "scalar - scalar_long",
	  .record = "PM_CMPLU_STALL_SCALAR",
	  .description = "stalls on other scalar floating point instructions",
	  .meaning = "floating point instructions form long chains of dependencies" },
	{ CHILD("vector", "Vector", 2, "vsu"), COUNTED("PM_CMPLU_STALL_VECTOR"),
	  .description = "stalls on a vector instruction",
	  .meaning = "vector instructions are slow, or wait for each other" },
	{ CHILD("vector_long", "Long", 3, "vector"), COUNTED("PM_CMPLU_STALL_VECTOR_LONG"),
	  .description = "stalls on a vector divide or square root",
	  .meaning = "vector divides and square roots are slow" },
	{ CHILD("vector_other", "Other", 3, "vector"), .formula = "vector - vector_long",
	  .record = "PM_CMPLU_STALL_VECTOR",
	  .description = "stalls on other vector instructions",
	  .meaning = "vector instructions form long chains of dependencies" },
	{ CHILD("decimal", "Decimal", 2, "vsu"), COUNTED("PM_CMPLU_STALL_DFU"),
	  .description = "stalls on a decimal floating point instruction",
	  .meaning = "decimal arithmetic is the limit" },

	{ CHILD("lsu", "Load/store unit", 1, "stall"), COUNTED("PM_CMPLU_STALL_LSU"),
	  .description = "stalls on a load or store",
	  .meaning = "instructions wait for caches or memory" },
	{ CHILD("reject", "Reject", 2, "lsu"), COUNTED("PM_CMPLU_STALL_REJECT"),
	  .description = "stalls on a load or store that had to be reissued",
	  .meaning = "loads and stores are turned away and tried again" },
	{ CHILD("reject_translation", "Translation", 3, "reject"),
	  COUNTED("PM_CMPLU_STALL_ERAT_MISS"),
	  .description = "rejects for a miss in the address translation cache",
	  .meaning = "the data spans too many pages; use larger ones" },
	{ CHILD("reject_other", "Other", 3, "reject"), .formula = "reject - reject_translation",
	  .record = "PM_CMPLU_STALL_REJECT",
	  .description = "rejects with another cause",
	  .meaning = "loads are tried again, as right after a store to the same place" },
	{ CHILD("dcache_miss", "D-cache miss", 2, "lsu"), COUNTED("PM_CMPLU_STALL_DCACHE_MISS"),
	  .description = "stalls on a load that missed the L1 cache",
	  .meaning = "loads miss the cache; touch less data, and in order" },
	{ CHILD("store", "Store", 2, "lsu"), COUNTED("PM_CMPLU_STALL_STORE"),
	  .description = "stalls on a store",
	  .meaning = "stores come faster than the cache takes them" },
	{ CHILD("lsu_other", "Other", 2, "lsu"), .formula = "lsu - reject - dcache_miss - store",
	  .record = "PM_CMPLU_STALL_LSU",
	  .description = "other stalls on a load or store",
	  .meaning = "loads hit the cache but wait for each other, as in chasing pointers" },

	{ CHILD("ifu", "Fetch unit", 1, "stall"), COUNTED("PM_CMPLU_STALL_IFU"),
	  .description = "stalls on an instruction that the fetch unit executes",
	  .meaning = "branches or condition register instructions finish late" },
	{ CHILD("bru", "Branch unit", 1, "ifu"), COUNTED("PM_CMPLU_STALL_BRU"),
	  .description = "stalls on a branch",
	  .meaning = "branches wait for their condition or their target" },
	{ CHILD("ifu_other", "Other", 1, "ifu"), .formula = "ifu - bru",
	  .record = "PM_CMPLU_STALL_IFU",
	  .description = "other stalls in the fetch unit",
	  .meaning = "condition register instructions finish late" },

	{ CHILD("other_thread", "Other SMT thread", 1, "stall"), COUNTED("PM_CMPLU_STALL_THRD"),
	  .description = "stalls while another thread of the core completed",
	  .meaning = "the core's other threads take its turns; run fewer on each core" },

	{ CHILD("stall_other", "Other", 1, "stall"),
	  .formula = "stall - fxu - vsu - lsu - ifu - other_thread", .record = "PM_CMPLU_STALL",
	  .description = "stalls that no unit accounts for",
	  .meaning = "completion waits for something that no event names" },

	{ ROOT("unattributed", "Unattributed", 0.2),
	  .formula = "1 - completion - gct_empty - stall", .record = "PM_RUN_CYC",
	  .description = "cycles that no event accounts for",
	  .meaning = "the events do not explain these cycles" },
	{ 0 },
};

static const struct metric_cpus cpus[] = {
	{ ARCH_POWERPC, .model = 0x3f },
	{ ARCH_POWERPC, .model = 0x4a },
	{ 0 },
};

const struct metric_set power7_set = {
	.name = "power7",
	.title = "IBM POWER7",
	.cpus = cpus,
	.metrics = metrics,
	.events = events,
	.total = "cpi",
	.general_counters = 4,
	.in_every_group = NAMES("PM_RUN_CYC", "PM_RUN_INST_CMPL"),
	.clock = "PM_RUN_CYC",
};
