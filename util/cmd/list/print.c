/* Prints the catalog of events as text or JSON. */
#include "cmd/list/print.h"

#include "base/str.h"
#include "base/table/json.h"
#include "pmu/event/parse_events.h"

/* So that the tables of all kinds line up. */
#define NAME_WIDTH 25
#define STATUS_WIDTH 6
#define PROSE_WIDTH 80

struct status {
	const char *key, *word;
	enum text_style style;
	bool available;
	const char *reason;
};

static struct status status_of(const struct catalog_entry *entry, const struct counter *probe)
{
	if (entry->defect)
		return (struct status){ "unsupported", "no", STYLE_DIM, false, entry->defect };
	if (!probe)
		return (struct status){ "untried", "?", STYLE_DIM };
	if (probe->state == COUNTER_UNSUPPORTED)
		return (struct status){ "unsupported", "no", STYLE_DIM, false, probe->reason };
	if (probe->state == COUNTER_DENIED)
		return (struct status){ "denied", "denied", STYLE_BAD, false, probe->reason };
	if (probe->state == COUNTER_FAILED)
		return (struct status){ "failed", "failed", STYLE_BAD, false, probe->reason };
	if (!probe->fell_back_to_user || event_is_clock(probe->event))
		return (struct status){ "available", "yes", STYLE_GOOD, true };
	return (struct status){ "user-only", "user", STYLE_WARNING, true,
				"this user may not count in the kernel" };
}

/* The entries of one kind. */
struct section {
	const struct probed_catalog *probed;
	const struct event_kind *kind;
	const struct catalog_entry *entries;
	size_t first, count;
	const struct counter *stand_in; /* the one probe of a `tried_once` kind, or NULL */
};

static struct section section_at(const struct probed_catalog *probed, size_t first)
{
	const struct catalog_entry *entries = probed->catalog.entries.at + first;
	struct section section = { probed, entries->kind, entries, first };

	for (; first + section.count < probed->catalog.entries.len &&
	       entries[section.count].kind == section.kind;
	     section.count++)
		if (section.kind->tried_once && !section.stand_in)
			section.stand_in = probed_catalog_counter(probed, first + section.count);
	return section;
}

static const struct counter *own_probe(const struct section *section, size_t i)
{
	return probed_catalog_counter(section->probed, section->first + i);
}

static void add_indented(struct table *table, const char *prefix, const char *text,
			 const char *suffix)
{
	OWNED_MEMORY char *whole = xasprintf("%s%s%s", prefix, text, suffix);

	table_add_text(table, whole)->indent = 2;
}

static bool has_flag(const struct catalog_entry *entry, uint16_t flag)
{
	return entry->vendor_event && entry->vendor_event->flags & flag;
}

static void add_meaning(struct table *table, const struct catalog_entry *entry)
{
	SCOPED(strbuf) meaning = { 0 };

	if (entry->only_on)
		strbuf_printf(&meaning, "(%s only)", entry->only_on);
	if (entry->vendor_event && str_after(entry->pmu, "cpu_"))
		strbuf_printf(&meaning, "%s(%s)", meaning.len ? " " : "", entry->pmu);
	if (has_flag(entry, ENTRY_DEPRECATED))
		strbuf_add_item(&meaning, " ", "(deprecated)");
	if (entry->description)
		strbuf_add_item(&meaning, " ", entry->description);
	if (entry->definition && !entry->metric && !entry->vendor_event)
		strbuf_add_item(&meaning, " = ", entry->definition);
	table_add_text(table, meaning.at);
}

/* Adds a row with a metric's formula, and on a hybrid CPU its PMU. */
static void add_formula(struct table *table, const struct catalog_entry *entry)
{
	OWNED_MEMORY char *formula = xasprintf("= %s", entry->definition);

	if (entry->pmu && str_after(entry->pmu, "cpu_"))
		add_indented(table, "on ", entry->pmu, "");
	else
		table_add_text(table, NULL);
	table_add_text(table, NULL);
	table_add_text(table, formula)->style = STYLE_DIM;
}

static void add_defect(struct table *table, const char *defect)
{
	OWNED_MEMORY char *text = xasprintf("no value: %s", defect);

	table_add_text(table, NULL);
	table_add_text(table, NULL);
	table_add_text(table, text)->style = STYLE_DIM;
}

