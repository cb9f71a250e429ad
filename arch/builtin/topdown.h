/*
 * The nodes that TopDown trees have in common, as the first fields of a `struct metric`. Each
 * CPU adds its formula and the event to sample. The thresholds are those of Intel's TMA, which pmt
 * also applies to AMD and Arm, whose sources give none.
 */
#pragma once

#include <stddef.h>

#include "arch/metric.h"

/* clang-format off */

#define NAMES(...) ((const char *const[]){ __VA_ARGS__, NULL })
#define NODE(name_, title_, level_, parent_) \
	.name = (name_), .title = (title_), .level = (level_), .parent = (parent_), .unit = "%"

#define FRONTEND_BOUND								\
	NODE("frontend_bound", "Frontend bound", 1, NULL),			\
	.description = "slots left empty because no instruction was ready",	\
	.meaning = "the core waits for instructions to be fetched and decoded",	\
	.flag = "frontend_bound > 0.15"
#define FETCH_LATENCY								\
	NODE("fetch_latency", "Fetch latency", 2, "frontend_bound"),		\
	.description = "slots of cycles in which the frontend delivered nothing", \
	.meaning = "fetch stops for cache or TLB misses or jumps; keep hot code together", \
	.flag = "fetch_latency > 0.1 and flagged(frontend_bound)"
#define FETCH_BANDWIDTH								\
	NODE("fetch_bandwidth", "Fetch bandwidth", 2, "frontend_bound"),	\
	.description = "slots left empty in cycles with a partial delivery",	\
	.meaning = "decoding cannot keep up; hot loops may outgrow the micro-op cache", \
	.flag = "fetch_bandwidth > 0.2"

#define BAD_SPECULATION								\
	NODE("bad_speculation", "Bad speculation", 1, NULL),			\
	.description = "slots spent on work that was thrown away, or on recovering", \
	.meaning = "the core throws work away, most often after a mispredicted branch", \
	.flag = "bad_speculation > 0.15"
#define BRANCH_MISPREDICTS							\
	NODE("branch_mispredicts", "Branch mispredicts", 2, "bad_speculation"),	\
	.description = "slots lost to mispredicted branches",			\
	.meaning = "branches are hard to predict; order the data, or do without them", \
	.flag = "branch_mispredicts > 0.1 and flagged(bad_speculation)"
#define MACHINE_CLEARS								\
	NODE("machine_clears", "Machine clears", 2, "bad_speculation"),		\
	.description = "slots lost to other flushes of the pipeline",		\
	.meaning = "the pipeline restarts; look for contended lines or modified code", \
	.flag = "machine_clears > 0.1 and flagged(bad_speculation)"

#define BACKEND_BOUND								\
	NODE("backend_bound", "Backend bound", 1, NULL),			\
	.description = "slots left empty because the backend could take no more", \
	.meaning = "instructions wait for data or for a free execution unit",	\
	.flag = "backend_bound > 0.2"
#define MEMORY_BOUND								\
	NODE("memory_bound", "Memory bound", 2, "backend_bound"),		\
	.description = "slots lost waiting for loads and stores",		\
	.meaning = "instructions wait for caches or memory; touch less data, and in order", \
	.flag = "memory_bound > 0.2 and flagged(backend_bound)"
#define CORE_BOUND								\
	NODE("core_bound", "Core bound", 2, "backend_bound"),			\
	.description = "slots lost waiting for execution units",		\
	.meaning = "instructions wait for each other, or for a slow unit such as the divider", \
	.flag = "core_bound > 0.1 and flagged(backend_bound)"

#define RETIRING_UNFLAGGED							\
	NODE("retiring", "Retiring", 1, NULL),					\
	.description = "slots that did useful work",				\
	.meaning = "the core is well used; only fewer instructions will make it faster"
#define RETIRING_LEAF RETIRING_UNFLAGGED, .flag = "retiring > 0.7"
#define RETIRING RETIRING_UNFLAGGED, .flag = "retiring > 0.7 or flagged(heavy_operations)"
#define LIGHT_OPERATIONS							\
	NODE("light_operations", "Light operations", 2, "retiring"),		\
	.description = "slots that retired simple instructions",		\
	.meaning = "simple instructions run at full speed; do less, or use vectors", \
	.flag = "light_operations > 0.6"
#define HEAVY_OPERATIONS							\
	NODE("heavy_operations", "Heavy operations", 2, "retiring"),		\
	.description = "slots that retired microcode or other long sequences",	\
	.meaning = "instructions expand to many micro-ops, as string moves and assists do", \
	.flag = "heavy_operations > 0.1"
