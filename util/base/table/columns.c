/* A table as aligned columns that fit the terminal. */
#include "base/table/distinct_names.h"
#include "base/table/table.h"

#define GAP 2
#define NARROWEST_CUT 12

struct slot {
	size_t width;
	bool shown, right;
};

struct layout {
	const struct table *table;
	const struct text_output *out;
	struct slot *slots;
	struct strbuf raw, text, line;
	struct distinct_names functions;
};

static void layout_release(struct layout *layout)
{
	free(layout->slots);
	distinct_names_release(&layout->functions);
	strbuf_release(&layout->raw);
	strbuf_release(&layout->text);
	strbuf_release(&layout->line);
}

/* Leaves the cell's escaped text in `layout->text`. */
static void render(struct layout *layout, const struct cell *cell, enum column_unit unit)
{
	strbuf_truncate(&layout->raw, 0);
	strbuf_truncate(&layout->text, 0);
	cell_format_for_people(cell, unit, &layout->raw);
	strbuf_repeat(&layout->text, ' ', cell->indent);
	text_escape(strbuf_text(&layout->raw), &layout->text);
}

static struct slot measure(struct layout *layout, size_t index)
{
	const struct column *column = &layout->table->columns.at[index];
	struct slot slot = { .right = column->right };

	if (!column->title)
		return slot;
	for (size_t row = 0; row < table_row_count(layout->table); row++) {
		const struct cell *cell = table_cell(layout->table, row, index);

		render(layout, cell, column->unit);

		size_t width = text_width(layout->text.at);

		slot.width = MAX(slot.width, width);
		slot.right |= cell_is_number(cell) && column->unit != UNIT_BAR;
	}
	slot.shown = slot.width || !column->optional;
	slot.width = MAX(slot.width, MAX(text_width(column->title), column->min_width));
	return slot;
}

/* Takes the excess from whichever column is widest, among those that may be cut. */
static void fit(struct layout *layout)
{
	const struct table *table = layout->table;
	size_t total = 0;

	for (size_t i = 0; i < table->columns.len; i++) {
		struct slot *slot = &layout->slots[i];

		if (table->columns.at[i].cut != CUT_NEVER)
			slot->width = MIN(slot->width, MAX(layout->out->width, NARROWEST_CUT));
		total += slot->shown ? slot->width + GAP : 0;
	}
	for (size_t i = 0; i < table->columns.len; i++) {
		size_t least = table->columns.at[i].yields_to, *width = &layout->slots[i].width;

		for (; least && *width > least && total > layout->out->width + GAP; total--)
			--*width;
	}
	for (; total > layout->out->width + GAP; total--) {
		struct slot *widest = NULL;

		for (size_t i = 0; i < table->columns.len; i++) {
			struct slot *slot = &layout->slots[i];

			if (slot->shown && table->columns.at[i].cut != CUT_NEVER &&
			    slot->width > (widest ? widest->width : NARROWEST_CUT))
				widest = slot;
		}
		if (!widest)
			return;
		widest->width--;
	}
}

static void add_cell(struct layout *layout, const struct cell *cell, size_t index)
{
	const struct column *column = &layout->table->columns.at[index];
	const struct slot *slot = &layout->slots[index];

	if (!slot->shown)
		return;
	render(layout, cell, column->unit);
	if (column->cut == CUT_FUNCTION)
		distinct_names_shorten(&layout->functions, &layout->text, slot->width);
	else
		text_shorten(&layout->text, slot->width, column->cut);

	size_t width = text_width(layout->text.at), padding = slot->width - MIN(width, slot->width);

	strbuf_repeat(&layout->line, ' ', slot->right ? padding : 0);
	text_add_styled(&layout->line, layout->text.at, cell->style, layout->out->colour);
	strbuf_repeat(&layout->line, ' ', (slot->right ? 0 : padding) + GAP);
}

static void end_line(struct layout *layout, bool keep_empty)
{
	size_t length = layout->line.len;

	while (length && layout->line.at[length - 1] == ' ')
		length--;
	strbuf_truncate(&layout->line, length);
	if (length || keep_empty)
		fprintf(layout->out->file, "%s\n", strbuf_text(&layout->line));
	strbuf_truncate(&layout->line, 0);
}

static void write_titles(struct layout *layout)
{
	for (size_t i = 0; i < layout->table->columns.len; i++) {
		struct cell title = { CELL_TEXT, STYLE_DIM,
				      .text = layout->table->columns.at[i].title };

		add_cell(layout, &title, i);
	}
	end_line(layout, false);
}

void table_write_text(const struct table *table, const struct text_output *out)
{
	SCOPED(layout) layout = { table, out, xcalloc(table->columns.len, sizeof(struct slot)) };
	size_t rows = table_row_count(table), line = 0;

	for (size_t i = 0; i < table->columns.len; i++)
		layout.slots[i] = measure(&layout, i);
	if (out->width)
		fit(&layout);
	for (size_t row = 0; !ferror(out->file); row++) {
		for (; line < table->lines.len && table->lines.at[line].before_row <= row; line++)
			text_printf(out, table->lines.at[line].style, "%s\n",
				    table->lines.at[line].text);
		if (row == rows)
			break;
		if (row == 0)
			write_titles(&layout);
		for (size_t i = 0; i < table->columns.len; i++)
			add_cell(&layout, table_cell(table, row, i), i);
		end_line(&layout, true);
	}
}
