#include "cmd/export/export.h"

#include "base/str.h"

const struct export_format *const export_formats[] = { &html_format, &svg_format, &folded_format,
						       &pprof_format, NULL };

static bool has_extension(const struct export_format *format, const char *path)
{
	for (size_t i = 0; i < ARRAY_SIZE(format->extensions) && format->extensions[i]; i++) {
		size_t length = strlen(format->extensions[i]);

		if (strlen(path) >= length &&
		    str_equal_nocase(path + strlen(path) - length, format->extensions[i]))
			return true;
	}
	return false;
}

const struct export_format *export_format_find(const char *name, const char *path,
					       struct error *err)
{
	SCOPED(strbuf) names = { 0 };

	for (const struct export_format *const *format = export_formats; *format; format++) {
		if (name ? str_equal_nocase(name, (*format)->name) : has_extension(*format, path))
			return *format;
		strbuf_add_item(&names, ", ", (*format)->name);
	}
	if (name)
		error_set(err, 0, "unknown format '%s'", name);
	else
		error_set(err, 0, "cannot tell a format from the name '%s'", path);
	error_hint(err, "--format takes %s", names.at);
	return NULL;
}

struct placed_entry {
	uint32_t root, index;
};

static int compare_placed(const void *left, const void *right)
{
	const struct placed_entry *a = left, *b = right;

	return a->root != b->root ? COMPARE(a->root, b->root) : COMPARE(a->index, b->index);
}

static void add_roots(struct export_tree *tree, struct ids *root_of_key)
{
	SCOPED(interner) comms = { 0 };
	SCOPED(interner) keys = { 0 };

	vector_for_each(const struct sample_key, context, &tree->profile->contexts) {
		const uintptr_t key[] = { context->event, context->pid, context->tid,
					  intern_string(&comms, context->comm),
					  (uintptr_t)context->input };
		uint32_t root = intern_bytes(&keys, key, sizeof(key));

		if (root == tree->roots.len) {
			call_tree_add_root(&tree->tree);
			vector_push(&tree->roots,
				    (struct export_root){ context->event, context->pid,
							  context->tid, context->comm,
							  context->input });
		}
		vector_push(root_of_key, root);
	}
}

void export_tree_init(struct export_tree *tree, const struct profile *profile, size_t event,
		      bool inlined)
{
	size_t count = profile->weights.len;
	OWNED_MEMORY struct placed_entry *placed = xcalloc(count, sizeof(*placed));
	SCOPED(ids) root_of_key = { 0 };

	tree->profile = tree->frames.names.profile = profile;
	tree->frames.details = FRAME_FUNCTION | (inlined ? FRAME_INLINED : 0);
	tree->tree.frames = &tree->frames;
	tree->event = event;
	add_roots(tree, &root_of_key);
	for (uint32_t i = 0; i < count && root_of_key.len; i++)
		placed[i] = (struct placed_entry){ root_of_key.at[profile->weights.at[i].context],
						   i };
	if (tree->roots.len > 1)
		qsort(placed, count, sizeof(*placed), compare_placed);
	for (size_t i = 0; i < count; i++)
		call_tree_add(&tree->tree, placed[i].root, &profile->weights.at[placed[i].index]);
	call_tree_finish(&tree->tree);

	notes_append(&tree->notes, &profile->notes);
	if (!profile->events.at[event].has_stacks &&
	    profile->events.at[event].origin == ORIGIN_SAMPLED)
		note_hint(notes_add(&tree->notes, NOTE_PARTIAL, "no stacks",
				    "the recording has no stacks, so there are no callers"),
			  "record again with pmt record -g");
	frames_note_gaps(&tree->frames, &tree->notes);
}

void export_tree_release(struct export_tree *tree)
{
	call_tree_release(&tree->tree);
	frames_release(&tree->frames);
	vector_release(&tree->roots);
	notes_release(&tree->notes);
}

bool export_pair(const struct export *export, size_t event, struct pairing *pairing)
{
	if (!export->base)
		return false;

	const struct profile *old = export->base->profile, *new = export->tree->profile;
	const struct profile_event *partner = pairing_find(old, new, &new->events.at[event]);

	*pairing = (struct pairing){ { old, new },
				     { partner, &new->events.at[event] },
				     export->is_sum };
	if (partner)
		pairing_measure(pairing);
	return partner != NULL;
}
