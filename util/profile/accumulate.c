/* Adds one profile's keys, locations, stacks and entries to a sum of profiles. */
#include "profile/accumulate.h"

/* Keys are compared as bytes, so equal texts need one address. */
static const char *unique_text(struct accumulator *accumulator, const char *text)
{
	return text ? interner_get(&accumulator->texts, intern_string(&accumulator->texts, text)) :
		      NULL;
}

void accumulator_add_key(struct accumulator *accumulator, struct sample_key key)
{
	struct profile *sum = accumulator->index.profile;

	struct task_comms last = key.last;

	key.last = (struct task_comms){ 0 };
	key.comm = unique_text(accumulator, key.comm);
	key.cputype = unique_text(accumulator, key.cputype);

	uint32_t id = intern_bytes(&accumulator->keys, &key, sizeof(key));

	if (id == sum->keys.len) {
		key.comm = arena_strdup(&sum->arena, key.comm);
		key.cputype = arena_strdup(&sum->arena, key.cputype);
		vector_push(&sum->keys, key);
	}
	if (last.thread && last.seen_ns >= sum->keys.at[id].last.seen_ns)
		sum->keys.at[id].last =
			(struct task_comms){ arena_strdup(&sum->arena, last.thread),
					     arena_strdup(&sum->arena, last.process),
					     last.seen_ns };
	vector_push(&accumulator->key_ids, id);
}

bool accumulator_add_location(struct accumulator *accumulator, struct location location)
{
	size_t known = accumulator->index.profile->locations.len;
	uint32_t id = intern_location(&accumulator->index, location);

	vector_push(&accumulator->location_ids, id);
	return id == known;
}

void accumulator_add_entries(struct accumulator *accumulator, const struct profile *one,
			     struct hist_entry *added)
{
	struct profile_index *index = &accumulator->index;
	struct ids *stacks = &accumulator->stack_ids;

	vector_for_each(const struct stack, stack, &one->stacks) {
		uint32_t parent = stack->parent < stacks->len ? stacks->at[stack->parent] :
								NO_STACK;

		vector_push(stacks, intern_stack(index, parent,
						 accumulator->location_ids.at[stack->location]));
	}
	vector_for_each(const struct hist_entry, entry, &one->entries) {
		uint32_t id = intern_hist_entry(index, accumulator->key_ids.at[entry->key],
						stacks->at[entry->stack]);
		struct hist_entry *sum = &index->profile->entries.at[id];

		sum->samples += entry->samples;
		sum->period = add_saturating(sum->period, entry->period);
		if (added)
			*added++ = (struct hist_entry){ sum->key, sum->stack, entry->samples,
							entry->period };
	}
	accumulator->key_ids.len = accumulator->location_ids.len = stacks->len = 0;
}

void accumulator_release(struct accumulator *accumulator)
{
	profile_index_release(&accumulator->index);
	interner_release(&accumulator->keys);
	interner_release(&accumulator->texts);
	ids_release(&accumulator->key_ids);
	ids_release(&accumulator->location_ids);
	ids_release(&accumulator->stack_ids);
}
