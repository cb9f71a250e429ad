/* The list of export formats, and the call tree that they all write. */
#include "cmd/export/export.h"

#include "base/str.h"

/* The formats. NAME.c defines NAME_format. */
#define FOR_EACH_FORMAT(X) X(html) X(svg) X(folded) X(pprof)

#define DECLARE(name) extern const struct export_format name##_format;
#define ADDRESS(name) &name##_format,

FOR_EACH_FORMAT(DECLARE)
const struct export_format *const export_formats[] = { FOR_EACH_FORMAT(ADDRESS) NULL };

void export_format_add_names(struct strings *names)
{
	for (const struct export_format *const *format = export_formats; *format; format++)
		vector_push(names, (*format)->name);
}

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
	SCOPED(strbuf) symbolizer = { 0 };

	for (const struct export_format *const *format = export_formats; *format; format++) {
		if (name ? str_equal_nocase(name, (*format)->name) : has_extension(*format, path))
			return *format;
		strbuf_add_item(&symbolizer, ", ", (*format)->name);
	}
	if (name)
		error_set(err, 0, "unknown format '%s'", name);
	else
		error_set(err, 0, "cannot tell a format from the name '%s'", path);
	error_hint(err, "--format takes %s", symbolizer.at);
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
	SCOPED(interner) roots = { 0 };

	vector_for_each(const struct sample_key, key, &tree->profile->keys) {
		const uintptr_t identity[] = { key->event, key->pid, key->tid,
					       intern_string(&comms, key->comm),
					       (uintptr_t)key->input };
		uint32_t root = intern_bytes(&roots, identity, sizeof(identity));

		if (root == tree->roots.len) {
			call_tree_add_root(&tree->tree);
			vector_push(&tree->roots,
				    (struct export_root){ key->event, key->pid, key->tid, key->comm,
							  key->input });
		}
		vector_push(root_of_key, root);
	}
}

void export_tree_init(struct export_tree *tree, const struct profile *profile, size_t event,
		      bool inlined)
{
	size_t count = profile->entries.len;
	OWNED_MEMORY struct placed_entry *placed = xcalloc(count, sizeof(*placed));
	SCOPED(ids) root_of_key = { 0 };

	tree->profile = tree->frames.symbolizer.profile = profile;
	tree->frames.details = FRAME_FUNCTION | (inlined ? FRAME_INLINED : 0);
	tree->tree.frames = &tree->frames;
	tree->event = event;
	add_roots(tree, &root_of_key);
	for (uint32_t i = 0; i < count && root_of_key.len; i++)
		placed[i] = (struct placed_entry){ root_of_key.at[profile->entries.at[i].key], i };
	if (tree->roots.len > 1)
		qsort(placed, count, sizeof(*placed), compare_placed);
	for (size_t i = 0; i < count; i++)
		call_tree_add(&tree->tree, placed[i].root, &profile->entries.at[placed[i].index]);
	call_tree_finish(&tree->tree);

	notes_append(&tree->notes, &profile->notes);
	if (!profile->events.at[event].has_stacks &&
	    profile->events.at[event].origin == ORIGIN_SAMPLED)
		note_hint(notes_add(&tree->notes, NOTE_PARTIAL, "no stacks",
				    "the recording has no stacks, so there are no callers"),
			  "record again with pmt record -g");
	frames_add_notes(&tree->frames, &tree->notes);
}

void export_tree_release(struct export_tree *tree)
{
	call_tree_release(&tree->tree);
	frames_release(&tree->frames);
	vector_release(&tree->roots);
	notes_release(&tree->notes);
}

bool export_pair(const struct export *export, size_t event, struct event_pair *pair)
{
	if (!export->base)
		return false;

	const struct profile *old = export->base->profile, *new = export->tree->profile;
	const struct profile_event *partner = event_pair_find(old, new, &new->events.at[event]);

	*pair = (struct event_pair){ { old, new },
				     { partner, &new->events.at[event] },
				     export->is_sum };
	if (partner)
		event_pair_measure(pair);
	return partner != NULL;
}
