/* The unit masks that two Haswell events share. */
#include <stddef.h>

#include "arch/x86/haswell.h"

/* clang-format off */

/* An offcore filter, in config1, has three groups of masks. */
enum { REQUEST, SUPPLIER, SNOOP };

const struct model_mask haswell_clock_masks[] = {
	{ "REF_XCLK", 0x0100, "unhalted ticks of the 100 MHz bus clock", ALONE },
	{ "REF_XCLK_ANY", 0x200100, "bus clock ticks with either thread unhalted", ALONE },
	{ "REF_P", 0x0100, "unhalted ticks of the 100 MHz bus clock", ALONE_AND(ALIAS) },
	{ "THREAD_P", 0x0000, "unhalted core cycles", ALONE_AND(DEFAULT),
	  .counters = FIXED_OR_GENERAL(1) },
	{ "ONE_THREAD_ACTIVE", 0x0200, "bus clock ticks while only this thread runs", ALONE },
	{ 0 },
};

const struct model_mask haswell_port_masks[] = {
	{ "PORT_0", 0x0100, "micro-ops on port 0 (arithmetic, divide, branch)", ALONE },
	{ "PORT_1", 0x0200, "micro-ops on port 1 (arithmetic, multiply)", ALONE },
	{ "PORT_2", 0x0400, "micro-ops on port 2 (load, store address)", ALONE },
	{ "PORT_3", 0x0800, "micro-ops on port 3 (load, store address)", ALONE },
	{ "PORT_4", 0x1000, "micro-ops on port 4 (store data)", ALONE },
	{ "PORT_5", 0x2000, "micro-ops on port 5 (arithmetic, shuffle)", ALONE },
	{ "PORT_6", 0x4000, "micro-ops on port 6 (integer, branch)", ALONE },
	{ "PORT_7", 0x8000, "micro-ops on port 7 (store address)", ALONE },
	{ "PORT_0_CORE", 0x200100, "both threads' micro-ops on port 0", ALONE },
	{ "PORT_1_CORE", 0x200200, "both threads' micro-ops on port 1", ALONE },
	{ "PORT_2_CORE", 0x200400, "both threads' micro-ops on port 2", ALONE },
	{ "PORT_3_CORE", 0x200800, "both threads' micro-ops on port 3", ALONE },
	{ "PORT_4_CORE", 0x201000, "both threads' micro-ops on port 4", ALONE },
	{ "PORT_5_CORE", 0x202000, "both threads' micro-ops on port 5", ALONE },
	{ "PORT_6_CORE", 0x204000, "both threads' micro-ops on port 6", ALONE },
	{ "PORT_7_CORE", 0x208000, "both threads' micro-ops on port 7", ALONE },
	{ 0 },
};

const struct model_mask haswell_data_tlb_masks[] = {
	{ "MISS_CAUSES_A_WALK", 0x0100, "misses in both TLB levels that began a page walk", ALONE },
	{ "WALK_COMPLETED_4K", 0x0200, "page walks that ended at a 4 KiB page", ALONE },
	{ "WALK_COMPLETED_2M_4M", 0x0400, "page walks that ended at a 2 or 4 MiB page", ALONE },
	{ "WALK_COMPLETED", 0x0e00, "page walks finished, for any page size", ALONE },
	{ "WALK_DURATION", 0x1000, "cycles spent walking page tables", ALONE },
	{ "STLB_HIT_4K", 0x2000, "misses that the L2 TLB resolved, 4 KiB pages", ALONE },
	{ "STLB_HIT_2M", 0x4000, "misses that the L2 TLB resolved, 2 MiB pages", ALONE },
	{ "STLB_HIT", 0x6000, "misses that the L2 TLB resolved", ALONE },
	{ "PDE_CACHE_MISS", 0x8000, "misses in the page directory cache too", ALONE },
	{ 0 },
};

const struct model_mask haswell_l3_hit_masks[] = {
	{ "XSNP_MISS", 0x0100, "L3 hits that a snooped core no longer held", ALONE_AND(PRECISE) },
	{ "XSNP_HIT", 0x0200, "L3 hits that another core held clean", ALONE_AND(PRECISE) },
	{ "XSNP_HITM", 0x0400, "L3 hits that another core had modified", ALONE_AND(PRECISE) },
	{ "XSNP_NONE", 0x0800, "L3 hits that needed no snoop", ALONE_AND(PRECISE) },
	{ 0 },
};

const struct model_mask haswell_l3_miss_masks[] = {
	{ "LOCAL_DRAM", 0x0100, "loads served by this socket's memory",
	  ALONE_AND(DEFAULT | PRECISE) },
	{ "REMOTE_DRAM", 0x0400, "loads served by another socket's memory", ALONE_AND(PRECISE),
	  .variants = SERVER },
	{ "REMOTE_HITM", 0x1000, "loads of a line modified in another socket", ALONE_AND(PRECISE),
	  .variants = SERVER },
	{ "REMOTE_FWD", 0x2000, "loads forwarded by another socket's cache", ALONE_AND(PRECISE),
	  .variants = SERVER },
	{ 0 },
};

const struct model_mask haswell_transaction_masks[] = {
	{ "START", 0x0100, "transactions begun", ALONE_AND(DEFAULT) },
	{ "COMMIT", 0x0200, "transactions committed", ALONE },
	{ "ABORTED", 0x0400, "transactions aborted, for any reason", ALONE_AND(PRECISE) },
	{ "ABORTED_MISC1", 0x0800, "aborts over memory: a conflict or lack of room", ALONE },
	{ "ABORTED_MISC2", 0x1000, "aborts for rare conditions", ALONE },
	{ "ABORTED_MISC3", 0x2000, "aborts at an instruction that is not allowed", ALONE },
	{ "ABORTED_MISC4", 0x4000, "aborts at an unsuitable memory type", ALONE },
	{ "ABORTED_MISC5", 0x8000, "aborts for other reasons, such as interrupts", ALONE },
	{ 0 },
};

