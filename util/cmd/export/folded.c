/* One line for each stack, "COMMAND;OUTER;INNER WEIGHT", as FlameGraph and speedscope read. */
#include <inttypes.h>

#include "cmd/export/changes.h"
#include "profile/spelling.h"

static const char *field(const char *name, enum spelling spelling, struct arena *arena)
{
	SCOPED(strbuf) text = { 0 };

	name_spell(name, spelling, &text);
	return arena_strdup(arena, text.at);
}

static void write_root(const struct export_tree *tree, uint32_t root, const char *const *fields,
		       struct arena *arena, FILE *file)
{
	SCOPED(strbuf) line = { 0 };

	strbuf_add_text(&line, field(tree->roots.at[root].comm, SPELLING_FOLDED_COMM, arena));
	for (struct call_walk walk = { root, root }; call_tree_step(&tree->tree, &walk);) {
		const struct call_node *node = &tree->tree.nodes.at[walk.node];

		if (walk.leaving) {
			strbuf_truncate(&line, line.len - strlen(fields[node->frame]) - 1);
			continue;
		}
		strbuf_add_char(&line, ';');
		strbuf_add_text(&line, fields[node->frame]);
		if (cost_is_zero(node->self))
			continue;
		fwrite(line.at, 1, line.len, file);
		fprintf(file, " %" PRIu64 "\n", node->self.period);
	}
}

struct difference {
	FILE *file;
	const struct noise *noise;
	const char *comm, *const *fields;
};

/* With a base, a line ends in two weights, "OLD NEW", which FlameGraph draws as a difference. */
static void write_difference(void *context, const struct change_box *box)
{
	const struct difference *out = context;
	double old = noise_mean(out->noise, box->self, OLD).period;
	double new = noise_mean(out->noise, box->self, NEW).period;

	if (old + new == 0)
		return;
	fputs(out->comm, out->file);
	for (size_t i = 0; i < box->depth; i++)
		fprintf(out->file, ";%s", out->fields[box->frames[i]]);
	fprintf(out->file, " %.*f %.*f\n", mean_decimals(old), old, mean_decimals(new), new);
}

static void write_folded(const struct export *export, FILE *file)
{
	const struct export_tree *tree = export->tree;
	SCOPED(arena) arena = { 0 };
	SCOPED(flame) flame = { 0 };
	SCOPED(changes) changes = { 0 };

	flame_init(&flame, export);

	const char **fields = arena_alloc(&arena, flame.frames.len * sizeof(*fields));
	struct difference difference = { file, &changes.pair.noise, .fields = fields };

	for (size_t i = 0; i < flame.frames.len; i++)
		fields[i] = field(flame.frames.at[i].name, SPELLING_FOLDED_FRAME, &arena);
	if (!changes_init(&changes, &flame, tree->event)) {
		for (uint32_t root = 0; root < tree->roots.len; root++)
			if (tree->roots.at[root].event == tree->event)
				write_root(tree, root, fields, &arena, file);
		return;
	}
	for (uint32_t comm = 0; comm < changes.comms.items.len; comm++) {
		difference.comm = field(interner_get(&changes.comms, comm), SPELLING_FOLDED_COMM,
					&arena);
		changes_visit_boxes(&changes, comm, write_difference, &difference);
	}
}

const struct export_format folded_format = {
	.name = "folded",
	.extensions = { ".folded", ".collapsed", ".txt" },
	.lacks_total = true,
	.write = write_folded,
};
