/* Turns samples' call chains into a profile's stacks, and notes those that are cut. */
#include "profile/callchain.h"

#include "profile/callchain_reader.h"

#define RECENT_THREADS 64
#define CUT_KINDS (STACK_CUT_END - STACK_CUT_COPY)
#define NOTABLE_PERCENT 0.1

struct known_frame {
	struct callchain_frame frame;
	uint32_t stack;
	bool is_generated; /* JIT code, whose name may change without a record */
};

/* A thread's next stack mostly starts like its last one, and that part needs no look-up. */
struct recent_stack {
	uint32_t tid;
	uint64_t generation;
	enum stack_cut cut;
	VECTOR(struct known_frame) frames; /* outermost first */
};

struct cut_periods {
	uint64_t by_kind[CUT_KINDS];
};

struct callchains {
	struct profile_index *index;
	struct callchain_reader chains;
	struct callchain_cursor chain;
	uint64_t generation;
	struct recent_stack recent[RECENT_THREADS];
	VECTOR(struct cut_periods) cuts; /* for each event */
};

struct callchains *callchains_new(struct profile_index *index, struct tasks *tasks,
				  const struct recording *recording)
{
	struct callchains *callchains = xcalloc(1, sizeof(*callchains));

	callchains->index = index;
	callchains->chains = (struct callchain_reader){ recording, tasks, index->profile->dsos };
	return callchains;
}

void callchains_free(struct callchains *callchains)
{
	if (!callchains)
		return;
	callchain_reader_release(&callchains->chains);
	callchain_cursor_release(&callchains->chain);
	for (size_t i = 0; i < RECENT_THREADS; i++)
		vector_release(&callchains->recent[i].frames);
	vector_release(&callchains->cuts);
	free(callchains);
}

void callchains_forget(struct callchains *callchains)
{
	callchains->generation++;
}

static uint32_t intern_cut(struct callchains *callchains, enum stack_cut cut)
{
	if (!cut)
		return NO_STACK;
	return intern_stack(callchains->index, NO_STACK,
			    intern_location(callchains->index, (struct location){ 0, cut }));
}

static struct location locate(struct callchains *callchains, const struct thread *thread,
			      const struct callchain_frame *frame)
{
	return thread_find_map(callchains->chains.tasks, thread, frame->cpumode,
			       frame->ip - frame->is_return);
}

/*
 * Following a register that holds no frame pointer yields return addresses where there is no code.
 * The chain is cut at the first of those.
 */
static void drop_bogus_frames(struct callchains *callchains, const struct thread *thread,
			      size_t unknown)
{
	struct callchain_cursor *chain = &callchains->chain;

	for (size_t i = 1; i < unknown; i++) {
		const struct callchain_frame *frame = &chain->frames.at[i];

		if (frame->is_return && frame->cpumode == PERF_RECORD_MISC_USER &&
		    !locate(callchains, thread, frame).dso) {
			chain->frames.len = i;
			chain->cut = STACK_CUT_NO_RULE;
			return;
		}
	}
}

/* How many of the chain's outermost callers the thread's last stack has too. */
static size_t count_known(const struct recent_stack *recent, const struct callchain_cursor *chain)
{
	size_t known = 0, most = recent->cut == chain->cut ?
					 MIN(recent->frames.len, chain->frames.len - 1) :
					 0;

	while (known < most && !recent->frames.at[known].is_generated &&
	       memcmp(&recent->frames.at[known].frame, vector_last(&chain->frames) - known,
		      sizeof(struct callchain_frame)) == 0)
		known++;
	return known;
}

static void count_cut(struct callchains *callchains, const struct record *record,
		      enum stack_cut cut)
{
	while (callchains->cuts.len <= record->event)
		vector_push(&callchains->cuts, (struct cut_periods){ 0 });

	uint64_t *period = &callchains->cuts.at[record->event].by_kind[cut - STACK_CUT_COPY];

	*period = add_saturating(*period, record->sample.period);
}

