#include "cmd/script/sample_filter.h"

#include "profile/cputype.h"

bool sample_filter_admits_task(const struct sample_filter *samples, const struct thread *thread,
			       const struct record *record)
{
	struct context context = { record->event, record->pid, record->tid, record->cpu,
				   thread->comm };
	SCOPED(arena) arena = { 0 };

	if (samples->filter->cputypes.patterns.len)
		context.cputype = recording_cputype(samples->chains->recording, record->event,
						    record->cpu, &arena);
	return filter_admits_context(samples->filter, &context);
}

bool sample_filter_admits_code(struct sample_filter *samples, struct location place)
{
	if (!filter_names_code(samples->filter))
		return true;
	while (samples->matches.len <= place.module)
		vector_push(&samples->matches, (struct map){ 0 });

	struct map *matches = &samples->matches.at[place.module];
	uint32_t match = map_get(matches, place.file_offset);

	if (match == MAP_ABSENT) {
		struct module *module = modules_get(samples->chains->modules, place.module);

		match = filter_admits_code(samples->filter, module, place.file_offset);
		map_put(matches, place.file_offset, match);
	}
	return match;
}

bool sample_filter_admits_chain(struct sample_filter *samples, const struct thread *thread,
				const struct chain *chain)
{
	enum stack_cut cut = chain->cut;

	vector_for_each(const struct chain_frame, frame, &chain->frames) {
		struct location place = tasks_locate(samples->chains->tasks, thread, frame->cpumode,
						     frame->ip - frame->is_return);

		if (sample_filter_admits_code(samples, place))
			return true;
		/* A profile cuts a stack at a return address where there is no code. */
		if (!place.module && frame->ip && frame->is_return &&
		    frame->cpumode == PERF_RECORD_MISC_USER)
			cut = STACK_CUT_NO_RULE;
	}
	return cut && sample_filter_admits_code(samples, (struct location){ 0, cut });
}

void sample_filter_release(struct sample_filter *samples)
{
	vector_for_each(struct map, matches, &samples->matches)
		map_release(matches);
	vector_release(&samples->matches);
}
