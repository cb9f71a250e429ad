#include "sample/stacks.h"

#include <inttypes.h>

#include "base/str.h"
#include "host/setting.h"
#include "sample/intake.h"

#define WORD sizeof(uint64_t)
/* By itself the kernel wakes the reader only when half the ring is gone. */
#define SAMPLES_PER_WAKEUP 8

struct stacks {
	struct stack_method method;
	const struct codec *raw, *finished;
	struct tasks *tasks;
	struct unwinder *unwinder; /* NULL for frame pointers */
	int64_t kernel_depth; /* the most frames that the kernel follows */
	VECTOR(uint64_t) ips;
	struct strbuf bytes;
	uint64_t total, trimmed, cut[STACK_CUT_END - STACK_CUT_COPY];
};

static bool parse_copy_size(const char *text, uint32_t *copy_bytes, struct error *err)
{
	uint64_t size;

	if (!parse_size(text, &size) || !size || size > LARGEST_STACK_COPY_BYTES + WORD) {
		error_set(err, 0, "'%s' is not a size for the copy of a stack", text);
		return error_hint(err, "the most is 64K, as in --call-graph dwarf,64K");
	}
	*copy_bytes = MIN(roundup(size, WORD), LARGEST_STACK_COPY_BYTES);
	return true;
}

bool stack_method_parse(const char *text, struct stack_method *method, struct error *err)
{
	const char *size = str_after(text, "dwarf,");

	if (size || str_equal(text, "dwarf")) {
		*method = (struct stack_method){ STACKS_UNWOUND, DEFAULT_STACK_COPY_BYTES };
		return !size || parse_copy_size(size, &method->copy_bytes, err);
	}
	if (str_equal(text, "fp")) {
		*method = (struct stack_method){ STACKS_FRAME_POINTERS };
		return true;
	}
	if (str_equal(text, "lbr")) {
		error_set(err, 0, "--call-graph lbr is not supported");
		return error_hint(err, "-g gives whole stacks on any CPU, without frame pointers");
	}
	error_set(err, 0, "'%s' is not a way to take stacks", text);
	return error_hint(err, "--call-graph takes fp, dwarf or dwarf,SIZE");
}

/* POWER's ABI makes all code keep the back chain. */
void stack_method_explain(struct stack_method method, struct notes *notes)
{
	if (method.kind == STACKS_FRAME_POINTERS && ARCH_HOST != ARCH_POWERPC)
		note_hint(notes_add(notes,
				    "stacks follow frame pointers, so callers are missing or "
				    "wrong wherever code was built without them"),
			  "record with plain -g, which needs none");
}

void stack_method_apply(struct stack_method method, struct perf_event_attr *attr)
{
	const struct register_map *registers = arch_registers(ARCH_HOST);

	if (method.kind != STACKS_NONE)
		attr->sample_type |= PERF_SAMPLE_CALLCHAIN;
	if (method.kind != STACKS_UNWOUND || !registers)
		return;
	attr->sample_type |= PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
	attr->sample_regs_user = registers->sample_mask;
	attr->sample_stack_user = method.copy_bytes;
	attr->wakeup_events = SAMPLES_PER_WAKEUP;
}

struct perf_event_attr stacks_finished_attr(struct perf_event_attr attr)
{
	attr.sample_type &= ~(uint64_t)(PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER);
	attr.sample_regs_user = 0;
	attr.sample_stack_user = 0;
	return attr;
}

struct stacks *stacks_new(struct stack_method method, const struct codec *raw,
			  const struct codec *finished, struct tasks *tasks,
			  struct modules *modules)
{
	struct stacks *stacks = xcalloc(1, sizeof(*stacks));

	*stacks = (struct stacks){ method, raw, finished, tasks,
				   .kernel_depth = PERF_MAX_STACK_DEPTH };
	if (raw->events.at[0].attr.sample_type & PERF_SAMPLE_STACK_USER)
		stacks->unwinder = unwinder_new(tasks, modules, ARCH_HOST);
	else
		setting_read(SETTING_MAX_STACK, &stacks->kernel_depth);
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
	int64_t frames = 0;

	stacks->ips.len = 0;
	while (chain.left) {
		vector_push(&stacks->ips, cursor_u64(&chain));
		frames += *vector_last(&stacks->ips) < (uint64_t)PERF_CONTEXT_MAX;
	}

	enum stack_cut cut = frames >= stacks->kernel_depth ? STACK_CUT_DEPTH : STACK_WHOLE;