uint32_t callchains_intern(struct callchains *callchains, const struct thread *thread,
			   const struct record *record)
{
	struct recent_stack *recent = &callchains->recent[record->tid % RECENT_THREADS];
	const struct callchain_cursor *chain = &callchains->chain;

	if (recent->tid != record->tid || recent->generation != callchains->generation)
		recent->frames.len = 0;
	callchain_reader_read(&callchains->chains, thread, record, &callchains->chain);
	drop_bogus_frames(callchains, thread, chain->frames.len - count_known(recent, chain));
	if (chain->cut || chain->has_gap)
		count_cut(callchains, record, chain->cut ? chain->cut : STACK_GAP);

	recent->frames.len = count_known(recent, chain);
	recent->tid = record->tid;
	recent->generation = callchains->generation;
	recent->cut = chain->cut;

	uint32_t stack = recent->frames.len ? vector_last(&recent->frames)->stack :
					      intern_cut(callchains, chain->cut);

	for (size_t i = chain->frames.len - recent->frames.len; --i > 0;) {
		const struct callchain_frame *frame = &chain->frames.at[i];
		struct location place = locate(callchains, thread, frame);

		stack = intern_stack(callchains->index, stack,
				     intern_location(callchains->index, place));
		vector_push(&recent->frames,
			    (struct known_frame){ *frame, stack,
						  dso_is_generated(dsos_get(callchains->chains.dsos,
									    place.dso)) });
	}
	return stack;
}

static void note_cut(const struct profile_event *event, enum stack_cut cut, double percent,
		     const struct recording *recording, struct notes *notes)
{
	static const struct {
		const char *cause, *remedy;
	} texts[CUT_KINDS] = {
		{ "the copy of the stack ended",
		  "copy more of it: pmt record --call-graph dwarf,64K" },
		{ "the recorder shortened its copies to keep up", "record with a lower -F" },
		{ "some code had neither unwind rules nor a frame pointer", NULL },
		{ "they are deeper than a call chain may be", NULL },
		{ "a page of the stack was not in memory",
		  "frame pointers lead past the copy: compile C with -fno-omit-frame-pointer" },
		{ "they go on in another stack, where no frame pointer leads",
		  "if Go calls C, that code (CGO_CFLAGS) and its libraries, libc too, "
		  "need -fno-omit-frame-pointer" },
		{ "the kernel gave no usable registers or callers for user mode", NULL },
	};

	if (cut == STACK_GAP) {
		notes_add(notes, note_rank_of_share(percent), "cut stacks",
			  "%.1f%% of %s has stacks that lack callers in the middle{, at [cut "
			  "stack]}",
			  percent, event->name);
		return;
	}

	bool is_pmt = recording_is_by_pmt(recording);
	const char *remedy = texts[cut - STACK_CUT_COPY].remedy;
	struct note *note =
		notes_add(notes, note_rank_of_share(percent), "cut stacks",
			  "%.1f%% of %s has stacks that are cut short{, so outer callers miss "
			  "that much: %s}",
			  percent, event->name, texts[cut - STACK_CUT_COPY].cause);

	note->percent = percent;
	if (!is_pmt && cut == STACK_CUT_SWITCH)
		remedy = "'pmt record -g' has the kernel follow frame pointers there";
	else if (!remedy && !is_pmt && cut != STACK_CUT_REGISTERS)
		remedy = "'pmt record -g' needs no frame pointers, and follows 4,000 frames";
	else if (cut == STACK_CUT_COPY && notes_find(&recording->notes, ID_LARGEST_COPY))
		remedy = NULL;
	else if (cut == STACK_CUT_NO_RULE && !notes_find(&recording->notes, ID_32_BIT_STACKS))
		remedy = "have generated code and assembly keep frame pointers, and record with "
			 "plain -g";
	if (remedy)
		note_hint(note, "%s", remedy);
}

void callchains_add_notes(const struct callchains *callchains, struct profile *profile)
{
	for (size_t i = 0; i < callchains->cuts.len; i++) {
		for (size_t kind = 0; kind < CUT_KINDS; kind++) {
			const struct profile_event *event = &profile->events.at[i];
			double percent = percent_of(callchains->cuts.at[i].by_kind[kind],
						    event->period);

			if (percent >= NOTABLE_PERCENT)
				note_cut(event, STACK_CUT_COPY + kind, percent,
					 callchains->chains.recording, &profile->notes);
		}
	}
}
