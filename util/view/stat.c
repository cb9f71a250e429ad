#include "view/stat.h"

#include <inttypes.h>

#include "table/csv.h"
#include "table/json.h"
#include "view/stat_row.h"

void stat_write_counts(const struct stat_view *view, const struct counts *counts)
{
	if (view->format == STAT_TEXT)
		stat_write_text(view, counts);
	else if (view->format == STAT_CSV)
		stat_write_csv(view, counts);
	else
		stat_write_json(view, counts);
}

void stat_write_notes(const struct stat_view *view, const struct notes *notes)
{
	switch (view->format) {
	case STAT_TEXT:
		text_write_notes(view->out, notes);
		break;
	case STAT_CSV:
		csv_write_notes(view->out->file, notes);
		break;
	case STAT_JSON:
		json_note_rows(&(struct json){ .file = view->out->file }, notes);
		break;
	}
}

void stat_describe_events(const struct counts *counts, struct notes *notes)
{
	for (size_t i = 0; i < counts->events->events.len; i++) {
		const struct event *event = &counts->events->events.at[i];
		const struct reading *reading = &counts_total(counts)->readings[i];
		SCOPED(strbuf) line = { 0 };

		strbuf_printf(&line, "%s%s%s: type %" PRIu32 ", config 0x%" PRIx64, event->name,
			      event->pmu ? " on " : "", event->pmu ? event->pmu->name : "",
			      event->attr.type, (uint64_t)event->attr.config);
		if (event->attr.config1)
			strbuf_printf(&line, ", config1 0x%" PRIx64, (uint64_t)event->attr.config1);
		if (event->sign < 0)
			strbuf_add_text(&line, ", subtracted");
		if (reading->enabled_ns)
			strbuf_printf(&line,
				      ", raw count %" PRIu64 ", ran %" PRIu64 " of %" PRIu64 " ns",
				      reading->value, reading->running_ns, reading->enabled_ns);
		notes_add(notes, "%s", line.at);
	}
}
