/* One page that needs no network: page.html, filled with its style, the profile and its script. */
#include <inttypes.h>

#include "base/table/json.h"
#include "cmd/export/changes.h"

#define SLOT "{{}}"

/* The Makefile knows that this object depends on the files. */
#define EMBED(name, file)                                                                 \
	__asm__(".pushsection .rodata\n" #name ": .incbin \"util/cmd/export/" file "\"\n" \
		".byte 0\n.popsection");                                                  \
	extern const char(name)[] __attribute__((visibility("hidden")))

EMBED(page_template, "page.html");
EMBED(page_style, "page.css");
EMBED(model_script, "model.js");
EMBED(canvas_script, "canvas.js");
EMBED(page_script, "page.js");

static const char *const kind_keys[FLAME_KIND_COUNT] = {
	[FLAME_USER] = "user",		 [FLAME_INLINED] = "inlined", [FLAME_KERNEL] = "kernel",
	[FLAME_OFF_CPU] = "off-cpu",	 [FLAME_UNKNOWN] = "unknown", [FLAME_CUT] = "cut",
	[FLAME_UNSAMPLED] = "unsampled",
};

/* As a terminal would show it, so that a control byte can be seen and searched for. */
static void write_text(struct json *json, const char *key, const char *text)
{
	SCOPED(strbuf) escaped = { 0 };

	text_escape(text ? text : "", &escaped);
	json_string(json, key, strbuf_text(&escaped));
}

/* Each stack leaves out what it shares with the one before, as model.js describes. */
static void write_stacks(struct json *json, const struct flame_side *side, uint32_t root)
{
	const struct call_tree *tree = &side->tree->tree;
	SCOPED(ids) path = { 0 };
	size_t shared = 0;

	json_begin_array(json, "stacks");
	for (struct call_walk walk = { root, root }; call_tree_step(tree, &walk);) {
		const struct call_node *node = &tree->nodes.at[walk.node];

		if (walk.leaving) {
			path.len--;
			shared = MIN(shared, path.len);
			continue;
		}
		vector_push(&path, side->frame_ids.at[node->frame]);
		if (cost_is_zero(node->self))
			continue;
		json_integer(json, NULL, shared);
		json_integer(json, NULL, path.len - shared);
		for (; shared < path.len; shared++)
			json_integer(json, NULL, path.at[shared]);
		json_integer(json, NULL, node->self.samples);
		json_integer(json, NULL, node->self.period);
	}
	json_end_array(json);
}

static void write_threads(struct json *json, const struct flame_side *side, size_t event,
			  bool is_base)
{
	for (uint32_t i = 0; i < side->tree->roots.len; i++) {
		const struct export_root *root = &side->tree->roots.at[i];
		char id[16] = "";

		if (root->event != event)
			continue;
		if (root->tid != NO_ID)
			snprintf(id, sizeof(id), "%" PRIu32, root->tid);
		json_begin_object(json, NULL);
		write_text(json, "name", root->comm);
		json_string(json, "id", id);
		json_flag(json, "base", is_base);
		write_stacks(json, side, i);
		json_end_object(json);
	}
}

/* Lists what changed by more than noise, so that the page needs no statistics of its own. */
struct change_writer {
	struct json *json;
	const struct changes *changes;
	bool of_self;
	struct change_box last;
};

static bool has_changed(const struct change_writer *writer, const struct change_box *box)
{
	return !noise_explains(&writer->changes->pair.noise,
			       writer->of_self ? box->self : box->total);
}

static void write_changed_function(void *context, const struct change_box *box)
{
	struct change_writer *writer = context;

	if (has_changed(writer, box))
		json_integer(writer->json, NULL, box->frames[0]);
}

static void write_changed_box(void *context, const struct change_box *box)
{
	struct change_writer *writer = context;
	size_t shared = 0;

	if (!has_changed(writer, box))
		return;
	while (shared < MIN(box->depth, writer->last.depth) &&
	       box->frames[shared] == writer->last.frames[shared])
		shared++;
	json_integer(writer->json, NULL, shared);
	json_integer(writer->json, NULL, box->depth - shared);
	for (; shared < box->depth; shared++)
		json_integer(writer->json, NULL, box->frames[shared]);
	writer->last = *box;
}

