/* Prints counts and notes in the chosen format. */
#include "cmd/stat/print.h"

#include <inttypes.h>

#include "base/table/csv.h"
#include "base/table/json.h"
#include "cmd/stat/print_private.h"

static void write_shown_text(const struct stat_view *view, const struct counts *counts)
{
	struct event_list events = *counts->events;
	struct counts shown = *counts;

	events.names.len -= view->hidden_names;
	shown.events = &events;
	stat_write_text(view, &shown);
}

void stat_write_counts(const struct stat_view *view, const struct counts *counts)
{
	static const struct {
		void (*counters)(const struct stat_view *view, const struct counts *counts);
		void (*metrics)(const struct stat_view *view, const struct counts *counts);
	} writers[] = {
		[STAT_TEXT] = { write_shown_text, stat_write_metrics_text },
		[STAT_CSV] = { stat_write_csv, stat_write_metrics_csv },
		[STAT_JSON] = { stat_write_json, stat_write_metrics_json },
	};

	writers[view->format].counters(view, counts);
	if (view->metrics && view->metrics->chosen.len)
		writers[view->format].metrics(view, counts);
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

void stat_write_essential_notes(const struct stat_view *view, const struct counts *counts)
{
	SCOPED(notes) notes = { 0 };

	if (counts->simulation)
		notes_add(&notes, NOTE_INFO, "simulation", "%s", counts->simulation);
	if (counts->partial)
		notes_add(&notes, NOTE_WRONG, "partial result", "%s", counts->partial);
	stat_write_notes(view, &notes);
}

void stat_describe_events(const struct counts *counts, struct notes *notes)
{
	for (size_t i = 0; i < counts->events->events.len; i++) {
		const struct event *event = &counts->events->events.at[i];
		const struct counter_value *raw = &counts_total(counts)->raw[i];
		SCOPED(strbuf) line = { 0 };

		strbuf_printf(&line, "%s%s%s: type %" PRIu32 ", config 0x%" PRIx64, event->name,
			      event->pmu ? " on " : "", event->pmu ? event->pmu->name : "",
			      event->attr.type, (uint64_t)event->attr.config);
		if (event->attr.config1)
			strbuf_printf(&line, ", config1 0x%" PRIx64, (uint64_t)event->attr.config1);
		if (event->sign < 0)
			strbuf_add_text(&line, ", subtracted");
		if (raw->enabled_ns || raw->elsewhere_ns)
			strbuf_printf(&line,
				      ", raw count %" PRIu64 ", ran %" PRIu64 " of %" PRIu64 " ns",
				      raw->value, raw->running_ns, raw->enabled_ns);
		if (raw->elsewhere_ns)
			strbuf_printf(&line, ", %" PRIu64 " ns on other cores", raw->elsewhere_ns);
		notes_add(notes, NOTE_DETAIL, "encodings", "%s", line.at);
	}
}
