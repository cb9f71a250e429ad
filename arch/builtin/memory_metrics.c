/*
 * Memory traffic under one name on every CPU. Each formula takes the first events that the host
 * has. The kernel's aliases and AMD's codes need no imported table.
 */
#include "arch/metric.h"

/* clang-format off */

#define IF(formula, event) formula " if has('" event "') else "
#define OR_UNKNOWN(what) "unknown('no table or PMU here has events for " what "')"

/* The kernel scales these aliases to MiB. */
#define MEBIBYTES(read, write) IF("1048576 * ('" read "' + '" write "')", read)
#define CHANNEL(event) "'amd_df/event=" event ",umask=0x38/'"
#define CHANNELS(high) \
	CHANNEL(high "07") " + " CHANNEL(high "47") " + " CHANNEL(high "87") " + " CHANNEL(high "c7")

/* Occupancy over inserts is in clock ticks of one box. */
#define TICKS_TO_NS(occupancy, inserts, clock) \
	"1e9 * " occupancy " / " inserts " * #elapsed * #sockets * boxes(" clock ") / " clock
#define UNCORE_NS(occupancy, inserts, clock) IF(TICKS_TO_NS(occupancy, inserts, clock), occupancy)
#define L3_SAMPLED(event) \
	"'amd_l3/event=" event ",umask=0x3f,enallcores=1,enallslices=1,sliceid=3,threadmask=3/'"
#define READ_LATENCY(nodes) "CPU_READ_COMMAND_LATENCY_TO_TARGET_NODE_" nodes ":ALL"
#define READ_REQUESTS(nodes) "CPU_READ_COMMAND_REQUESTS_TO_TARGET_NODE_" nodes ":ALL"

#define REMOTE_SHARE(remote, local) IF(remote " / (" remote " + " local ")", remote)
#define NODE_REQUESTS(to) "CPU_IO_REQUESTS_TO_MEMORY_IO:CPU_TO_MEM:FROM_LOCAL_NODE:" to

