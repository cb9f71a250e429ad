/* Takes a recording through one of the ways in which the commands show it. */
#pragma once

#include <pthread.h>
#include <sanitizer/common_interface_defs.h>
#include <signal.h>

#include "cmd/export/export.h"
#include "cmd/report/print.h"
#include "cmd/report/print_header.h"
#include "cmd/script/print.h"
#include "data/reader.h"
#include "inputs.h"

/* Nothing lies under it, so that no path in an input names a file of this machine. */
#define NO_BINARIES ((struct symbol_search){ .root = "/dev/null" })

/* pmt tries each tracepoint format in a child, whose death is no finding. */
static void let_child_die(void)
{
	static const int signals[] = { SIGSEGV, SIGBUS, SIGFPE, SIGABRT, SIGALRM };

	for (size_t i = 0; i < ARRAY_SIZE(signals); i++)
		signal(signals[i], SIG_DFL);
	__sanitizer_set_death_callback(NULL);
}

static void prepare_views(void)
{
	pthread_atfork(NULL, NULL, let_child_die);
}

/* A mapped file hides from the sanitizer a read past a record. A copy does not. */
static void decode_copy(const struct evlist *evlist, const struct record *record)
{
	size_t size = record->size - record->time_ns % record->size;
	OWNED_MEMORY uint8_t *copy = memcpy(xmalloc(size), record->bytes, size);
	struct record decoded;

	evlist_parse_record(evlist, copy, size, &decoded);
}

static void view_header(const char *path, unsigned style, FILE *file)
{
	struct error err = { 0 };
	OWNED(data_reader) *reader = data_reader_open(path, &err);
	struct record record;

	REQUIRE(reader || error_is_set(&err));
	if (!reader)
		return;

	const struct recording *recording = data_reader_recording(reader);

	while (record_source_next(data_reader_source(reader), &record, &err) == SOURCE_RECORD)
		decode_copy(&recording->evlist, &record);
	if (style & 1)
		header_write_json(recording, &recording->notes, file);
	else
		header_write_text(recording, &recording->notes, &(struct text_output){ file });
}

static void view_script(const char *path, unsigned style, FILE *file)
{
	struct script_style look = { .nanoseconds = style & 1,
				     .inlined = style & 2,
				     .hide_stacks = style & 4 };
	struct filter filter = { 0 };
	struct error err;

	if (style & 8)
		REQUIRE(script_fields_parse(&look.fields, "+pid,+cpu,+addr,+symoff", &err));

	OWNED(script) *script = script_new(&look, &filter, fileno(file), false);
	struct load_request request = { .path = path,
					.filter = &filter,
					.search = NO_BINARIES,
					.observer = script_observer(script) };
	OWNED(profile) *profile = profile_load(&request, &err);

	REQUIRE(!script_flush(script));
	if (profile)
		script_add_notes(script, profile);
}

/* Unless it is filtered, each sample is in exactly one row. */
static void check_totals(const struct query *query)
{
	for (size_t i = 0; i < query->events.len; i++) {
		uint64_t samples = 0;

		vector_for_each(const struct query_row, row, &query->events.at[i]) {
			REQUIRE(row->self.samples <= row->total.samples);
			REQUIRE(row->total.samples <= query->profile->events.at[i].samples);
			samples += row->self.samples;
		}
		REQUIRE(samples == query->profile->events.at[i].samples);
	}
}

static void view_report(const char *path, unsigned style, FILE *file)
{
	static const char *const orders[] = { DEFAULT_SORT, "srcline,sym", "pid,tid,cpu", "sym" };
	static const enum graph_shape shapes[] = { GRAPH_NONE, GRAPH_TREE, GRAPH_FRACTAL,
						   GRAPH_FOLDED };
	struct filter filter = { 0 };
	struct report_style look = { true, true, .graph.shape = shapes[style >> 2 & 3] };
	struct query_request request = { .filter = &filter,
					 .totals = style & 16 ? TOTALS_FIRST : TOTALS_SHOWN,
					 .graphs = look.graph.shape != GRAPH_NONE };
	struct error err;

	look.graph.order = style & 1 ? ORDER_CALLER : ORDER_CALLEE;
	REQUIRE(sort_order_parse(&request.order, orders[style & 3], &err));

	OWNED(profile) *profile = profile_load(
		&(struct load_request){ path, query_details(&request), .search = NO_BINARIES },
		&err);
	struct text_output out = { file, style & 2 ? 60 : 0 };
	SCOPED(query) query = { 0 };

	if (!profile)
		return;
	query_run(&query, profile, &request);
	check_totals(&query);
	text_write_notes(&out, &query.notes);
	if (request.graphs || style & 16)
		report_write_text(&query, &look, &out);
	else
		report_write_json(&query, &look, file);
}

static void view_export(const char *path, unsigned style, FILE *file)
{
	const struct export_format *format = export_formats[style & 3];
	unsigned details = DETAIL_COMM | DETAIL_STACKS | format->details;
	struct error err;
	OWNED(profile) *profile =
		profile_load(&(struct load_request){ path, details, .search = NO_BINARIES }, &err);
	SCOPED(export_tree) tree = { 0 };

	if (!profile)
		return;
	export_tree_init(&tree, profile, 0, style & 4);
	format->write(&(struct export){ &tree, NULL, "title" }, file);
}

/* The low two bits of `choice` pick the view, and the next five its style. */
static void view_recording(const char *path, uint8_t choice)
{
	static void (*const views[])(const char *, unsigned, FILE *) = { view_report, view_script,
									 view_export, view_header };
	FILE *file = fopen("/dev/null", "we");

	views[choice & 3](path, choice >> 2, file);
	fclose(file);
}
