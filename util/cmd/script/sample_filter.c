/* Applies the filters to one sample at a time, for script. */
#include "cmd/script/sample_filter.h"

#include "profile/cputype.h"

bool sample_filter_matches_task(const struct sample_filter *samples, const struct thread *thread,
				const struct record *record)
{
	struct sample_key key = { record->event, record->pid, record->tid, record->cpu,
				  thread->comm };
	SCOPED(arena) arena = { 0 };

	if (samples->filter->cputypes.patterns.len)
		key.cputype = recording_cputype(samples->chains->recording, record->event,
						record->cpu, &arena);
	return filter_matches_key(samples->filter, &key);
}

bool sample_filter_matches_code(struct sample_filter *samples, struct location place)
{
	if (!filter_names_code(samples->filter))
		return true;
	while (samples->matches.len <= place.dso)
		vector_push(&samples->matches, (struct hashmap){ 0 });

	struct hashmap *matches = &samples->matches.at[place.dso];
	uint32_t match = hashmap_get(matches, place.file_offset);

	if (match == HASHMAP_ABSENT) {
		struct dso *dso = dsos_get(samples->chains->dsos, place.dso);

		match = filter_matches_code(samples->filter, dso, place.file_offset);
		hashmap_put(matches, place.file_offset, match);
	}
	return match;
}

bool sample_filter_matches_chain(struct sample_filter *samples, const struct thread *thread,
				 const struct callchain_cursor *chain)
{
	enum stack_cut cut = chain->cut;

	vector_for_each(const struct callchain_frame, frame, &chain->frames) {
		struct location place = thread_find_map(samples->chains->tasks, thread,
							frame->cpumode,
							frame->ip - frame->is_return);

		if (sample_filter_matches_code(samples, place))
			return true;
		/* A profile cuts a stack at a return address where there is no code. */
		if (!place.dso && frame->ip && frame->is_return &&
		    frame->cpumode == PERF_RECORD_MISC_USER)
			cut = STACK_CUT_NO_RULE;
	}
	return cut && sample_filter_matches_code(samples, (struct location){ 0, cut });
}

void sample_filter_release(struct sample_filter *samples)
{
	vector_for_each(struct hashmap, matches, &samples->matches)
		hashmap_release(matches);
	vector_release(&samples->matches);
}
