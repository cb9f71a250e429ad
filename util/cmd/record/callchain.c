#include "cmd/record/callchain.h"

#include <inttypes.h>

#include "base/str.h"
#include "cmd/record/backpressure.h"
#include "pmu/host/sysctl.h"

/* Fewer cut stacks than this are counted, but are not worth a change of method. */
#define NOTABLE_PERCENT 1.0

enum cause {
	CAUSE_COPY,
	CAUSE_PAGE,
	CAUSE_TRIMMED,
	CAUSE_NO_RULE,
	CAUSE_DEPTH,
	CAUSE_SWITCH,
	CAUSE_REGISTERS,
	CAUSES
};

struct stacks {
	struct callchain_param param;
	const struct evlist *raw, *finished;
	struct tasks *tasks;
	struct unwinder *unwinder; /* NULL for frame pointers */
	unsigned kernel_depth; /* the most frames that the kernel follows */
	VECTOR(uint64_t) ips;
	struct strbuf bytes;
	uint64_t total, trimmed, cut[CAUSES];
};

struct stacks *stacks_new(struct callchain_param param, const struct evlist *raw,
			  const struct evlist *finished, struct tasks *tasks, struct dsos *dsos)
{
	struct stacks *stacks = xcalloc(1, sizeof(*stacks));

	*stacks = (struct stacks){ param, raw, finished, tasks,
				   .kernel_depth = raw->events.at[0].attr.sample_max_stack };
	if (raw->events.at[0].attr.sample_type & PERF_SAMPLE_STACK_USER) {
		stacks->unwinder = unwinder_new(tasks, dsos, ARCH_HOST);
		unwinder_read_processes(stacks->unwinder);
	}
	return stacks;
}

void stacks_free(struct stacks *stacks)
{
	if (!stacks)
		return;
	unwinder_free(stacks->unwinder);
	vector_release(&stacks->ips);
	strbuf_release(&stacks->bytes);
	free(stacks);
}

/* The kernel stops at its limit without a word, so a chain of that length is taken as cut. */
static struct call_chain mark_kernel_limit(struct stacks *stacks, struct cursor chain)
{
	unsigned frames = 0;

	stacks->ips.len = 0;
	while (chain.left) {
		vector_push(&stacks->ips, cursor_u64(&chain));
		frames += *vector_last(&stacks->ips) < (uint64_t)PERF_CONTEXT_MAX;
	}

	enum stack_cut cut = frames >= stacks->kernel_depth ? STACK_CUT_DEPTH : STACK_WHOLE;

	if (cut)
		vector_push(&stacks->ips, cut);
	return (struct call_chain){ stacks->ips.at, stacks->ips.len, cut };
}

/* A backup event's sample comes with its chain finished. */
static struct call_chain copy_backup_chain(struct stacks *stacks, struct cursor chain)
{
	stacks->ips.len = 0;
	while (chain.left)
		vector_push(&stacks->ips, cursor_u64(&chain));
	return (struct call_chain){ stacks->ips.at, stacks->ips.len,
				    stacks->ips.len ? stack_cut_of(*vector_last(&stacks->ips)) :
						      0 };
}

static void replace_chain(struct stacks *stacks, struct record *record, struct call_chain chain)
{
	record->misc &= ~SAMPLE_WAS_TRIMMED;
	strbuf_truncate(&stacks->bytes, 0);
	sample_splice_callchain(record,
				cursor_over(chain.ips, chain.count * sizeof(*chain.ips), false),
				&stacks->bytes);
	evlist_parse_record(stacks->finished, (uint8_t *)stacks->bytes.at, stacks->bytes.len,
			    record);
}

static enum cause find_cause(enum stack_cut cut)
{
	switch (cut) {
	case STACK_CUT_COPY:
		return CAUSE_COPY;
	case STACK_CUT_PAGE:
		return CAUSE_PAGE;
	case STACK_CUT_TRIMMED:
		return CAUSE_TRIMMED;
	case STACK_CUT_DEPTH:
		return CAUSE_DEPTH;
	case STACK_CUT_SWITCH:
		return CAUSE_SWITCH;
	case STACK_CUT_REGISTERS:
		return CAUSE_REGISTERS;
	default:
		return CAUSE_NO_RULE;
	}
}

