/* Builds and walks the call tree of a profile's stacks. */
#include "profile/calltree.h"

/* Where a stack of the profile ends, under the last root that it was added to. */
struct placed_stack {
	uint32_t root, node;
};

static uint32_t add_node(struct call_tree *tree, uint32_t parent, uint32_t frame, uint32_t sibling)
{
	vector_push(&tree->nodes, (struct call_node){ parent, frame, NO_NODE, sibling });
	return tree->nodes.len - 1;
}

uint32_t call_tree_add_root(struct call_tree *tree)
{
	return add_node(tree, NO_NODE, NO_NODE, NO_NODE);
}

uint32_t call_tree_child(struct call_tree *tree, uint32_t parent, uint32_t frame)
{
	uint32_t first = tree->nodes.at[parent].first_child;

	/* Most nodes have one child, and so the newest child is kept out of the map. */
	if (first != NO_NODE) {
		if (tree->nodes.at[first].frame == frame)
			return first;

		uint32_t older = hashmap_get(&tree->children, hashmap_key(parent, frame));
		if (older != HASHMAP_ABSENT)
			return older;
		hashmap_put(&tree->children, hashmap_key(parent, tree->nodes.at[first].frame),
			    first);
	}

	uint32_t child = add_node(tree, parent, frame, first);
	tree->nodes.at[parent].first_child = child;
	return child;
}

static uint32_t place_stack(struct call_tree *tree, uint32_t root, uint32_t stack)
{
	const struct profile *profile = tree->frames->symbolizer.profile;

	while (tree->stacks.len <= stack)
		vector_push(&tree->stacks, (struct placed_stack){ NO_NODE, NO_NODE });
	for (; stack != NO_STACK && tree->stacks.at[stack].root != root;
	     stack = profile->stacks.at[stack].parent)
		vector_push(&tree->path, stack);

	uint32_t node = stack == NO_STACK ? root : tree->stacks.at[stack].node;
	while (tree->path.len) {
		stack = tree->path.at[--tree->path.len];

		struct frame_list list = frames_at(tree->frames,
						   profile->stacks.at[stack].location);
		for (size_t i = 0; i < list.len; i++)
			node = call_tree_child(tree, node, list.at[i]);
		tree->stacks.at[stack] = (struct placed_stack){ root, node };
	}
	return node;
}

void call_tree_add(struct call_tree *tree, uint32_t root, const struct hist_entry *entry)
{
	uint32_t node = place_stack(tree, root, entry->stack);

	cost_add(&tree->nodes.at[node].self, (struct cost){ entry->samples, entry->period });
}

static void release_indexes(struct call_tree *tree)
{
	hashmap_release(&tree->children);
	vector_release(&tree->stacks);
	ids_release(&tree->path);
}

void call_tree_finish(struct call_tree *tree)
{
	for (size_t i = tree->nodes.len; i--;) {
		struct call_node *node = &tree->nodes.at[i];

		cost_add(&node->total, node->self);
		if (node->parent != NO_NODE)
			cost_add(&tree->nodes.at[node->parent].total, node->total);
	}
	release_indexes(tree);
}

void call_tree_release(struct call_tree *tree)
{
	release_indexes(tree);
	vector_release(&tree->nodes);
}

bool call_tree_step(const struct call_tree *tree, struct call_walk *walk)
{
	const struct call_node *node = &tree->nodes.at[walk->node];
	uint32_t next = walk->leaving ? node->next_sibling : node->first_child;

	if (next != NO_NODE)
		walk->node = next;
	else if (walk->leaving)
		walk->node = node->parent;
	walk->leaving = next == NO_NODE;
	return walk->node != walk->root;
}
