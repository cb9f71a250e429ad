/*
 * The stage that turns each sample's registers and copy of the stack into a plain call chain. It
 * marks the chains that were cut short, and notes why they were.
 */
#include <inttypes.h>

#include "base/str.h"
#include "cmd/record/backpressure.h"
#include "cmd/record/stage.h"
#include "code/unwind/unwinder.h"
#include "data/recording.h"
#include "pmu/host/sysctl.h"

/* Fewer cut stacks than this are counted, but are not worth a change of method. */
#define NOTABLE_PERCENT 1.0

/* Why a chain may be cut, in the order of the notes. */
static const struct cause {
	enum stack_cut cut;
	const char *words;
} causes[] = {
	{ STACK_CUT_COPY, "deeper than the copy of " },
	{ STACK_CUT_PAGE, "a page of the stack was not in memory" },
	{ STACK_CUT_TRIMMED, "to keep up, pmt trimmed " },
	{ STACK_CUT_NO_RULE, "some code has neither readable unwind tables nor a frame pointer" },
	{ STACK_CUT_DEPTH, "too many frames" },
	{ STACK_CUT_SWITCH, "they go on in another stack, where no frame pointer leads" },
	{ STACK_CUT_REGISTERS, "the kernel gave no usable registers for user mode" },
};

struct callchain_state {
	struct callchain_param param;
	const struct evlist *raw, *recorded;
	struct tasks *tasks;
	struct dsos *dsos;
	struct unwinder *unwinder; /* NULL for frame pointers */
	unsigned kernel_depth; /* the most frames that the kernel follows */
	VECTOR(uint64_t) ips;
	struct strbuf bytes;
	uint64_t total, trimmed, cut[ARRAY_SIZE(causes)];
	uint64_t of_32_bits; /* chains of 32-bit code, which is not unwound; not in `cut` */
	uint64_t curable[ARRAY_SIZE(causes)]; /* cut chains that a compiler flag may make whole */
};

static void *callchain_create(struct stage_context *context)
{
	const struct sampler *sampler = context->sampler;
	const struct perf_event_attr *attr = &sampler->raw_evlist.events.at[0].attr;

	if (sampler->callchain.mode == CALLCHAIN_NONE)
		return NULL;

	struct callchain_state *chains = xcalloc(1, sizeof(*chains));

	*chains = (struct callchain_state){
		sampler->callchain, &sampler->raw_evlist, sampler->evlist,
		context->tasks,	    context->dsos,	  .kernel_depth = attr->sample_max_stack
	};
	if (attr->sample_type & PERF_SAMPLE_STACK_USER) {
		chains->unwinder = unwinder_new(context->tasks, context->dsos, ARCH_HOST);
		unwinder_read_processes(chains->unwinder);
	}
	return chains;
}

static void callchain_destroy(void *state)
{
	struct callchain_state *chains = state;

	unwinder_free(chains->unwinder);
	vector_release(&chains->ips);
	strbuf_release(&chains->bytes);
	free(chains);
}

/* The kernel does not mark a chain that met its limit, so any of that length counts as cut. */
static struct call_chain mark_kernel_limit(struct callchain_state *chains, struct cursor chain)
{
	unsigned frames = 0;

	chains->ips.len = 0;
	while (chain.left) {
		vector_push(&chains->ips, cursor_u64(&chain));
		frames += *vector_last(&chains->ips) < (uint64_t)PERF_CONTEXT_MAX;
	}

	enum stack_cut cut = frames >= chains->kernel_depth ? STACK_CUT_DEPTH : STACK_WHOLE;

	if (cut)
		vector_push(&chains->ips, cut);
	return (struct call_chain){ chains->ips.at, chains->ips.len, cut };
}

/* backup.c has already made the chain of a backup event's sample. */
static struct call_chain copy_backup_chain(struct callchain_state *chains, struct cursor chain)
{
	chains->ips.len = 0;
	while (chain.left)
		vector_push(&chains->ips, cursor_u64(&chain));
	return (struct call_chain){ chains->ips.at, chains->ips.len,
				    chains->ips.len ? stack_cut_of(*vector_last(&chains->ips)) :
						      0 };
}

