/* A flame graph of one event with no script, for a document or a bug report. */
#include <math.h>

#include "base/str.h"
#include "base/table/text.h"
#include "cmd/export/changes.h"

#define PAGE_PIXELS 1200
#define MARGIN_PIXELS 16
#define GRAPH_PIXELS (PAGE_PIXELS - 2 * MARGIN_PIXELS)
#define ROW_PIXELS 18
#define COLUMN_PIXELS 6.7 /* of an 11-pixel monospaced font */
#define NOTE_COLUMNS 170
#define NARROWEST_PIXELS 0.2

struct colour {
	double hue, saturation, lightness;
};

/* canvas.js has the same colours. */
static const struct {
	const char *label;
	struct colour colour;
} kinds[FLAME_KIND_COUNT] = {
	[FLAME_USER] = { "user", { 12, 0.88, 0.71 } },
	[FLAME_INLINED] = { "inlined", { 12, 0.80, 0.85 } },
	[FLAME_KERNEL] = { "kernel", { 150, 0.42, 0.68 } },
	[FLAME_OFF_CPU] = { "off CPU", { 196, 0.78, 0.74 } },
	[FLAME_UNKNOWN] = { "no symbol", { 30, 0.12, 0.78 } },
	[FLAME_CUT] = { "cut stack", { 230, 0.40, 0.80 } },
	[FLAME_UNSAMPLED] = { "unsampled", { 310, 0.22, 0.82 } },
};

struct box {
	uint32_t node, depth;
	uint64_t offset; /* the period to its left */
	struct cost total;
	const struct flame_frame *frame;
};

struct picture {
	FILE *file;
	struct flame flame;
	const struct profile_event *event;
	struct call_tree tree; /* all threads under node 0, by the flame's frames */
	struct changes changes;
	struct cost *base; /* each node's total in all runs of the base, or NULL */
	bool *has_changed; /* by node: by more than noise */
	VECTOR(struct box) boxes; /* those wide enough to draw, row by row */
	bool omits_boxes;
};

static void picture_release(struct picture *picture)
{
	flame_release(&picture->flame);
	call_tree_release(&picture->tree);
	changes_release(&picture->changes);
	free(picture->base);
	free(picture->has_changed);
	vector_release(&picture->boxes);
}

/* Fills `merged` with the picture's node for each of the side's, or NO_NODE in other events. */
static void merge(struct picture *picture, const struct flame_side *side, struct ids *merged)
{
	const struct export_tree *from = side->tree;

	vector_for_each(const struct export_root, root, &from->roots)
		vector_push(merged, root->event == from->event ? 0 : NO_NODE);
	for (size_t i = merged->len; merged->len && i < from->tree.nodes.len; i++) {
		const struct call_node *node = &from->tree.nodes.at[i];
		uint32_t id = merged->at[node->parent];

		if (id != NO_NODE)
			id = call_tree_child(&picture->tree, id, side->frame_ids.at[node->frame]);
		vector_push(merged, id);
	}
}

static void mark_change(void *context, const struct change_box *box)
{
	struct picture *picture = context;
	uint32_t node = 0;

	if (noise_explains(&picture->changes.pair.noise, box->total))
		return;
	for (size_t i = 0; i < box->depth; i++)
		node = call_tree_child(&picture->tree, node, box->frames[i]);
	picture->has_changed[node] = true;
}

static void build_tree(struct picture *picture)
{
	const struct flame *flame = &picture->flame;
	SCOPED(ids) now = { 0 };
	SCOPED(ids) base = { 0 };

	call_tree_add_root(&picture->tree);
	merge(picture, &flame->now, &now);
	for (size_t i = 0; i < now.len; i++)
		if (now.at[i] != NO_NODE)
			cost_add(&picture->tree.nodes.at[now.at[i]].self,
				 flame->now.tree->tree.nodes.at[i].self);
	if (changes_init(&picture->changes, flame, flame->now.tree->event)) {
		merge(picture, &flame->base, &base);
		picture->base = xcalloc(picture->tree.nodes.len, sizeof(*picture->base));
		for (size_t i = 0; i < base.len; i++)
			if (base.at[i] != NO_NODE)
				cost_add(&picture->base[base.at[i]],
					 flame->base.tree->tree.nodes.at[i].total);
		picture->has_changed = xcalloc(picture->tree.nodes.len, sizeof(bool));
		changes_visit_boxes(&picture->changes, EVERY_COMM, mark_change, picture);
	}
	call_tree_finish(&picture->tree);
}