void stacks_finish(struct stacks *stacks, struct record *sample)
{
	bool trimmed = sample->misc & SAMPLE_WAS_TRIMMED;
	struct call_chain chain;

	if (trimmed && !sample->sample.user_registers.left)
		chain = copy_backup_chain(stacks, sample->sample.callchain);
	else if (stacks->unwinder)
		chain = unwinder_unwind(stacks->unwinder,
					tasks_thread(stacks->tasks, sample->pid, sample->tid),
					&stacks->raw->events.at[sample->event].attr,
					&sample->sample, trimmed);
	else
		chain = mark_kernel_limit(stacks, sample->sample.callchain);
	stacks->total++;
	stacks->trimmed += trimmed;
	if (chain.cut)
		stacks->cut[find_cause(chain.cut)]++;
	if (stacks->unwinder || chain.cut)
		replace_chain(stacks, sample, chain);
}

static void describe_cause(const struct stacks *stacks, enum cause cause, struct strbuf *text)
{
	static const char *const words[CAUSES] = {
		[CAUSE_COPY] = "deeper than the copy of ",
		[CAUSE_PAGE] = "a page of the stack was not in memory",
		[CAUSE_TRIMMED] = "to keep up, pmt trimmed ",
		[CAUSE_NO_RULE] =
			"some code has neither readable unwind tables nor a frame pointer",
		[CAUSE_DEPTH] = "too many frames",
		[CAUSE_SWITCH] = "they go on in another stack, where no frame pointer leads",
		[CAUSE_REGISTERS] = "the kernel gave no usable registers for user mode",
	};

	strbuf_add_text(text, words[cause]);
	if (cause == CAUSE_COPY)
		strbuf_add_size(text, stacks->param.copy_bytes);
	else if (cause == CAUSE_TRIMMED)
		strbuf_add_grouped(text, stacks->trimmed);
}

static void add_remedy(const struct stacks *stacks, enum cause cause, struct note *note)
{
	if (cause == CAUSE_COPY && stacks->param.copy_bytes < LARGEST_STACK_COPY_BYTES)
		note_hint(note, "record with --call-graph dwarf,64K, or build with "
				"-fno-omit-frame-pointer");
	else if (cause == CAUSE_COPY || cause == CAUSE_PAGE)
		note_hint(note, "build with -fno-omit-frame-pointer, which leads past the copy");
	else if (cause == CAUSE_TRIMMED)
		note_hint(note, "record with %s",
			  stacks->raw->events.at[0].attr.freq ? "a lower -F" : "a higher -c");
	else if (cause == CAUSE_NO_RULE)
		note_hint(note, "build it with -fasynchronous-unwind-tables or "
				"-fno-omit-frame-pointer");
	else if (cause == CAUSE_SWITCH)
		note_hint(note,
			  "if Go calls C, that code (CGO_CFLAGS) and its libraries, libc too, "
			  "need -fno-omit-frame-pointer");
	else if (cause == CAUSE_DEPTH && !stacks->unwinder)
		note_hint(note, "%s is %u; plain -g follows %d frames",
			  sysctl_name(SYSCTL_MAX_STACK), stacks->kernel_depth, CALL_CHAIN_MAX);
}

static double percent_of(const struct stacks *stacks, uint64_t count)
{
	return 100.0 * (double)count / (double)stacks->total;
}

/* `count` were cut, and `cause` is the commonest reason, or the only one. */
static struct note *note_cut(const struct stacks *stacks, uint64_t count, enum cause cause,
			     struct notes *notes)
{
	double percent = percent_of(stacks, count);
	SCOPED(strbuf) text = { 0 };

	strbuf_add_grouped(&text, count);
	strbuf_printf(&text, " stack%s (%s%.1f%%) cut short%s: ", plural(count),
		      percent < 0.1 ? "<" : "", MAX(percent, 0.1),
		      stacks->cut[cause] < count ? ", mainly" : "");
	describe_cause(stacks, cause, &text);
	return notes_add(notes, NOTE_PARTIAL, "cut stacks", "%s", text.at);
}

void stacks_add_notes(const struct stacks *stacks, struct notes *notes)
{
	enum cause commonest = CAUSE_COPY;
	uint64_t rare = 0;

	for (enum cause cause = 0; cause < CAUSES; cause++) {
		uint64_t count = stacks->cut[cause];

		if (!count)
			continue;
		if (cause == CAUSE_TRIMMED || percent_of(stacks, count) >= NOTABLE_PERCENT) {
			add_remedy(stacks, cause, note_cut(stacks, count, cause, notes));
			continue;
		}
		if (!rare || count > stacks->cut[commonest])
			commonest = cause;
		rare += count;
	}
	if (rare)
		note_cut(stacks, rare, commonest, notes);
}
