#include "profile/accumulate.h"

/* Contexts are compared as bytes, so equal texts need one address. */
static const char *unique_text(struct adder *adder, const char *text)
{
	return text ? interner_get(&adder->texts, intern_string(&adder->texts, text)) : NULL;
}

void adder_add_context(struct adder *adder, struct context context)
{
	struct profile *sum = adder->interning.profile;

	struct task_names last = context.last;

	context.last = (struct task_names){ 0 };
	context.comm = unique_text(adder, context.comm);
	context.cputype = unique_text(adder, context.cputype);

	uint32_t id = intern_bytes(&adder->contexts, &context, sizeof(context));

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
	vector_push(&adder->context_ids, id);
}

bool adder_add_location(struct adder *adder, struct location location)
{
	size_t known = adder->interning.profile->locations.len;
	uint32_t id = intern_location(&adder->interning, location);

	vector_push(&adder->location_ids, id);
	return id == known;
}

void adder_add_weights(struct adder *adder, const struct profile *one, struct weight *added)
{
	struct interning *interning = &adder->interning;
	struct ids *stacks = &adder->stack_ids;

	vector_for_each(const struct stack, stack, &one->stacks) {
		uint32_t parent = stack->parent < stacks->len ? stacks->at[stack->parent] :
								NO_STACK;

		vector_push(stacks, intern_stack(interning, parent,
						 adder->location_ids.at[stack->location]));
	}
	vector_for_each(const struct weight, weight, &one->weights) {
		uint32_t id = intern_weight(interning, adder->context_ids.at[weight->context],
					    stacks->at[weight->stack]);
		struct weight *sum = &interning->profile->weights.at[id];

		sum->samples += weight->samples;
		sum->period = add_saturating(sum->period, weight->period);
		if (added)
			*added++ = (struct weight){ sum->context, sum->stack, weight->samples,
						    weight->period };
	}
	adder->context_ids.len = adder->location_ids.len = stacks->len = 0;
}

void adder_release(struct adder *adder)
{
	interning_release(&adder->interning);
	interner_release(&adder->contexts);
	interner_release(&adder->texts);
	ids_release(&adder->context_ids);
	ids_release(&adder->location_ids);
	ids_release(&adder->stack_ids);
}
