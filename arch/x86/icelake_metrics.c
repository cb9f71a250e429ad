/*
 * TopDown for Intel cores from Ice Lake on, which classify their own slots. The kernel offers the
 * classes as topdown-* events. The corrections for known models are those that perf applies.
 */
#include "arch/builtin/topdown.h"

/* clang-format off */

#define CLASS(name) { name, .alias = name, .is_free = true }

#define LEVEL1_ALIASES \
	"topdown-retiring", "topdown-bad-spec", "topdown-fe-bound", "topdown-be-bound"
#define LEVEL2_ALIASES \
	"topdown-heavy-ops", "topdown-br-mispredict", "topdown-fetch-lat", "topdown-mem-bound"

#define SLOTS_EVENTS									\
	{ "slots", .alias = "slots", .counters = FIXED(3) }, CLASS("topdown-retiring"),	\
	CLASS("topdown-bad-spec"), CLASS("topdown-fe-bound"), CLASS("topdown-be-bound"), \
	CLASS("topdown-heavy-ops"), CLASS("topdown-br-mispredict"),			\
	CLASS("topdown-fetch-lat"), CLASS("topdown-mem-bound")

static const struct metric_event icelake_events[] = {
	SLOTS_EVENTS,
	{ "INT_MISC.UOP_DROPPING", 0x100d },
	{ "INT_MISC.CLEARS_COUNT", 0x104010d },
	{ 0 },
};

static const struct metric_event golden_cove_events[] = {
	SLOTS_EVENTS,
	{ "INT_MISC.UOP_DROPPING", 0x10ad },
	{ 0 },
};

static const struct metric_event plain_events[] = { SLOTS_EVENTS, { 0 } };

/* The classes are 8-bit shares, so their sum divides them more exactly than `slots` would. */
#define ALL_CLASSES \
	{ "ALL", "topdown-retiring + topdown-bad-spec + topdown-fe-bound + topdown-be-bound" }

/* DROPPED is wrongly counted as frontend bound, and CLEARING as bad speculation. */
static const struct metric_term icelake_terms[] = {
	ALL_CLASSES,
	{ "DROPPED", "INT_MISC.UOP_DROPPING / slots" },
	{ "CLEARING", "5 * INT_MISC.CLEARS_COUNT / slots" },
	{ 0 },
};

static const struct metric_term golden_cove_terms[] = {
	ALL_CLASSES,
	{ "DROPPED", "INT_MISC.UOP_DROPPING / slots" },
	{ "CLEARING", "0" },
	{ 0 },
};

static const struct metric_term plain_terms[] = {
	ALL_CLASSES,
	{ "DROPPED", "0" },
	{ "CLEARING", "0" },
	{ 0 },
};

/* topdown-* events cannot be sampled. These events count much the same on a general counter. */
#define UNDELIVERED_SLOTS "r19c"
#define BACKEND_SLOTS "r2a4"
#define MEMORY_SLOTS "r10a4"
#define CLEARS "r10401c3"
#define HEAVY_MICRO_OPS "r1c2"

/* Rounding to 8 bits alone can take a remainder below 0. */
static const struct metric slots_metrics[] = {
	{ FRONTEND_BOUND, .formula = "topdown-fe-bound / ALL - DROPPED",
	  .record = UNDELIVERED_SLOTS },
	{ FETCH_LATENCY, .formula = "topdown-fetch-lat / ALL - DROPPED",
	  .record = UNDELIVERED_SLOTS },
	{ FETCH_BANDWIDTH, .formula = "max(0, frontend_bound - fetch_latency)",
	  .record = UNDELIVERED_SLOTS },

	{ BAD_SPECULATION, .formula = "max(0, 1 - frontend_bound - backend_bound - retiring)",
	  .record = "branch-misses" },
	{ BRANCH_MISPREDICTS, .formula = "topdown-br-mispredict / ALL", .record = "branch-misses" },
	{ MACHINE_CLEARS, .formula = "max(0, bad_speculation - branch_mispredicts)",
	  .record = CLEARS },

	{ BACKEND_BOUND, .formula = "topdown-be-bound / ALL + CLEARING", .record = BACKEND_SLOTS },
	{ MEMORY_BOUND, .formula = "topdown-mem-bound / ALL", .record = MEMORY_SLOTS },
	{ CORE_BOUND, .formula = "max(0, backend_bound - memory_bound)", .record = BACKEND_SLOTS },

	{ RETIRING, .formula = "topdown-retiring / ALL", .record = "instructions" },
	{ LIGHT_OPERATIONS, .formula = "max(0, retiring - heavy_operations)",
	  .record = "instructions" },
	{ HEAVY_OPERATIONS, .formula = "topdown-heavy-ops / ALL", .record = HEAVY_MICRO_OPS },
	{ 0 },
};

