#include "view/selftest.h"

#include "table/json.h"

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

static const struct column columns[] = {
	{ .title = "Event" },
	{ .title = "Count", .right = true },
	{ .title = "", .optional = true },
	{ .title = "Workload", .optional = true, .cut = CUT_END },
};

static void add_row(struct table *table, const struct trial *trial)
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
		table_add_integer(table, trial->count)->style = look->style;
	table_add_text(table, remarks.at);
	table_add_text(table, trial->workload)->style = STYLE_DIM;
}

void selftest_write_text(const struct selftest *selftest, bool verbose,
			 const struct text_output *out)
{
	SCOPED(table) table = { 0 };
	SCOPED(strbuf) summary = { 0 };
	size_t totals[TRIAL_STATUS_COUNT] = { 0 };

	(void)verbose;
	table_add_columns(&table, columns, ARRAY_SIZE(columns));
	vector_for_each(const struct trial, trial, &selftest->trials) {
		add_row(&table, trial);
		totals[trial->status]++;
	}
	table_write_text(&table, out);

	for (size_t i = 0; i < TRIAL_STATUS_COUNT; i++)
		if (totals[i])
			strbuf_printf(&summary, "%s %zu %s", summary.len ? "," : "", totals[i],
				      looks[i].words);
	fputc('\n', out->file);
	text_printf(out, STYLE_BOLD, "%zu events:%s\n", selftest->trials.len,
		    strbuf_text(&summary));
}

static void write_object(struct json *json, const struct trial *trial)
{
	json_begin_object(json, NULL);
	json_string(json, "event", trial->name->text);
	json_string(json, "status", looks[trial->status].key);
	if (trial->status == TRIAL_ACTIVE || trial->status == TRIAL_INACTIVE)
		json_integer(json, "count", trial->count);
	else
		json_string(json, "count", NULL);
	if (trial->unit)
		json_string(json, "unit", trial->unit);
	if (trial->workload)
		json_string(json, "workload", trial->workload);
	if (trial->reason)
		json_string(json, "reason", trial->reason);
	if (trial->user_only)
		json_flag(json, "user-only", true);
	if (trial->scaled)
		json_flag(json, "scaled", true);
	json_end_object(json);
}

void selftest_write_json(const struct selftest *selftest, FILE *file)
{
	struct json json = { .file = file };

	json_begin_array(&json, NULL);
	vector_for_each(const struct trial, trial, &selftest->trials)
		write_object(&json, trial);
	json_end_array(&json);
}