	if (cut) {
		stacks->ips.len = MIN(stacks->ips.len, CALL_CHAIN_MAX - 1);
		vector_push(&stacks->ips, cut);
	}
	return (struct call_chain){ stacks->ips.at, stacks->ips.len, cut };
}

static void replace_chain(struct stacks *stacks, struct record *record, struct call_chain chain)
{
	record->misc &= ~SAMPLE_WAS_TRIMMED;
	record->sample.callchain = cursor_over(chain.ips, chain.count * WORD, false);
	record->sample.user_registers = record->sample.user_stack = (struct cursor){ 0 };
	strbuf_truncate(&stacks->bytes, 0);
	codec_encode(stacks->finished, record, &stacks->bytes);
	record->bytes = (const uint8_t *)stacks->bytes.at;
	record->size = stacks->bytes.len;
}

void stacks_finish(struct stacks *stacks, struct record *sample)
{
	bool trimmed = sample->misc & SAMPLE_WAS_TRIMMED;
	struct call_chain chain;

	if (stacks->unwinder)
		chain = unwinder_unwind(stacks->unwinder,
					tasks_thread(stacks->tasks, sample->pid, sample->tid),
					&stacks->raw->events.at[sample->event].attr,
					&sample->sample, trimmed);
	else
		chain = mark_kernel_limit(stacks, sample->sample.callchain);
	stacks->total++;
	stacks->trimmed += trimmed;
	if (chain.cut)
		stacks->cut[chain.cut - STACK_CUT_COPY]++;
	if (stacks->unwinder || chain.cut)
		replace_chain(stacks, sample, chain);
}

/* Returns NULL if no stack was cut for this cause. */
static struct note *note_cut(const struct stacks *stacks, enum stack_cut cut, const char *cause,
			     struct notes *notes)
{
	uint64_t count = stacks->cut[cut - STACK_CUT_COPY];
	double percent = 100.0 * (double)count / (double)MAX(stacks->total, 1);
	SCOPED(strbuf) number = { 0 };

	if (!count)
		return NULL;
	strbuf_add_grouped(&number, count);
	return notes_add(notes, "%s stack%s (%s%.1f%%) %s cut short: %s", number.at, plural(count),
			 percent < 0.1 ? "<" : "", MAX(percent, 0.1), count == 1 ? "is" : "are",
			 cause);
}

static void explain_copy(const struct stacks *stacks, struct notes *notes)
{
	SCOPED(strbuf) cause = { 0 };

	strbuf_add_text(&cause, "the copy ended, at ");
	strbuf_add_size(&cause, stacks->method.copy_bytes);
	strbuf_add_text(&cause, " or at a page that was not in memory");

	struct note *note = note_cut(stacks, STACK_CUT_COPY, cause.at, notes);

	if (note)
		note_hint(note, "%sbuild with -fno-omit-frame-pointer, which leads past the copy",
			  stacks->method.copy_bytes < LARGEST_STACK_COPY_BYTES ?
				  "record with --call-graph dwarf,64K, or " :
				  "");
}

static void explain_trimming(const struct stacks *stacks, struct notes *notes)
{
	SCOPED(strbuf) cause = { 0 };

	strbuf_add_text(&cause, "pmt trimmed ");
	strbuf_add_grouped(&cause, stacks->trimmed);
	strbuf_add_text(&cause, " to keep up");

	struct note *note = note_cut(stacks, STACK_CUT_TRIMMED, cause.at, notes);

	if (note)
		note_hint(note, "record with %s",
			  stacks->raw->events.at[0].attr.freq ? "a lower -F" : "a higher -c");
}

void stacks_explain(const struct stacks *stacks, struct notes *notes)
{
	explain_copy(stacks, notes);
	explain_trimming(stacks, notes);

	struct note *note = note_cut(stacks, STACK_CUT_NO_RULE,
				     "some code has neither unwind tables nor a frame pointer",
				     notes);

	if (note)
		note_hint(note, "build it with -fasynchronous-unwind-tables or "
				"-fno-omit-frame-pointer");
	note = note_cut(stacks, STACK_CUT_DEPTH, "they have too many frames", notes);
	if (note && !stacks->unwinder)
		note_hint(note, "%s is %" PRId64 "; plain -g follows %d frames",
			  setting_name(SETTING_MAX_STACK), stacks->kernel_depth, CALL_CHAIN_MAX);
}