/* One list for all threads, and then one for each name of a thread, if there are several. */
static void write_change_lists(struct change_writer writer, const char *key, bool of_boxes)
{
	const struct changes *changes = writer.changes;
	size_t count = changes->comms.items.len > 1 ? changes->comms.items.len : 0;

	json_begin_array(writer.json, key);
	for (uint32_t list = 0; list <= count; list++) {
		uint32_t comm = list ? list - 1 : EVERY_COMM;

		json_begin_array(writer.json, NULL);
		writer.last.depth = 0;
		if (of_boxes)
			changes_visit_boxes(changes, comm, write_changed_box, &writer);
		else
			changes_visit_functions(changes, comm, write_changed_function, &writer);
		json_end_array(writer.json);
	}
	json_end_array(writer.json);
}

static void write_comparison(struct json *json, struct changes *changes)
{
	const struct noise *noise = &changes->pair.noise;
	struct change_writer writer = { json, changes };
	SCOPED(strbuf) heading = { 0 };

	event_pair_describe(&changes->pair, &heading);
	json_begin_object(json, "compared");
	json_string(json, "heading", heading.at);
	json_string(json, "noise", noise_name(noise));
	json_integer(json, "runs", noise->sides[NEW].runs);
	json_integer(json, "baseRuns", noise->sides[OLD].runs);
	json_begin_array(json, "names");
	for (uint32_t comm = 0; comm < changes->comms.items.len; comm++)
		write_text(json, NULL, interner_get(&changes->comms, comm));
	json_end_array(json);
	write_change_lists((struct change_writer){ json, changes, true }, "self", false);
	write_change_lists(writer, "total", false);
	write_change_lists(writer, "boxes", true);
	changes_invert(changes);
	write_change_lists(writer, "invertedBoxes", true);
	json_end_object(json);
}

static void write_event(struct json *json, const struct flame *flame, size_t index)
{
	const struct profile_event *event = flame_event(&flame->now, index);
	SCOPED(changes) changes = { 0 };
	SCOPED(strbuf) label = { 0 };
	bool is_compared = changes_init(&changes, flame, index);

	profile_event_label(event, &label);
	json_begin_object(json, NULL);
	write_text(json, "name", label.at);
	json_integer(json, "period", event->period);
	json_flag(json, "time", event->counts_time);
	json_flag(json, "exact", flame_is_exact(event));
	if (is_compared)
		write_comparison(json, &changes);
	json_begin_array(json, "threads");
	write_threads(json, &flame->now, index, false);
	if (is_compared)
		write_threads(json, &flame->base, event_pair_event(&changes.pair, OLD), true);
	json_end_array(json);
	json_end_object(json);
}

static void write_data(const struct export *export, FILE *file)
{
	const struct export_tree *tree = export->tree;
	struct json json = { .file = file, .in_html = true };
	SCOPED(flame) flame = { 0 };

	flame_init(&flame, export);
	json_begin_object(&json, NULL);
	write_text(&json, "title", export->title);
	json_begin_array(&json, "notes");
	json_note_rows(&json, &tree->notes);
	json_end_array(&json);
	json_begin_array(&json, "frames");
	vector_for_each(const struct flame_frame, frame, &flame.frames) {
		json_begin_object(&json, NULL);
		write_text(&json, "name", frame->name);
		write_text(&json, "module", frame->dso);
		json_string(&json, "kind", kind_keys[frame->kind]);
		json_end_object(&json);
	}
	json_end_array(&json);
	json_begin_array(&json, "events");
	write_event(&json, &flame, tree->event);
	for (size_t i = 0; i < tree->profile->events.len; i++)
		if (i != tree->event && profile_event_is_shown(&tree->profile->events.at[i]))
			write_event(&json, &flame, i);
	json_end_array(&json);
	json_end_object(&json);
}

/* Returns what follows the slot. */
static const char *write_until_slot(const char *text, FILE *file)
{
	const char *slot = strstr(text, SLOT);

	fwrite(text, 1, (size_t)(slot - text), file);
	return slot + strlen(SLOT);
}

static void write_html(const struct export *export, FILE *file)
{
	const char *rest = write_until_slot(page_template, file);

	fputs(page_style, file);
	rest = write_until_slot(rest, file);
	write_data(export, file);
	rest = write_until_slot(rest, file);
	fprintf(file, "%s%s%s%s", model_script, canvas_script, page_script, rest);
}

const struct export_format html_format = {
	.name = "html",
	.extensions = { ".html", ".htm" },
	.details = DETAIL_THREAD,
	.has_all_events = true,
	.has_heading = true,
	.write = write_html,
};