const struct metric_set icelake_set = {
	.title = "Intel Ice Lake",
	.aliases = NAMES("slots", LEVEL1_ALIASES),
	.metrics = slots_metrics,
	.last_level = 1,
	.terms = icelake_terms,
	.events = icelake_events,
	.in_every_group = NAMES("slots"),
};

const struct metric_set golden_cove_set = {
	.title = "Intel Golden Cove",
	.aliases = NAMES("slots", LEVEL1_ALIASES, LEVEL2_ALIASES),
	.metrics = slots_metrics,
	.terms = golden_cove_terms,
	.events = golden_cove_events,
	.in_every_group = NAMES("slots"),
};

const struct metric_set slots_level2_set = {
	.title = "Intel Sapphire Rapids or later",
	.aliases = NAMES("slots", LEVEL1_ALIASES, LEVEL2_ALIASES),
	.metrics = slots_metrics,
	.terms = plain_terms,
	.events = plain_events,
	.in_every_group = NAMES("slots"),
};

const struct metric_set slots_set = {
	.title = "Intel Ice Lake or later",
	.aliases = NAMES("slots", LEVEL1_ALIASES),
	.metrics = slots_metrics,
	.last_level = 1,
	.terms = plain_terms,
	.events = plain_events,
	.in_every_group = NAMES("slots"),
};

/* The E-cores have no `slots`: their classes are ordinary events, at five slots per cycle. */
static const struct metric_event gracemont_events[] = {
	{ "CPU_CLK_UNHALTED.CORE", 0x3c, .counters = FIXED(1) },
	{ "topdown-retiring", .alias = "topdown-retiring" },
	{ "topdown-bad-spec", .alias = "topdown-bad-spec" },
	{ "topdown-fe-bound", .alias = "topdown-fe-bound" },
	{ "topdown-be-bound", .alias = "topdown-be-bound" },
	{ 0 },
};

static const struct metric_term gracemont_terms[] = {
	{ "SLOTS", "5 * CPU_CLK_UNHALTED.CORE" },
	{ 0 },
};

static const struct metric gracemont_metrics[] = {
	{ FRONTEND_BOUND, .formula = "topdown-fe-bound / SLOTS", .record = "topdown-fe-bound" },
	{ BAD_SPECULATION, .formula = "topdown-bad-spec / SLOTS", .record = "topdown-bad-spec" },
	{ BACKEND_BOUND, .formula = "topdown-be-bound / SLOTS", .record = "topdown-be-bound" },
	{ RETIRING_LEAF, .formula = "topdown-retiring / SLOTS", .record = "topdown-retiring" },
	{ 0 },
};

const struct metric_set gracemont_set = {
	.title = "Intel Gracemont",
	.aliases = NAMES(LEVEL1_ALIASES),
	.metrics = gracemont_metrics,
	.terms = gracemont_terms,
	.events = gracemont_events,
	.general_counters = 6,
	.in_every_group = NAMES("CPU_CLK_UNHALTED.CORE"),
	.clock = "CPU_CLK_UNHALTED.CORE",
};
