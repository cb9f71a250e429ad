/* Shows an annotated function in the browser. */
#include "cmd/report/tui/annotation.h"

#include "cmd/annotate/print.h"
#include "cmd/report/tui/widgets.h"

#define SHARE_COLUMN 1

struct hot_row {
	uint32_t place; /* among the lines of text */
	double share;
};

static int compare_hot_rows(const void *left, const void *right)
{
	const struct hot_row *a = left, *b = right;

	return a->share != b->share ? COMPARE(b->share, a->share) : COMPARE(a->place, b->place);
}

/* In text, a row comes after the titles and the lines of prose; the page pins the first line. */
static void find_stops(const struct table *table, struct ids *stops)
{
	VECTOR(struct hot_row) hot = { 0 };
	size_t prose = 0;

	for (size_t row = 0; row < table_row_count(table); row++) {
		const struct cell *share = table_cell(table, row, SHARE_COLUMN);

		while (prose < table->lines.len && table->lines.at[prose].before_row <= row)
			prose++;
		if (share->type == CELL_REAL)
			vector_push(&hot, (struct hot_row){ row + prose, share->real });
	}
	vector_sort(&hot, compare_hot_rows);
	vector_for_each(const struct hot_row, row, &hot)
		vector_push(stops, row->place);
	vector_release(&hot);
}

static void write_listing(const void *table, const struct text_output *out)
{
	table_write_text(table, out);
}

bool annotation_show(struct screen *screen, const struct query *query, size_t event,
		     const struct frame *frame, struct error *err)
{
	SCOPED(table) table = { 0 };
	SCOPED(notes) notes = { 0 };
	SCOPED(ids) stops = { 0 };

	if (!annotate_function(query->profile, event, frame->dso, frame->function, &table, &notes,
			       err))
		return false;
	notes_append(&notes, &query->profile->notes);
	find_stops(&table, &stops);
	page_show(screen, &(struct page){ "Annotation", write_listing, &table, .heading_rows = 1,
					  .stops = stops, .notes = notes });
	return true;
}