static void add_rows(struct table *table, const struct section *section, size_t i)
{
	const struct catalog_entry *entry = &section->entries[i];
	bool tried_once = section->kind->tried_once;
	struct status status = status_of(entry,
					 tried_once ? section->stand_in : own_probe(section, i));

	if (entry->mask)
		add_indented(table, ":", entry->mask, entry->is_default ? " (default)" : "");
	else
		table_add_text(table, entry->name)->style = status.available ? STYLE_BOLD :
									       STYLE_PLAIN;
	if (tried_once)
		table_add_text(table, entry->mask ? NULL : entry->topic)->style = STYLE_DIM;
	else
		table_add_text(table, status.word)->style = status.style;
	add_meaning(table, entry);
	if (entry->metric)
		add_formula(table, entry);
	if (entry->defect)
		add_defect(table, entry->defect);
	if (entry->alias) {
		add_indented(table, "or ", entry->alias, "");
		table_end_row(table);
	}
}

static void write_table(const struct section *section, const struct text_output *out)
{
	const struct column columns[] = {
		{ .title = section->kind->title, .min_width = NAME_WIDTH },
		{ .title = section->kind->tried_once ? "Topic" : "Opens",
		  .min_width = STATUS_WIDTH,
		  .optional = true },
		{ .title = "Meaning", .optional = true, .cut = CUT_END },
	};
	SCOPED(table) table = { 0 };

	table_add_columns(&table, columns, ARRAY_SIZE(columns));
	for (size_t i = 0; i < section->count; i++)
		add_rows(&table, section, i);
	table_write_text(&table, out);
	if (section->stand_in) {
		struct status status = status_of(section->entries, section->stand_in);

		text_printf(out, STYLE_DIM, "Opens: ");
		text_printf(out, status.style, "%s", status.word);
		text_printf(out, STYLE_DIM, " (only %s was tried)\n",
			    section->stand_in->event->name);
	}
}

static void write_terms(const struct section *section, const struct text_output *out)
{
	SCOPED(hashmap) written = { 0 };

	for (size_t i = 0; i < section->count; i++) {
		const struct metric_set *set = section->entries[i].metric_set;

		if (!set->terms || !set->terms->name ||
		    hashmap_intern(&written, (uintptr_t)set, i) != i)
			continue;
		text_printf(out, STYLE_PLAIN, "\n");
		text_printf(out, STYLE_DIM, "In the formulas for %s:\n", set->title);
		for (const struct metric_term *term = set->terms; term->name; term++)
			text_printf(out, STYLE_PLAIN, "  %s = %s\n", term->name, term->formula);
	}
	text_printf(out, STYLE_PLAIN, "\n");
	text_printf(out, STYLE_PLAIN,
		    "Measure with 'pmt stat -M NAME', or define one: -M 'name=FORMULA'.\n");
}

static void write_folded(const struct section *section, const struct text_output *out)
{
	struct text_output wrapped = { out->file, out->width ? out->width : PROSE_WIDTH,
				       out->colour };
	SCOPED(interner) topics = { 0 };
	SCOPED(ids) counts = { 0 };
	SCOPED(strbuf) text = { 0 };

	for (size_t i = 0; i < section->count; i++) {
		uint32_t topic = intern_string(&topics, section->entries[i].topic);

		if (topic < counts.len)
			counts.at[topic]++;
		else
			vector_push(&counts, 1);
	}
	for (uint32_t i = 0; i < counts.len; i++)
		strbuf_printf(&text, "%s%s(%u)", i ? " " : "", interner_get(&topics, i),
			      counts.at[i]);
	text_printf(out, STYLE_DIM, "%s: see 'pmt list %s', with --topic NAME for one of\n",
		    section->kind->title, section->kind->name);
	text_write_wrapped(&wrapped, STYLE_PLAIN, "  ", strbuf_text(&text));
}

static void write_syntax(const struct text_output *out)
{
	static const char *const lines[] = {
		"",
		"Also: rNNNN (a raw code), PMU/TERM=VALUE,.../, mem:ADDRESS[/LENGTH][:rwx] and",
		"{A,B} (a group). Add :u to count only user code, or :k for only the kernel.",
		"'pmt list WORD' searches; 'pmt list --explain EVENT' shows what would open.",
		"'pmt list metric' shows the metrics of 'pmt stat -M'.",
	};

	for (size_t i = 0; i < ARRAY_SIZE(lines); i++)
		text_printf(out, STYLE_PLAIN, "%s\n", lines[i]);
}

