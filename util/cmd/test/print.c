#include "cmd/test/print.h"

#include "base/str.h"
#include "base/table/json.h"

static const struct status_look {
	const char *key; /* in JSON */
	const char *words; /* in the summary */
	const char *mark; /* in place of the count */
	enum text_style style;
} looks[TRIAL_STATUS_COUNT] = {
	[TRIAL_ACTIVE] = { "active", "active", NULL, STYLE_GOOD },
	[TRIAL_INACTIVE] = { "inactive", "inactive", "<inactive>", STYLE_WARNING },
	[TRIAL_UNSUPPORTED] = { "unsupported", "not supported", "<not supported>", STYLE_DIM },
	[TRIAL_DENIED] = { "denied", "not permitted", "<not permitted>", STYLE_BAD },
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

static bool has_expected(const struct test_result *trial)
{
	return trial->verdict == VERDICT_RIGHT || trial->verdict == VERDICT_WRONG;
}

static bool has_quiet(const struct test_result *trial)
{
	return trial->verdict == VERDICT_RESPONDS || trial->verdict == VERDICT_FLAT;
}

static void add_count_if(struct table *table, bool present, int64_t count)
{
	if (present)
		table_add_signed(table, count);
	else
		table_add_empty(table);
}

static void add_row(struct table *table, const struct test_result *trial)
{
	const struct status_look *look = &looks[trial->status];
	SCOPED(strbuf) remarks = { 0 };

	if (trial->unit)
		strbuf_add_item(&remarks, ", ", trial->unit);
	if (trial->user_only)
		strbuf_add_item(&remarks, ", ", "user only");
	if (trial->scaled)
		strbuf_add_item(&remarks, ", ", "scaled");

	table_add_text(table, trial->name->text);
	if (look->mark)
		table_add_text(table, look->mark)->style = look->style;
	else
		table_add_signed(table, trial->count)->style = look->style;
	table_add_text(table, remarks.at);
	add_count_if(table, has_expected(trial), trial->expected);
	add_count_if(table, has_quiet(trial), trial->quiet);
	table_add_text(table, verdicts[trial->verdict].key)->style = verdicts[trial->verdict].style;
}

static void explain(const struct test_result *trial, struct strbuf *text)
{
	strbuf_truncate(text, 0);
	if (trial->explanation)
		strbuf_printf(text, "%s: %s", trial->workload, trial->explanation);
	if (trial->reason)
		strbuf_add_item(text, "; ", trial->reason);
}

/* Events with the same explanation share a paragraph. */
static void write_explanations(const struct selftest *selftest, const struct text_output *out)
{
	size_t count = selftest->trials.len;
	OWNED_MEMORY bool *written = xcalloc(count, sizeof(*written));
	SCOPED(strbuf) text = { 0 };
	SCOPED(strbuf) other = { 0 };

	for (size_t i = 0; i < count; i++) {
		SCOPED(strbuf) names = { 0 };

		explain(&selftest->trials.at[i], &text);
		if (written[i] || !text.len)
			continue;
		for (size_t j = i; j < count; j++) {
			explain(&selftest->trials.at[j], &other);
			if (strcmp(text.at, strbuf_text(&other)) != 0)
				continue;
			strbuf_add_item(&names, ", ", selftest->trials.at[j].name->text);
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
	size_t totals[TRIAL_STATUS_COUNT] = { 0 };
	bool has_rows = false;

	table_add_columns(&table, columns, ARRAY_SIZE(columns));
	vector_for_each(const struct test_result, trial, &selftest->trials) {
		/* A note says once that there is no PMU. */
		if (verbose || !trial->lacks_pmu) {
			add_row(&table, trial);
			has_rows = true;
		}
		totals[trial->status]++;
	}
	if (has_rows)
		table_write_text(&table, out);

	for (size_t i = 0; i < TRIAL_STATUS_COUNT; i++)
		if (totals[i])
			strbuf_printf(&summary, "%s %zu %s", summary.len ? "," : "", totals[i],
				      looks[i].words);
	if (verbose)
		write_explanations(selftest, out);
	fputc('\n', out->file);
	text_printf(out, STYLE_BOLD, "%zu event%s:%s\n", selftest->trials.len,
		    plural(selftest->trials.len), strbuf_text(&summary));
}

static void write_object(struct json *json, const struct test_result *trial)
{
	json_begin_object(json, NULL);
	json_string(json, "event", trial->name->text);
	json_string(json, "status", looks[trial->status].key);
	if (trial->status == TRIAL_ACTIVE || trial->status == TRIAL_INACTIVE)
		json_signed(json, "count", trial->count);
	else
		json_string(json, "count", NULL);
	if (has_expected(trial))
		json_signed(json, "expected", trial->expected);
	if (has_quiet(trial))
		json_signed(json, "quiet", trial->quiet);
	if (trial->verdict != VERDICT_NONE)
		json_string(json, "verdict", verdicts[trial->verdict].key);
	json_string_if_set(json, "unit", trial->unit);
	json_string_if_set(json, "workload", trial->workload);
	json_string_if_set(json, "reason", trial->reason);
	json_flag_if_set(json, "user-only", trial->user_only);
	json_flag_if_set(json, "scaled", trial->scaled);
	json_end_object(json);
}

void selftest_write_json(const struct selftest *selftest, FILE *file)
{
	struct json json = { .file = file };

	json_begin_array(&json, NULL);
	vector_for_each(const struct test_result, trial, &selftest->trials)
		write_object(&json, trial);
	json_end_array(&json);
}