static void replace_chain(struct callchain_state *chains, struct record *record,
			  struct call_chain chain)
{
	record->misc &= ~SAMPLE_WAS_TRIMMED;
	strbuf_truncate(&chains->bytes, 0);
	sample_splice_callchain(record,
				cursor_over(chain.ips, chain.count * sizeof(*chain.ips), false),
				&chains->bytes);
	evlist_parse_record(chains->recorded, (uint8_t *)chains->bytes.at, chains->bytes.len,
			    record);
}

/*
 * Whether a compiler flag could make a cut chain whole. None helps JIT code. Beyond the copy of the
 * stack, frame pointers lead only to the kernel's limit of frames, so none helps a chain that is
 * already that long.
 */
static bool flag_may_help(const struct callchain_state *chains, const struct record *sample,
			  struct call_chain chain)
{
	if (chain.count < 2 ||
	    (chain.cut != STACK_CUT_NO_RULE && chain.count > chains->kernel_depth))
		return false;

	struct location last =
		thread_find_map(chains->tasks,
				tasks_thread(chains->tasks, sample->pid, sample->tid),
				PERF_RECORD_MISC_USER, chain.ips[chain.count - 2]);

	return dso_is_file(dsos_get(chains->dsos, last.dso));
}

static void count_cut(struct callchain_state *chains, const struct record *sample,
		      struct call_chain chain)
{
	if (sample->sample.user_registers_abi == PERF_SAMPLE_REGS_ABI_32) {
		chains->of_32_bits++;
		return;
	}
	for (size_t i = 0; i < ARRAY_SIZE(causes); i++) {
		if (causes[i].cut != (chain.cut == STACK_GAP ? STACK_CUT_NO_RULE : chain.cut))
			continue;
		chains->cut[i]++;
		chains->curable[i] += flag_may_help(chains, sample, chain);
	}
}

static bool callchain_process(void *state, struct record *sample)
{
	struct callchain_state *chains = state;
	bool trimmed = sample->misc & SAMPLE_WAS_TRIMMED;
	struct call_chain chain;

	if (sample->type != PERF_RECORD_SAMPLE)
		return true;
	if (trimmed && !sample->sample.user_registers.left)
		chain = copy_backup_chain(chains, sample->sample.callchain);
	else if (chains->unwinder)
		chain = unwinder_unwind(chains->unwinder,
					tasks_thread(chains->tasks, sample->pid, sample->tid),
					&chains->raw->events.at[sample->event].attr,
					&sample->sample, trimmed);
	else
		chain = mark_kernel_limit(chains, sample->sample.callchain);
	chains->total++;
	chains->trimmed += trimmed;
	if (chain.cut)
		count_cut(chains, sample, chain);
	if (chains->unwinder || chain.cut)
		replace_chain(chains, sample, chain);
	return true;
}

static void add_remedy(const struct callchain_state *chains, size_t cause, struct note *note)
{
	enum stack_cut cut = causes[cause].cut;
	bool flag_helps = chains->curable[cause] > chains->cut[cause] / 2;

	if (cut == STACK_CUT_COPY && chains->param.copy_bytes < LARGEST_STACK_COPY_BYTES)
		note_hint(note, "record with --call-graph dwarf,64K%s",
			  flag_helps ? ", or build with -fno-omit-frame-pointer" : "");
	else if ((cut == STACK_CUT_COPY || cut == STACK_CUT_PAGE) && flag_helps)
		note_hint(note, "build with -fno-omit-frame-pointer, which leads past the copy");
	else if (cut == STACK_CUT_TRIMMED)
		note_hint(note, "record with %s",
			  chains->raw->events.at[0].attr.freq ? "a lower -F" : "a higher -c");
	else if (cut == STACK_CUT_NO_RULE && !flag_helps)
		note_hint(note,
			  "have the runtime keep frame pointers (Java: -XX:+PreserveFramePointer)");
	else if (cut == STACK_CUT_NO_RULE)
		note_hint(note, "build it with -fasynchronous-unwind-tables or "
				"-fno-omit-frame-pointer");
	else if (cut == STACK_CUT_SWITCH)
		note_hint(note,
			  "if Go calls C, that code (CGO_CFLAGS) and its libraries, libc too, "
			  "need -fno-omit-frame-pointer");
	else if (cut == STACK_CUT_DEPTH && !chains->unwinder)
		note_hint(note, "%s is %u; plain -g follows %d frames",
			  sysctl_name(SYSCTL_MAX_STACK), chains->kernel_depth, CALL_CHAIN_MAX);
}