void list_write_text(const struct probed_catalog *probed, const struct text_output *out)
{
	for (size_t first = 0; first < probed->catalog.entries.len;) {
		struct section section = section_at(probed, first);

		if (first)
			text_printf(out, STYLE_PLAIN, "\n");
		if (probed->folded && section.kind->folded)
			write_folded(&section, out);
		else
			write_table(&section, out);
		if (section.entries->metric)
			write_terms(&section, out);
		first += section.count;
	}
	if (probed->folded)
		write_syntax(out);
}

/* A sum has no single code, nor has an event that needs a unit mask. */
static void write_code(struct json *json, const struct catalog_entry *entry, struct host *host)
{
	SCOPED(event_list) list = { 0 };
	struct error ignored = { 0 };

	if (entry->has_code) {
		json_integer(json, "type", entry->type);
		json_hex(json, "config", entry->config);
		if (entry->config1)
			json_hex(json, "config1", entry->config1);
	} else if (!entry->vendor_event && event_list_parse(&list, host, entry->name, &ignored) &&
		   list.events.len == 1) {
		const struct perf_event_attr *attr = &list.events.at[0].attr;

		json_integer(json, "type", attr->type);
		json_hex(json, "config", attr->config);
		if (attr->config1)
			json_hex(json, "config1", attr->config1);
	} else {
		json_string(json, "type", NULL);
		json_string(json, "config", NULL);
	}
}

static void write_metric(struct json *json, const struct catalog_entry *entry)
{
	const struct metric *metric = entry->metric;
	SCOPED(arena) arena = { 0 };
	SCOPED(strings) groups = { 0 };

	str_split(metric->groups ? metric->groups : "", ";", &arena, &groups);
	json_string(json, "formula", metric->formula);
	json_string(json, "unit", metric->unit);
	if (metric->level) {
		json_integer(json, "level", metric->level);
		json_string(json, "parent", metric->parent);
	}
	json_begin_array(json, "groups");
	for (size_t i = 0; i < groups.len; i++)
		json_string(json, NULL, groups.at[i]);
	json_end_array(json);
	json_string_if_set(json, "threshold", metric->flag);
	json_begin_object(json, "terms");
	for (const struct metric_term *term = entry->metric_set->terms; term && term->name; term++)
		if (!entry->source || strstr(metric->formula, term->name))
			json_string(json, term->name, term->formula);
	json_end_object(json);
}

static void write_object(struct json *json, const struct section *section, size_t i,
			 struct host *host)
{
	const struct catalog_entry *entry = &section->entries[i];
	const struct counter *probe = own_probe(section, i);
	struct status status = status_of(entry, probe ? probe : section->stand_in);

	json_begin_object(json, NULL);
	json_string(json, "name", entry->name);
	json_begin_array(json, "aliases");
	if (entry->alias)
		json_string(json, NULL, entry->alias);
	json_end_array(json);
	json_string(json, "kind", entry->kind->name);
	json_string(json, "pmu", entry->pmu);
	json_string(json, "topic", entry->topic);
	json_string(json, "description", entry->description);
	if (entry->metric)
		write_metric(json, entry);
	else
		json_string_if_set(json, "definition", entry->definition);
	if (entry->mask) {
		json_string(json, "mask", entry->mask);
		json_flag(json, "default", entry->is_default);
	}
	if (!entry->metric)
		write_code(json, entry, host);
	json_string_if_set(json, "source", entry->source);
	json_flag_if_set(json, "deprecated", has_flag(entry, ENTRY_DEPRECATED));
	json_flag_if_set(json, "experimental", has_flag(entry, ENTRY_EXPERIMENTAL));
	json_flag(json, "available", status.available);
	json_string(json, "status", status.key);
	json_string_if_set(json, "only_on", entry->only_on);
	json_flag(json, "tried", probe != NULL);
	json_string_if_set(json, "reason", status.reason);
	json_end_object(json);
}

void list_write_json(const struct probed_catalog *probed, struct host *host, FILE *file)
{
	struct json json = { .file = file };

	json_begin_array(&json, NULL);
	for (size_t first = 0; first < probed->catalog.entries.len;) {
		struct section section = section_at(probed, first);

		for (size_t i = 0; i < section.count; i++)
			write_object(&json, &section, i, host);
		first += section.count;
	}
	json_end_array(&json);
}