static double pixels_of(const struct picture *picture, uint64_t period)
{
	return percent_of(period, picture->tree.nodes.at[0].total.period) * GRAPH_PIXELS / 100;
}

static int compare_boxes(const void *left, const void *right)
{
	const struct box *a = left, *b = right;
	int order = cost_compare(a->total, b->total);

	return order ? order : COMPARE(a->frame, b->frame);
}

static void lay_out_children(struct picture *picture, struct box parent)
{
	const struct call_node *nodes = picture->tree.nodes.at;
	size_t first = picture->boxes.len;

	for (uint32_t id = nodes[parent.node].first_child; id != NO_NODE;
	     id = nodes[id].next_sibling) {
		struct box box = { id, parent.depth + 1, 0, nodes[id].total,
				   &picture->flame.frames.at[nodes[id].frame] };

		if (pixels_of(picture, box.total.period) >= NARROWEST_PIXELS)
			vector_push(&picture->boxes, box);
		else if (box.total.period)
			picture->omits_boxes = true;
	}
	qsort(picture->boxes.at + first, picture->boxes.len - first, sizeof(struct box),
	      compare_boxes);
	for (size_t i = first; i < picture->boxes.len; i++) {
		picture->boxes.at[i].offset = parent.offset;
		parent.offset += picture->boxes.at[i].total.period;
	}
}

static void lay_out(struct picture *picture)
{
	static const struct flame_frame all = { "all", NULL, FLAME_UNKNOWN };

	vector_push(&picture->boxes,
		    (struct box){ .total = picture->tree.nodes.at[0].total, .frame = &all });
	for (size_t i = 0; i < picture->boxes.len; i++)
		lay_out_children(picture, picture->boxes.at[i]);
}

/* `escaped` has been through text_escape(), which leaves two characters that XML forbids. */
static void write_xml(FILE *file, const char *escaped)
{
	for (const char *at = escaped; *at; at++) {
		if (!strncmp(at, "\uFFFE", 3) || !strncmp(at, "\uFFFF", 3)) {
			fputs("\uFFFD", file);
			at += 2;
		} else if (strchr("<>&", *at)) {
			fprintf(file, "&#%d;", *at);
		} else {
			putc(*at, file);
		}
	}
}

static void write_text(FILE *file, const char *text, size_t columns)
{
	SCOPED(strbuf) escaped = { 0 };

	text_escape(text, &escaped);
	if (text_width(strbuf_text(&escaped)) > columns)
		text_shorten(&escaped, columns, CUT_END);
	write_xml(file, strbuf_text(&escaped));
}

/* In RGB, since not every viewer knows hsl(). */
static void write_fill(FILE *file, struct colour colour)
{
	double reach = colour.saturation * fmin(colour.lightness, 1 - colour.lightness);

	fputs(" fill=\"#", file);
	for (int channel = 0; channel < 3; channel++) {
		double sector = fmod(12 - 4 * channel + colour.hue / 30, 12);
		double slope = fmax(-1, fmin(fmin(sector - 3, 9 - sector), 1));

		fprintf(file, "%02x", (unsigned)lround(255 * (colour.lightness - reach * slope)));
	}
	putc('"', file);
}

static struct colour change_colour(double change)
{
	if (change == 0)
		return (struct colour){ 220, 0.06, 0.86 };
	return (struct colour){ change > 0 ? 4 : 212, 0.55 + 0.35 * fabs(change),
				0.86 - 0.22 * fabs(change) };
}

static uint32_t runs_of(const struct picture *picture, size_t side)
{
	return picture->base ? picture->changes.pair.noise.sides[side].runs : 1;
}

/* A box's change, from -1 (gone) to 1 (new). It is 0 within noise. */
static double change_of(const struct picture *picture, const struct box *box)
{
	double now = (double)box->total.period / runs_of(picture, NEW);
	double base = (double)picture->base[box->node].period / runs_of(picture, OLD);

	return picture->has_changed[box->node] ? (now - base) / fmax(now, base) : 0;
}

static struct colour colour_of(const struct picture *picture, const struct box *box)
{
	struct colour colour = kinds[box->frame->kind].colour;

	if (picture->base)
		return change_colour(change_of(picture, box));
	colour.hue += (double)(hash_bytes(box->frame->name, strlen(box->frame->name)) % 32);
	return colour;
}