static double percent_of(const struct callchain_state *chains, uint64_t count)
{
	return 100.0 * (double)count / (double)chains->total;
}

/* `count` were cut, and `causes[cause]` is the commonest reason, or the only one. */
static struct note *note_cut(const struct callchain_state *chains, uint64_t count, size_t cause,
			     struct notes *notes)
{
	double percent = percent_of(chains, count);
	SCOPED(strbuf) text = { 0 };
	SCOPED(strbuf) why = { 0 };

	strbuf_add_grouped(&text, count);
	strbuf_printf(&text, " stack%s (%s%.1f%%) cut short", plural(count),
		      percent < 0.1 ? "<" : "", MAX(percent, 0.1));
	strbuf_add_text(&why, causes[cause].words);
	if (causes[cause].cut == STACK_CUT_COPY)
		strbuf_add_size(&why, chains->param.copy_bytes);
	else if (causes[cause].cut == STACK_CUT_TRIMMED)
		strbuf_add_grouped(&why, chains->trimmed);
	return notes_add(notes, note_rank_of_share(percent), "cut stacks", "%s{%s: %s}", text.at,
			 chains->cut[cause] < count ? ", mainly" : "", why.at);
}

/* The causes of cut stacks that the records do not show. */
static void note_limits(const struct callchain_state *chains, struct notes *notes)
{
	if (chains->of_32_bits) {
		double percent = percent_of(chains, chains->of_32_bits);

		note_hint(
			notes_add(
				notes, note_rank_of_share(percent), ID_32_BIT_STACKS,
				"%.1f%% of stacks are of 32-bit code, whose callers need --call-graph fp",
				percent),
			"build with -fno-omit-frame-pointer, and record with --call-graph fp");
	}
	for (size_t i = 0; i < ARRAY_SIZE(causes); i++)
		if (causes[i].cut == STACK_CUT_COPY && chains->cut[i] &&
		    chains->param.copy_bytes == LARGEST_STACK_COPY_BYTES)
			notes_add(notes, NOTE_DETAIL, ID_LARGEST_COPY,
				  "the kernel allows no larger copy of the stack");
}

/* A reader of the file counts the cut stacks itself. */
static void callchain_add_notes(const void *state, enum note_scope scope, struct notes *notes)
{
	const struct callchain_state *chains = state;
	size_t commonest = 0;
	uint64_t rare = 0;

	note_limits(chains, notes);
	if (scope == NOTES_FOR_FILE)
		return;
	for (size_t cause = 0; cause < ARRAY_SIZE(causes); cause++) {
		uint64_t count = chains->cut[cause];

		if (!count)
			continue;
		if (causes[cause].cut == STACK_CUT_TRIMMED ||
		    percent_of(chains, count) >= NOTABLE_PERCENT) {
			add_remedy(chains, cause, note_cut(chains, count, cause, notes));
			continue;
		}
		if (!rare || count > chains->cut[commonest])
			commonest = cause;
		rare += count;
	}
	if (rare)
		note_cut(chains, rare, commonest, notes);
}

const struct stage_ops callchain_stage = {
	.create = callchain_create,
	.destroy = callchain_destroy,
	.process = callchain_process,
	.add_notes = callchain_add_notes,
};
