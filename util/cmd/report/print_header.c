/* Prints a recording's header for report --header-only. */
#include "cmd/report/print_header.h"

#include <inttypes.h>

#include "base/table/json.h"
#include "pmu/event/event.h"

enum { COLUMN_NAME, COLUMN_VALUE };

static void add_text(struct table *table, const char *name, const char *text)
{
	if (!text || !*text)
		return;
	table_add_text(table, name);
	table_add_text(table, text);
}

static void add_count(struct table *table, const char *name, uint32_t count)
{
	if (!count)
		return;
	table_add_text(table, name);
	table_add_integer(table, count);
}

static void add_event(struct table *table, const struct evsel *event)
{
	const struct perf_event_attr *attr = &event->attr;
	SCOPED(strbuf) text = { 0 };

	if (event->name)
		strbuf_add_text(&text, event->name);
	else
		event_attr_name(attr, &text);
	if (event->requested)
		strbuf_printf(&text, " (in place of %s)", event->requested);
	strbuf_printf(&text, "%s, type %" PRIu32 ", config 0x%" PRIx64,
		      origin_suffix(event->origin), attr->type, (uint64_t)attr->config);
	if (!attr->sample_period)
		strbuf_add_text(&text, ", read by its leader");
	else if (event->origin == ORIGIN_SAMPLED)
		strbuf_printf(&text, ", %s %" PRIu64, attr->freq ? "frequency" : "period",
			      (uint64_t)attr->sample_period);
	if (attr->sample_type & PERF_SAMPLE_STACK_USER)
		strbuf_add_text(&text, ", with copies of the stack");
	else if (attr->sample_type & PERF_SAMPLE_CALLCHAIN)
		strbuf_add_text(&text, ", with call chains");
	add_text(table, "event", text.at);
}

/* The events come last. */
static void tabulate(const struct recording *recording, struct table *table)
{
	static const struct column columns[] = { { "name" }, { "value" } };
	SCOPED(strbuf) command = { 0 };

	for (size_t i = 0; i < recording->command_line.len; i++) {
		strbuf_add_item(&command, " ", "");
		strbuf_add_shell_word(&command, recording->command_line.at[i]);
	}
	table_add_columns(table, columns, ARRAY_SIZE(columns));
	add_text(table, "hostname", recording->hostname);
	add_text(table, "os release", recording->kernel_release);
	add_text(table, "perf version", recording->writer_version);
	add_text(table, "arch", recording->arch_name);
	add_count(table, "nrcpus online", recording->cpus_online);
	add_count(table, "nrcpus avail", recording->cpus_available);
	add_text(table, "cpudesc", recording->cpu_description);
	add_text(table, "cmdline", command.at);
	vector_for_each(const struct evsel, event, &recording->evlist.events)
		add_event(table, event);
}

void header_write_text(const struct recording *recording, const struct notes *notes,
		       const struct text_output *out)
{
	SCOPED(table) table = { 0 };

	tabulate(recording, &table);
	for (size_t row = 0; row < table_row_count(&table); row++) {
		SCOPED(strbuf) value = { 0 };

		cell_format_for_programs(table_cell(&table, row, COLUMN_VALUE), UNIT_NONE, &value);
		text_printf(out, STYLE_PLAIN, "# %s : %s\n",
			    table_cell(&table, row, COLUMN_NAME)->text, value.at);
	}
	vector_for_each(const struct note, note, notes)
		text_printf(out, STYLE_PLAIN, "# note : %s\n", note->text);
}

void header_write_json(const struct recording *recording, const struct notes *notes, FILE *file)
{
	SCOPED(table) table = { 0 };
	struct json json = { .file = file };
	size_t row = 0;

	tabulate(recording, &table);
	json_begin_object(&json, NULL);
	for (; row < table_row_count(&table) - recording->evlist.events.len; row++) {
		const char *name = table_cell(&table, row, COLUMN_NAME)->text;
		const struct cell *value = table_cell(&table, row, COLUMN_VALUE);

		if (value->type == CELL_TEXT)
			json_string(&json, name, value->text);
		else
			json_integer(&json, name, value->integer);
	}
	json_begin_array(&json, "events");
	for (; row < table_row_count(&table); row++)
		json_string(&json, NULL, table_cell(&table, row, COLUMN_VALUE)->text);
	json_end_array(&json);
	json_note_strings(&json, "warnings", notes);
	json_end_object(&json);
}
