/* Prints the result of each tested event as text or JSON. */
#include "cmd/test/print.h"

#include "base/str.h"
#include "base/table/json.h"

static const struct status_look {
	const char *key; /* in JSON */
	const char *words; /* in the summary */
	const char *mark; /* in place of the count */
	enum text_style style;
} looks[TEST_STATUS_COUNT] = {
	[TEST_ACTIVE] = { "active", "active", NULL, STYLE_GOOD },
	[TEST_INACTIVE] = { "inactive", "inactive", "<inactive>", STYLE_WARNING },
	[TEST_UNSUPPORTED] = { "unsupported", "not supported", "<not supported>", STYLE_DIM },
	[TEST_DENIED] = { "denied", "not permitted", "<not permitted>", STYLE_BAD },
};

static const struct verdict_look {
	const char *key;
	enum text_style style;
} verdicts[VERDICT_COUNT] = {
	[VERDICT_RIGHT] = { "right", STYLE_GOOD },
	[VERDICT_WRONG] = { "wrong", STYLE_BAD },
	[VERDICT_RESPONDS] = { "responds", STYLE_GOOD },
	[VERDICT_FLAT] = { "flat", STYLE_WARNING },
};

static const struct column columns[] = {
	{ .title = "Event" },
	{ .title = "Count", .right = true },
	{ .title = "", .optional = true },
	{ .title = "Expected", .right = true, .optional = true },
	{ .title = "Quiet", .right = true, .optional = true },
	{ .title = "Verdict", .optional = true },
};

static bool has_expected(const struct test_result *result)
{
	return result->verdict == VERDICT_RIGHT || result->verdict == VERDICT_WRONG;
}

static bool has_quiet(const struct test_result *result)
{
	return result->verdict == VERDICT_RESPONDS || result->verdict == VERDICT_FLAT;
}

static void add_count_if(struct table *table, bool present, int64_t count)
{
	if (present)
		table_add_signed(table, count);
	else
		table_add_empty(table);
}

static void add_row(struct table *table, const struct test_result *result)
{
	const struct status_look *look = &looks[result->status];
	SCOPED(strbuf) remarks = { 0 };

	if (result->unit)
		strbuf_add_item(&remarks, ", ", result->unit);
	if (result->user_only)
		strbuf_add_item(&remarks, ", ", "user only");
	if (result->scaled)
		strbuf_add_item(&remarks, ", ", "scaled");

	table_add_text(table, result->name->text);
	if (look->mark)
		table_add_text(table, look->mark)->style = look->style;
	else
		table_add_signed(table, result->count)->style = look->style;
	table_add_text(table, remarks.at);
	add_count_if(table, has_expected(result), result->expected);
	add_count_if(table, has_quiet(result), result->quiet);
	table_add_text(table, verdicts[result->verdict].key)->style =
		verdicts[result->verdict].style;
}

static void explain(const struct test_result *result, struct strbuf *text)
{
	strbuf_truncate(text, 0);
	if (result->explanation)
		strbuf_printf(text, "%s: %s", result->workload, result->explanation);
	if (result->reason)
		strbuf_add_item(text, "; ", result->reason);
}

/* Events with the same explanation share a paragraph. */
static void write_explanations(const struct selftest *selftest, const struct text_output *out)
{
	size_t count = selftest->results.len;
	OWNED_MEMORY bool *written = xcalloc(count, sizeof(*written));
	SCOPED(strbuf) text = { 0 };
	SCOPED(strbuf) other = { 0 };

	for (size_t i = 0; i < count; i++) {
		SCOPED(strbuf) names = { 0 };

		explain(&selftest->results.at[i], &text);
		if (written[i] || !text.len)
			continue;
		for (size_t j = i; j < count; j++) {
			explain(&selftest->results.at[j], &other);
			if (strcmp(text.at, strbuf_text(&other)) != 0)
				continue;
			strbuf_add_item(&names, ", ", selftest->results.at[j].name->text);
			written[j] = true;
		}
		fputc('\n', out->file);
		text_write_wrapped(out, STYLE_PLAIN, "", names.at);
		text_write_wrapped(out, STYLE_PLAIN, "    ", text.at);
	}
}

void selftest_write_text(const struct selftest *selftest, bool verbose,
			 const struct text_output *out)
{
	SCOPED(table) table = { 0 };
	SCOPED(strbuf) summary = { 0 };
	size_t totals[TEST_STATUS_COUNT] = { 0 };
	bool has_rows = false;

	table_add_columns(&table, columns, ARRAY_SIZE(columns));
	vector_for_each(const struct test_result, result, &selftest->results) {
		/* A note says once that there is no PMU. */
		if (verbose || !result->lacks_pmu) {
			add_row(&table, result);
			has_rows = true;
		}
		totals[result->status]++;
	}
	if (has_rows)
		table_write_text(&table, out);

	for (size_t i = 0; i < TEST_STATUS_COUNT; i++)
		if (totals[i])
			strbuf_printf(&summary, "%s %zu %s", summary.len ? "," : "", totals[i],
				      looks[i].words);
	if (verbose)
		write_explanations(selftest, out);
	fputc('\n', out->file);
	text_printf(out, STYLE_BOLD, "%zu event%s:%s\n", selftest->results.len,
		    plural(selftest->results.len), strbuf_text(&summary));
}

static void write_object(struct json *json, const struct test_result *result)
{
	json_begin_object(json, NULL);
	json_string(json, "event", result->name->text);
	json_string(json, "status", looks[result->status].key);
	if (result->status == TEST_ACTIVE || result->status == TEST_INACTIVE)
		json_signed(json, "count", result->count);
	else
		json_string(json, "count", NULL);
	if (has_expected(result))
		json_signed(json, "expected", result->expected);
	if (has_quiet(result))
		json_signed(json, "quiet", result->quiet);
	if (result->verdict != VERDICT_NONE)
		json_string(json, "verdict", verdicts[result->verdict].key);
	json_string_if_set(json, "unit", result->unit);
	json_string_if_set(json, "workload", result->workload);
	json_string_if_set(json, "reason", result->reason);
	json_flag_if_set(json, "user-only", result->user_only);
	json_flag_if_set(json, "scaled", result->scaled);
	json_end_object(json);
}

void selftest_write_json(const struct selftest *selftest, FILE *file)
{
	struct json json = { .file = file };

	json_begin_array(&json, NULL);
	vector_for_each(const struct test_result, result, &selftest->results)
		write_object(&json, result);
	json_end_array(&json);
}