const struct model_mask haswell_offcore_masks[] = {
	{ "DMND_DATA_RD", 0, "demand loads", 0x1 },
	{ "DMND_RFO", 0, "demand ownership requests", 0x2 },
	{ "DMND_CODE_RD", 0, "demand instruction fetches", 0x4 },
	{ "DMND_IFETCH", 0, "demand instruction fetches", 0x4, .flags = ALIAS },
	{ "WB", 0, "write-backs of modified lines", 0x8 },
	{ "PF_DATA_RD", 0, "data prefetches into L2", 0x10 },
	{ "PF_RFO", 0, "ownership prefetches into L2", 0x20 },
	{ "PF_CODE_RD", 0, "instruction prefetches into L2", 0x40 },
	{ "PF_IFETCH", 0, "instruction prefetches into L2", 0x40, .flags = ALIAS },
	{ "PF_L3_DATA_RD", 0, "data prefetches into L3", 0x80 },
	{ "PF_L3_RFO", 0, "ownership prefetches into L3", 0x100 },
	{ "PF_L3_CODE_RD", 0, "instruction prefetches into L3", 0x200 },
	{ "PF_L3_IFETCH", 0, "instruction prefetches into L3", 0x200, .flags = ALIAS },
	{ "SPLIT_LOCK_UC_LOCK", 0, "split and uncached locks", 0x400 },
	{ "BUS_LOCKS", 0, "split and uncached locks", 0x400, .flags = ALIAS },
	{ "STRM_ST", 0, "non-temporal stores", 0x800 },
	{ "OTHER", 0, "requests of the remaining kinds", 0x8000 },
	{ "ANY_CODE_RD", 0, "instruction fetches and prefetches", 0x244 },
	{ "ANY_IFETCH", 0, "instruction prefetches only, despite the name", 0x240 },
	{ "ANY_REQUEST", 0, "requests of any kind", 0x8fff, .flags = DEFAULT },
	{ "ANY_DATA", 0, "demand loads and data prefetches", 0x91 },
	{ "ANY_RFO", 0, "ownership requests and prefetches", 0x122 },
	{ "ANY_RESPONSE", 0, "served from anywhere", 0x10000, ALONE_AND(DEFAULT | MASK_ENDS_GROUPS),
	  .group = SUPPLIER },
	{ "NO_SUPP", 0, "with no known supplier", 0x20000, .group = SUPPLIER },
	{ "L3_HITM", 0, "served by a modified line in L3", 0x40000, .group = SUPPLIER },
	{ "L3_HITE", 0, "served by an exclusive line in L3", 0x80000, .group = SUPPLIER },
	{ "L3_HITS", 0, "served by a shared line in L3", 0x100000, .group = SUPPLIER },
	{ "L3_HITF", 0, "served by a line in L3 in the forward state", 0x200000, .group = SUPPLIER,
	  .variants = SERVER },
	{ "L3_HIT", 0, "served by L3", 0x3c0000, .group = SUPPLIER, .variants = SERVER },
	{ "L3_HIT", 0, "served by L3", 0x1c0000, .group = SUPPLIER, .variants = CLIENT },
	{ "L3_MISS_LOCAL", 0, "served by this socket's memory", 0x400000, .group = SUPPLIER },
	{ "L3_MISS_REMOTE_HOP0", 0, "served remotely, at 0 hops", 0x8000000, .group = SUPPLIER,
	  .variants = SERVER },
	{ "L3_MISS_REMOTE_HOP1", 0, "served remotely, at 1 hop", 0x10000000, .group = SUPPLIER,
	  .variants = SERVER },
	{ "L3_MISS_REMOTE_HOP2P", 0, "served remotely, at 2 or more hops", 0x20000000,
	  .group = SUPPLIER, .variants = SERVER },
	{ "L3_MISS", 0, "served from beyond L3", 0x38400000, .group = SUPPLIER,
	  .variants = SERVER },
	{ "L3_MISS_REMOTE", 0, "served remotely, at any distance", 0x38000000, .group = SUPPLIER,
	  .variants = SERVER },
	{ "L3_MISS_REMOTE_DRAM", 0, "served remotely, at any distance", 0x38000000, .flags = ALIAS,
	  .group = SUPPLIER, .variants = SERVER },
	{ "L3_MISS", 0, "served from beyond L3", 0x400000, .flags = ALIAS, .group = SUPPLIER,
	  .variants = CLIENT },
	{ "SPL_HIT", 0, NULL, 0x40000000, .group = SUPPLIER },
	{ "SNP_NONE", 0, "with no snoop information", 0x80000000, .group = SNOOP },
	{ "SNP_NOT_NEEDED", 0, "that needed no snoop", 0x100000000, .group = SNOOP },
	{ "SNP_MISS", 0, "whose snoop found no copy", 0x200000000, .group = SNOOP },
	{ "SNP_NO_FWD", 0, "whose snoop found a copy but got no data", 0x400000000,
	  .group = SNOOP },
	{ "SNP_FWD", 0, "whose snoop got clean data from another socket", 0x800000000,
	  .group = SNOOP },
	{ "SNP_HITM", 0, "whose snoop found a modified copy", 0x1000000000, .group = SNOOP },
	{ "SNP_NON_DRAM", 0, "to addresses that are not DRAM, such as devices", 0x2000000000,
	  .group = SNOOP },
	{ "SNP_ANY", 0, "with any snoop result", 0x3f80000000, .flags = DEFAULT, .group = SNOOP },
	{ 0 },
};
