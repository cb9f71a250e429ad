#include "profile/accumulate.h"

/* Contexts are compared as bytes, so equal texts need one address. */
static const char *unique_text(struct accumulator *accumulator, const char *text)
{
	return text ? interner_get(&accumulator->texts, intern_string(&accumulator->texts, text)) :
		      NULL;
}

void accumulator_add_key(struct accumulator *accumulator, struct sample_key context)
{
	struct profile *sum = accumulator->interning.profile;

	struct task_names last = context.last;

	context.last = (struct task_names){ 0 };
	context.comm = unique_text(accumulator, context.comm);
	context.cputype = unique_text(accumulator, context.cputype);

	uint32_t id = intern_bytes(&accumulator->contexts, &context, sizeof(context));

	if (id == sum->contexts.len) {
		context.comm = arena_strdup(&sum->arena, context.comm);
		context.cputype = arena_strdup(&sum->arena, context.cputype);
		vector_push(&sum->contexts, context);
	}
	if (last.thread && last.seen_ns >= sum->contexts.at[id].last.seen_ns)
		sum->contexts.at[id].last =
			(struct task_names){ arena_strdup(&sum->arena, last.thread),
					     arena_strdup(&sum->arena, last.process),
					     last.seen_ns };
	vector_push(&accumulator->key_ids, id);
}

bool accumulator_add_location(struct accumulator *accumulator, struct location location)
{
	size_t known = accumulator->interning.profile->locations.len;
	uint32_t id = intern_location(&accumulator->interning, location);

	vector_push(&accumulator->location_ids, id);
	return id == known;
}

void accumulator_add_entries(struct accumulator *accumulator, const struct profile *one,
			     struct hist_entry *added)
{
	struct interning *interning = &accumulator->interning;
	struct ids *stacks = &accumulator->stack_ids;

	vector_for_each(const struct stack, stack, &one->stacks) {
		uint32_t parent = stack->parent < stacks->len ? stacks->at[stack->parent] :
								NO_STACK;

		vector_push(stacks, intern_stack(interning, parent,
						 accumulator->location_ids.at[stack->location]));
	}
	vector_for_each(const struct hist_entry, weight, &one->weights) {
		uint32_t id = intern_hist_entry(interning, accumulator->key_ids.at[weight->context],
						stacks->at[weight->stack]);
		struct hist_entry *sum = &interning->profile->weights.at[id];

		sum->samples += weight->samples;
		sum->period = add_saturating(sum->period, weight->period);
		if (added)
			*added++ = (struct hist_entry){ sum->context, sum->stack, weight->samples,
							weight->period };
	}
	accumulator->key_ids.len = accumulator->location_ids.len = stacks->len = 0;
}

void accumulator_release(struct accumulator *accumulator)
{
	interning_release(&accumulator->interning);
	interner_release(&accumulator->contexts);
	interner_release(&accumulator->texts);
	ids_release(&accumulator->key_ids);
	ids_release(&accumulator->location_ids);
	ids_release(&accumulator->stack_ids);
}