/* Appends the mean of a side's runs, which add up to `sum`. */
static void add_amount(const struct picture *picture, size_t side, uint64_t sum,
		       struct strbuf *text)
{
	static const char *const units[] = { "ns", "\u00b5s", "ms", "s" };
	uint32_t runs = runs_of(picture, side);
	double period = (double)sum / runs;
	int step = (period >= 1e3) + (period >= 1e6) + (period >= 1e9);

	if (picture->event->counts_time) {
		strbuf_printf(text, "%.*f %s", step ? 2 : 0, period / pow(1000, step), units[step]);
		return;
	}
	strbuf_add_grouped(text, sum / runs);
	if (sum % runs)
		strbuf_printf(text, ".%02u", (unsigned)(sum % runs * 100 / runs));
}

static void describe(const struct picture *picture, const struct box *box, struct strbuf *text)
{
	add_amount(picture, NEW, box->total.period, text);
	if (!flame_is_exact(picture->event)) {
		strbuf_add_text(text, ", ");
		strbuf_add_grouped(text, box->total.samples);
		strbuf_printf(text, " sample%s", plural(box->total.samples));
		if (runs_of(picture, NEW) > 1)
			strbuf_printf(text, " in %u runs", runs_of(picture, NEW));
	}
	if (!picture->base)
		return;

	const char *noise = noise_name(&picture->changes.pair.noise);

	strbuf_add_text(text, "; was ");
	add_amount(picture, OLD, picture->base[box->node].period, text);
	if (noise && !picture->has_changed[box->node])
		strbuf_printf(text, ", within %s", noise);
}

static void write_box(const struct picture *picture, const struct box *box, size_t top)
{
	const struct flame_frame *frame = box->frame;
	double x = MARGIN_PIXELS + pixels_of(picture, box->offset);
	double width = pixels_of(picture, box->total.period);
	size_t y = top + (size_t)box->depth * ROW_PIXELS;
	bool inlined = frame->kind == FLAME_INLINED;
	SCOPED(strbuf) cost = { 0 };
	FILE *file = picture->file;

	describe(picture, box, &cost);
	fputs("<g><title>", file);
	write_text(file, frame->name, SIZE_MAX);
	putc('\n', file);
	if (frame->dso) {
		write_text(file, frame->dso, SIZE_MAX);
		fputs(inlined ? ", inlined\n" : "\n", file);
	}
	fprintf(file, "%.2f%%, %s</title><rect x=\"%.2f\" y=\"%zu\" width=\"%.2f\" height=\"%d\"",
		profile_share(picture->event, box->total.period), cost.at, x, y, width, ROW_PIXELS);
	write_fill(file, colour_of(picture, box));
	fputs(width < 3 ? " class=\"thin\"/>" : "/>", file);
	if (width >= 8 + 5 * COLUMN_PIXELS) {
		fprintf(file, "<text x=\"%.2f\" y=\"%zu\"%s>", x + 4, y + 13,
			inlined ? " font-style=\"italic\"" : "");
		write_text(file, frame->name, (size_t)((width - 8) / COLUMN_PIXELS));
		fputs("</text>", file);
	}
	fputs("</g>\n", file);
}

/* Draws one entry of the legend. Returns the x of the next entry. */
static double write_key(FILE *file, double x, size_t y, struct colour colour, const char *label)
{
	fprintf(file, "<circle cx=\"%.0f\" cy=\"%zu\" r=\"5\"", x + 5, y - 4);
	write_fill(file, colour);
	fprintf(file, "/><text x=\"%.0f\" y=\"%zu\">%s</text>\n", x + 15, y, label);
	return x + 32 + COLUMN_PIXELS * (double)strlen(label);
}

static void write_legend(const struct picture *picture, size_t y)
{
	FILE *file = picture->file;
	double x = MARGIN_PIXELS;
	unsigned seen = 0;

	if (picture->base) {
		const char *noise = noise_name(&picture->changes.pair.noise);
		OWNED_MEMORY char *same = noise ? xasprintf("within %s", noise) :
						  xstrdup("the same");

		x = write_key(file, x, y, change_colour(0.8), "costs more than in the base");
		x = write_key(file, x, y, change_colour(-0.8), "costs less");
		write_key(file, x, y, change_colour(0), same);
		return;
	}
	for (size_t i = 1; i < picture->boxes.len; i++)
		seen |= 1U << picture->boxes.at[i].frame->kind;
	for (int kind = 0; kind < FLAME_KIND_COUNT; kind++)
		if (seen & 1U << kind)
			x = write_key(file, x, y, kinds[kind].colour, kinds[kind].label);
}

