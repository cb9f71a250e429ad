/* Sums old and new stacks by flame graph box, for export --base. */
#include "cmd/export/changes.h"

struct run_stack {
	uint32_t *frames; /* in the pool, which holds the stacks in the order of their adding */
	uint32_t depth, comm, run;
	struct cost cost;
};

static void add_root(struct changes *changes, const struct flame_side *from, size_t side,
		     uint32_t root)
{
	const struct export_root *owner = &from->tree->roots.at[root];
	const struct call_tree *tree = &from->tree->tree;
	struct run_stack stack = { .comm = intern_string(&changes->comms, owner->comm),
				   .run = event_pair_run(&changes->pair, side, owner->input) };
	SCOPED(ids) path = { 0 };

	for (struct call_walk walk = { root, root }; call_tree_step(tree, &walk);) {
		const struct call_node *node = &tree->nodes.at[walk.node];

		if (walk.leaving) {
			path.len--;
			continue;
		}
		vector_push(&path, from->frame_ids.at[node->frame]);
		if (cost_is_zero(node->self))
			continue;
		stack.depth = (uint32_t)path.len;
		stack.cost = node->self;
		vector_push(&changes->stacks, stack);
		vector_for_each(const uint32_t, frame, &path)
			vector_push(&changes->pool, *frame);
		changes->most_depth = MAX(changes->most_depth, path.len);
	}
}

static size_t shared_depth(const struct run_stack *a, const struct run_stack *b)
{
	size_t depth = 0;

	while (depth < MIN(a->depth, b->depth) && a->frames[depth] == b->frames[depth])
		depth++;
	return depth;
}

static int compare_stacks(const void *left, const void *right)
{
	const struct run_stack *a = left, *b = right;
	size_t depth = shared_depth(a, b);

	return depth < MIN(a->depth, b->depth) ? COMPARE(a->frames[depth], b->frames[depth]) :
						 COMPARE(a->depth, b->depth);
}

bool changes_init(struct changes *changes, const struct flame *flame, size_t event)
{
	const struct flame_side *const sides[SIDES] = { &flame->base, &flame->now };
	size_t start = 0;

	if (!export_pair(flame->export, event, &changes->pair))
		return false;
	changes->frame_count = flame->frames.len;
	for (size_t side = 0; side < SIDES; side++) {
		const struct export_tree *tree = sides[side]->tree;

		for (uint32_t root = 0; root < tree->roots.len; root++)
			if (tree->roots.at[root].event == event_pair_event(&changes->pair, side))
				add_root(changes, sides[side], side, root);
	}
	vector_for_each(struct run_stack, stack, &changes->stacks) {
		stack->frames = changes->pool.at + start;
		start += stack->depth;
	}
	vector_sort(&changes->stacks, compare_stacks);
	return true;
}

void changes_release(struct changes *changes)
{
	interner_release(&changes->comms);
	vector_release(&changes->stacks);
	ids_release(&changes->pool);
}

void changes_invert(struct changes *changes)
{
	vector_for_each(const struct run_stack, stack, &changes->stacks) {
		for (uint32_t low = 0, high = stack->depth - 1; low < high; low++, high--) {
			uint32_t frame = stack->frames[low];

			stack->frames[low] = stack->frames[high];
			stack->frames[high] = frame;
		}
	}
	vector_sort(&changes->stacks, compare_stacks);
}

/* The boxes of the last stack are open. Each has a row in `total` and `self`, by its depth. */
struct sweep {
	struct run_stack last;
	struct cost *total, *self;
	size_t runs;
	change_visitor *visit;
	void *context;
};

static void close_boxes(struct sweep *sweep, size_t kept_depth)
{
	size_t runs = sweep->runs;

	for (size_t depth = sweep->last.depth; depth > kept_depth; depth--) {
		struct cost *total = sweep->total + depth * runs,
			    *self = sweep->self + depth * runs;
		struct cost *parent = total - runs;

		sweep->visit(sweep->context,
			     &(struct change_box){ sweep->last.frames, depth, total, self });
		for (size_t run = 0; run < runs; run++) {
			cost_add(&parent[run], total[run]);
			total[run] = self[run] = (struct cost){ 0 };
		}
	}
}

/* The stacks are sorted, so those of a box are neighbours. */
void changes_visit_boxes(const struct changes *changes, uint32_t comm, change_visitor *visit,
			 void *context)
{
	size_t runs = noise_runs(&changes->pair.noise);
	OWNED_MEMORY struct cost *total = xcalloc(changes->most_depth + 1, runs * sizeof(*total));
	OWNED_MEMORY struct cost *self = xcalloc(changes->most_depth + 1, runs * sizeof(*self));
	struct sweep sweep = { { 0 }, total, self, runs, visit, context };

	vector_for_each(const struct run_stack, stack, &changes->stacks) {
		if (comm != EVERY_COMM && stack->comm != comm)
			continue;
		close_boxes(&sweep, shared_depth(&sweep.last, stack));
		cost_add(&total[stack->depth * runs + stack->run], stack->cost);
		cost_add(&self[stack->depth * runs + stack->run], stack->cost);
		sweep.last = *stack;
	}
	close_boxes(&sweep, 0);
	visit(context, &(struct change_box){ NULL, 0, total, self });
}

void changes_visit_functions(const struct changes *changes, uint32_t comm, change_visitor *visit,
			     void *context)
{
	size_t runs = noise_runs(&changes->pair.noise), count = changes->frame_count;
	OWNED_MEMORY struct cost *total = xcalloc(count, runs * sizeof(*total));
	OWNED_MEMORY struct cost *self = xcalloc(count, runs * sizeof(*self));
	OWNED_MEMORY size_t *last_stack = xcalloc(count, sizeof(*last_stack)); /* from 1 */

	for (size_t number = 1; number <= changes->stacks.len; number++) {
		const struct run_stack *stack = &changes->stacks.at[number - 1];

		if (comm != EVERY_COMM && stack->comm != comm)
			continue;
		cost_add(&self[stack->frames[stack->depth - 1] * runs + stack->run], stack->cost);
		for (size_t i = 0; i < stack->depth; i++) {
			uint32_t frame = stack->frames[i];

			/* A function counts once in a stack, however often it recurs. */
			if (last_stack[frame] != number)
				cost_add(&total[frame * runs + stack->run], stack->cost);
			last_stack[frame] = number;
		}
	}
	for (uint32_t frame = 0; frame < count; frame++)
		if (last_stack[frame])
			visit(context, &(struct change_box){ &frame, 1, total + frame * runs,
							     self + frame * runs });
}
