/* One line for each stack, "COMMAND;OUTER;INNER WEIGHT", as FlameGraph and speedscope read. */
#include <inttypes.h>

#include "export/export.h"
#include "table/text.h"

/* The format has no quoting, so a semicolon in a name becomes a colon. */
static char *field(const char *name, struct arena *arena)
{
	SCOPED(strbuf) text = { 0 };

	text_escape(*name ? name : UNKNOWN_NAME, &text);
	for (char *at = text.at; (at = strchr(at, ';'));)
		*at = ':';
	return arena_strdup(arena, text.at);
}

/* FlameGraph would read "stub 12" at the end of a stack as a second weight. */
static const char *frame_field(const char *name, struct arena *arena)
{
	char *text = field(name, arena), *space = strrchr(text, ' ');

	if (space && !space[1 + strspn(space + 1, "0123456789.")])
		*space = '_';
	return text;
}

static void write_root(const struct export_tree *tree, uint32_t root, const char *const *fields,
		       struct arena *arena, FILE *file)
{
	SCOPED(strbuf) line = { 0 };

	strbuf_add_text(&line, field(tree->roots.at[root].comm, arena));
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

static void write_folded(const struct export *export, FILE *file)
{
	const struct export_tree *tree = export->tree;
	SCOPED(arena) arena = { 0 };
	const char **fields = arena_alloc(&arena, tree->frames.all.len * sizeof(*fields));

	for (size_t i = 0; i < tree->frames.all.len; i++)
		fields[i] = frame_field(tree->frames.all.at[i].function, &arena);
	for (uint32_t root = 0; root < tree->roots.len; root++)
		if (tree->roots.at[root].event == tree->event)
			write_root(tree, root, fields, &arena, file);
}

const struct export_format folded_format = {
	.name = "folded",
	.extensions = { ".folded", ".collapsed", ".txt" },
	.lacks_total = true,
	.write = write_folded,
};
