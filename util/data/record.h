/*
 * One parsed PERF_RECORD_*, and the interface of the sources that records are pulled from: rings,
 * files, ordered_events. A record borrows its bytes and strings from its source, until the next is
 * pulled. Its fields are in the host's byte order, whatever the order of the bytes.
 */
#pragma once

#include <linux/perf_event.h>

#include "base/cursor.h"
#include "base/error.h"
#include "data/dso_id.h"

/* The pid, tid or CPU of a record that has none, and the pid of the kernel's mappings. */
#define NO_ID UINT32_MAX

/*
 * A call chain that does not reach the start of its thread ends in one of these. They lie in the
 * page at 0, so other readers show one unknown frame. Recordings hold them: never renumber.
 */
enum stack_cut {
	STACK_WHOLE = 0,
	STACK_CUT_COPY = 0xc01, /* the copy of the stack ended */
	STACK_CUT_TRIMMED, /* the recorder shortened the copy to keep up */
	STACK_CUT_NO_RULE, /* some code has neither unwind rules nor a frame pointer */
	STACK_CUT_DEPTH, /* it has more frames than a chain may */
	STACK_CUT_PAGE, /* the copy ended early, at a page that was not in memory */
	STACK_CUT_SWITCH, /* it goes on in another stack, where no frame pointer leads */
	STACK_CUT_REGISTERS, /* the kernel gave no usable registers or callers for user mode */
	STACK_GAP, /* not the end: callers are missing here, and those that follow are right */
	STACK_CUT_END,
};

static inline enum stack_cut stack_cut_of(uint64_t ip)
{
	return ip >= STACK_CUT_COPY && ip < STACK_CUT_END ? (enum stack_cut)ip : STACK_WHOLE;
}

/* The event of record --off-cpu: a cpu-clock of this name, which also has samples of waits. */
#define WALL_TIME_NAME "wall-time"

/* The ip of an off-CPU sample, which tells why the thread waited. Never renumber. */
enum wait_mark {
	WAIT_BLOCKED = 0xd01,
	WAIT_PREEMPTED, /* it could have run, but had no CPU */
};

/* The name of an enum wait_mark, or NULL for any other address. */
static inline const char *wait_mark_name(uint64_t ip)
{
	return ip == WAIT_BLOCKED ? "[off-cpu]" : ip == WAIT_PREEMPTED ? "[preempted]" : NULL;
}

/*
 * The address of a sample that was never taken: its period is a part of the event's count that no
 * real sample covers. It is stored as a READ record, which other readers pass over.
 */
#define UNSAMPLED_IP 0xe01
#define UNSAMPLED_NAME "[unsampled]"
/* An unsampled part smaller than this share of its event is not recorded. */
#define UNSAMPLED_NOTABLE_PERCENT 1.0

/* Replaces a kernel address in a sample of an event that excludes the kernel. Never stored. */
#define SKID_IP 0xe02
#define SKID_NAME "[skid into kernel]"

/* The name of an address that stands for something other than code, and otherwise NULL. */
static inline const char *mark_name(uint64_t ip)
{
	if (ip == SKID_IP)
		return SKID_NAME;
	return ip == UNSAMPLED_IP ? UNSAMPLED_NAME : wait_mark_name(ip);
}

/* PERF_SAMPLE_BRANCH_STACK. */
struct branch_stack {
	struct cursor entries; /* struct perf_branch_entry, newest first */
	struct cursor counters; /* with PERF_SAMPLE_BRANCH_COUNTERS, a u64 for each entry */
	uint64_t hw_index;
};

/* Every field of PERF_RECORD_SAMPLE. One that attr.sample_type leaves out is 0 or empty. */
struct sample {
	uint64_t ip;
	uint64_t period; /* never absent: it is the attr's if the sample has none */
	uint64_t addr; /* of the data */
	uint64_t id, stream_id;
	struct cursor counters; /* PERF_SAMPLE_READ, laid out as attr.read_format says */
	struct cursor callchain; /* u64 addresses, innermost first, among PERF_CONTEXT_* markers */
	struct cursor raw;
	struct branch_stack branch_stack;
	struct cursor user_registers; /* a u64 for each bit of attr.sample_regs_user */
	struct cursor intr_registers; /* the same, for attr.sample_regs_intr */
	uint64_t user_registers_abi, intr_registers_abi;
	struct cursor user_stack; /* only the bytes that the kernel filled */
	uint64_t weight; /* with PERF_SAMPLE_WEIGHT_STRUCT, all of union perf_sample_weight */
	uint64_t data_src; /* union perf_mem_data_src */
	uint64_t transaction, phys_addr, cgroup, data_page_size, code_page_size;
	struct cursor aux;
};

/* PERF_RECORD_MMAP and PERF_RECORD_MMAP2. */
struct mapping {
	uint64_t start, size, file_offset;
	const char *path;
	struct dso_id identity;
	bool executable;
};

struct record {
	uint32_t type; /* PERF_RECORD_* */
	uint16_t misc;
	uint32_t event; /* an index into the evlist's events */
	uint32_t pid, tid, cpu; /* its task; for a fork, the new one */
	uint64_t time_ns; /* 0 if it has none */
	const uint8_t *bytes; /* the whole record, from its header on, perhaps unaligned */
	uint32_t size;
	union {
		struct sample sample;
		struct mapping mapping;
		const char *comm; /* `misc` says whether an exec set it */
		struct {
			uint32_t pid, tid;
		} parent; /* FORK and EXIT */
		uint64_t lost; /* LOST and LOST_SAMPLES */
		uint64_t count; /* READ, of an event that is not read as a group */
	};
};

static inline bool record_is_unsampled(const struct record *record)
{
	return record->type == PERF_RECORD_SAMPLE && record->sample.ip == UNSAMPLED_IP;
}

static inline bool record_is_switch(const struct record *record)
{
	return record->type == PERF_RECORD_SWITCH || record->type == PERF_RECORD_SWITCH_CPU_WIDE;
}

static inline bool record_is_exec(const struct record *record)
{
	return record->type == PERF_RECORD_COMM && record->misc & PERF_RECORD_MISC_COMM_EXEC;
}

enum record_source_result {
	SOURCE_RECORD,
	SOURCE_EMPTY, /* a live source has nothing more for now */
	SOURCE_END,
	SOURCE_FAILED,
};

/* A source embeds this, and is read by one thread. */
struct record_source {
	enum record_source_result (*next)(struct record_source *source, struct record *record,
					  struct error *err);
};

static inline enum record_source_result record_source_next(struct record_source *source,
							   struct record *record, struct error *err)
{
	return source->next(source, record, err);
}

/* PERF_RECORD_MISC_KERNEL, PERF_RECORD_MISC_USER and so on. */
static inline unsigned record_cpumode(const struct record *record)
{
	return record->misc & PERF_RECORD_MISC_CPUMODE_MASK;
}