/* Appends `text` as escaped lines, broken at spaces, that each end in a newline. */
static void add_wrapped(struct strbuf *lines, const char *label, const char *text)
{
	size_t start = lines->len, space = start;

	strbuf_add_text(lines, label);
	text_escape(text, lines);
	for (size_t i = start; i < lines->len; i++) {
		if (lines->at[i] == ' ')
			space = i;
		if (i - start >= NOTE_COLUMNS && space > start) {
			lines->at[space] = '\n';
			start = space;
		}
	}
	strbuf_add_char(lines, '\n');
}

static size_t wrap_notes(const struct picture *picture, struct strbuf *lines)
{
	SCOPED(strbuf) runs = { 0 };
	size_t count = 0;

	if (picture->base) {
		event_pair_describe(&picture->changes.pair, &runs);
		add_wrapped(lines, "", runs.at);
	}
	vector_for_each(const struct note, note, &picture->flame.now.tree->notes) {
		add_wrapped(lines, "note: ", note->text);
		if (note->hint)
			add_wrapped(lines, "hint: ", note->hint);
	}
	if (picture->omits_boxes)
		add_wrapped(lines, "note: ", "boxes too narrow to see are left out");
	if (picture->base)
		add_wrapped(lines, "note: ", "stacks that are only in the base are not drawn");
	for (size_t i = 0; i < lines->len; i++)
		count += lines->at[i] == '\n';
	return count;
}

static void write_heading(const struct picture *picture, const char *title, size_t height)
{
	SCOPED(strbuf) summary = { 0 };
	FILE *file = picture->file;

	fprintf(file,
		"<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
		"<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%zu\" "
		"viewBox=\"0 0 %d %zu\" font-family=\"monospace\" font-size=\"11\">\n"
		"<style>\n"
		"#page { fill: #fff } #words { fill: #3d444d } #boxes text { fill: #1c130c }\n"
		"#boxes rect { stroke: #fff } #boxes .thin { stroke: none }\n"
		"#boxes g:hover { opacity: 0.75 }\n"
		"@media (prefers-color-scheme: dark) {\n"
		"#page { fill: #1a1d22 } #words { fill: #d0d4d9 } #boxes rect { stroke: #1a1d22 }\n"
		"}\n</style>\n"
		"<rect id=\"page\" width=\"100%%\" height=\"100%%\" fill=\"#fff\"/>\n"
		"<g id=\"words\">\n"
		"<text x=\"%d\" y=\"28\" font-size=\"16\" font-weight=\"bold\">",
		PAGE_PIXELS, height, PAGE_PIXELS, height, MARGIN_PIXELS);
	write_text(file, title, NOTE_COLUMNS * 2 / 3);
	profile_event_label(picture->event, &summary);
	strbuf_add_text(&summary, ": ");
	describe(picture, &picture->boxes.at[0], &summary);
	fprintf(file, "</text>\n<text x=\"%d\" y=\"48\">", MARGIN_PIXELS);
	write_text(file, summary.at, NOTE_COLUMNS);
	fputs("</text>\n", file);
}

static void write_svg(const struct export *export, FILE *file)
{
	SCOPED(picture) picture = { .file = file };
	SCOPED(strbuf) notes = { 0 };

	picture.event = &export->tree->profile->events.at[export->tree->event];
	flame_init(&picture.flame, export);
	build_tree(&picture);
	lay_out(&picture);

	size_t y = 48, top = y + (wrap_notes(&picture, &notes) + 2) * ROW_PIXELS;
	size_t rows = (size_t)vector_last(&picture.boxes)->depth + 1;

	write_heading(&picture, export->title, top + rows * ROW_PIXELS + MARGIN_PIXELS);
	for (char *rest = notes.at; rest && *rest;) {
		y += ROW_PIXELS;
		fprintf(file, "<text x=\"%d\" y=\"%zu\">", MARGIN_PIXELS, y);
		write_xml(file, strsep(&rest, "\n"));
		fputs("</text>\n", file);
	}
	write_legend(&picture, top - 12);
	fputs("</g>\n<g id=\"boxes\">\n", file);
	vector_for_each(const struct box, box, &picture.boxes)
		write_box(&picture, box, top);
	fputs("</g>\n</svg>\n", file);
}

const struct export_format svg_format = {
	.name = "svg",
	.extensions = { ".svg" },
	.has_heading = true,
	.write = write_svg,
};