static const struct metric_term terms[] = {
	{ "MEMORY_BYTES",
	  IF("64 * (UNC_M_CAS_COUNT.RD + UNC_M_CAS_COUNT.WR)", "UNC_M_CAS_COUNT.RD")
	  IF("64 * (UNC_M_CAS_COUNT_SCH0.RD + UNC_M_CAS_COUNT_SCH1.RD + UNC_M_CAS_COUNT_SCH0.WR"
	     " + UNC_M_CAS_COUNT_SCH1.WR)", "UNC_M_CAS_COUNT_SCH0.RD")
	  IF("32 * UNC_M_TOTAL_DATA", "UNC_M_TOTAL_DATA")
	  IF("64 * (UNC_M_CAS_COUNT_RD + UNC_M_CAS_COUNT_WR)", "UNC_M_CAS_COUNT_RD")
	  "KERNEL_MEMORY_BYTES" },
	{ "KERNEL_MEMORY_BYTES",
	  MEBIBYTES("uncore_imc/cas_count_read/", "uncore_imc/cas_count_write/")
	  MEBIBYTES("uncore_imc/data_reads/", "uncore_imc/data_writes/")
	  MEBIBYTES("uncore_imc_free_running/data_read/", "uncore_imc_free_running/data_write/")
	  "AMD_MEMORY_BYTES" },
	/* Zen 4 brought the memory controllers' PMU, and a new meaning of the data fabric's codes. */
	{ "AMD_MEMORY_BYTES",
	  IF("64 * 'amd_umc/event=0x0a/'", "amd_umc/event=0x0a/")
	  "64 * (" CHANNELS("0x") " + " CHANNELS("0x1") ")"
	  " if has('amd_df/event=0x07/') and has(ls_any_fills_from_sys.mem_io_local) else "
	  IF("NORTHBRIDGE_BYTES", "DRAM_ACCESSES_PAGE:ALL")
	  OR_UNKNOWN("the traffic of the memory controllers") },
	{ "NORTHBRIDGE_BYTES",
	  "64 * DRAM_ACCESSES_PAGE:ALL if #system_wide else "
	  "unknown('it needs -a, because each running thread would count its whole node')" },

	{ "MEMORY_NS",
	  UNCORE_NS("UNC_CHA_TOR_OCCUPANCY.IA_MISS_DRD", "UNC_CHA_TOR_INSERTS.IA_MISS_DRD",
		    "UNC_CHA_CLOCKTICKS")
	  UNCORE_NS("UNC_CHA_TOR_OCCUPANCY.IA_MISS_DRD_OPT", "UNC_CHA_TOR_INSERTS.IA_MISS_DRD_OPT",
		    "UNC_CHA_CLOCKTICKS")
	  UNCORE_NS("UNC_C_TOR_OCCUPANCY.MISS_OPCODE:opc=0x182",
		    "UNC_C_TOR_INSERTS.MISS_OPCODE:opc=0x182", "UNC_C_CLOCKTICKS")
	  UNCORE_NS("UNC_ARB_TRK_OCCUPANCY.DATA_READ", "UNC_ARB_TRK_REQUESTS.DATA_READ",
		    "UNC_CLOCK.SOCKET")
	  IF(TICKS_TO_NS("ARB_OCCUPANCY", "UNC_ARB_TRK_REQUESTS.RD", "UNC_CLOCK.SOCKET"),
	     "UNC_ARB_TRK_OCCUPANCY.RD")
	  "AMD_MEMORY_NS" },
	/* From Tiger Lake on, a read waits for its data in a second queue. */
	{ "ARB_OCCUPANCY",
	  "UNC_ARB_TRK_OCCUPANCY.RD + ("
	  IF("UNC_ARB_DAT_OCCUPANCY.RD", "UNC_ARB_DAT_OCCUPANCY.RD") "0)" },
	/* The sampled latency is in units of 10 ns, and Zen 3's in units of 16 cycles. */
	{ "AMD_MEMORY_NS",
	  "10 * " L3_SAMPLED("0xac") " / " L3_SAMPLED("0xad")
	  " if has('amd_l3/event=0xac/') and has(ls_any_fills_from_sys.dram_io_near) else "
	  "16 * 'amd_l3/event=0x90/' / 'amd_l3/event=0x9a,umask=0xff/' * CYCLE_NS"
	  " if has('amd_l3/event=0x90/') and has(ls_any_fills_from_sys.mem_io_local) else "
	  IF("(" READ_LATENCY("0_3") " + " READ_LATENCY("4_7") ") / (" READ_REQUESTS("0_3") " + "
	     READ_REQUESTS("4_7") ") * CYCLE_NS", READ_LATENCY("0_3"))
	  OR_UNKNOWN("the latency of memory") },
	{ "CYCLE_NS", "1e9 / #tsc_hz",
	  .caveat = "the latency is counted in cycles, which are taken to run at the nominal rate" },

	{ "REMOTE_SHARE",
	  REMOTE_SHARE("MEM_LOAD_L3_MISS_RETIRED.REMOTE_DRAM", "MEM_LOAD_L3_MISS_RETIRED.LOCAL_DRAM")
	  REMOTE_SHARE("MEM_LOAD_UOPS_L3_MISS_RETIRED.REMOTE_DRAM",
		       "MEM_LOAD_UOPS_L3_MISS_RETIRED.LOCAL_DRAM")
	  REMOTE_SHARE("MEM_LOAD_UOPS_LLC_MISS_RETIRED.REMOTE_DRAM",
		       "MEM_LOAD_UOPS_LLC_MISS_RETIRED.LOCAL_DRAM")
	  REMOTE_SHARE("UNC_CHA_TOR_INSERTS.IA_MISS_DRD_OPT_REMOTE",
		       "UNC_CHA_TOR_INSERTS.IA_MISS_DRD_OPT_LOCAL")
	  REMOTE_SHARE("ls_any_fills_from_sys.dram_io_far", "ls_any_fills_from_sys.dram_io_near")
	  REMOTE_SHARE("ls_any_fills_from_sys.mem_io_remote", "ls_any_fills_from_sys.mem_io_local")
	  REMOTE_SHARE(NODE_REQUESTS("TO_REMOTE_NODE"), NODE_REQUESTS("TO_LOCAL_NODE"))
	  IF("(PM_DATA_FROM_RMEM + PM_DATA_FROM_DMEM)"
	     " / (PM_DATA_FROM_RMEM + PM_DATA_FROM_DMEM + PM_DATA_FROM_LMEM)", "PM_DATA_FROM_RMEM")
	  OR_UNKNOWN("the node that serves a read") },
	{ 0 },
};

static const struct metric metrics[] = {
	{ "memory_bandwidth", "MEMORY_BYTES / 1e9 / #elapsed", "GB/s",
	  "bytes read from and written to main memory", .groups = "memory" },
	{ "memory_latency", "MEMORY_NS", "ns",
	  "mean time of a read that misses the last-level cache", .groups = "memory" },
	{ "remote_memory_ratio", "REMOTE_SHARE", "%",
	  "reads from main memory that another NUMA node served", .groups = "memory" },
	{ 0 },
};

const struct metric_set memory_set = { "main memory", .metrics = metrics, .terms = terms };
