#include "view/list.h"

#include <inttypes.h>

#include "table/json.h"

/* So that the tables of all kinds line up. */
#define NAME_WIDTH 25
#define STATUS_WIDTH 6

struct status {
	const char *key, *word;
	enum text_style style;
	bool available;
	const char *reason;
};

static struct status status_of(const struct counter *probe)
{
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

static void add_rows(struct table *table, const struct generic_event *event, struct status status)
{
	table_add_text(table, event->name)->style = status.available ? STYLE_BOLD : STYLE_PLAIN;
	table_add_text(table, status.word)->style = status.style;
	table_add_text(table, event->description);
	if (!event->alias)
		return;

	OWNED_MEMORY char *alias = xasprintf("or %s", event->alias);

	table_add_text(table, alias)->indent = 2;
	table_end_row(table);
}

/* Writes the entries of one kind, from `first` on, and returns the index after them. */
static size_t write_kind(const struct catalog *catalog, const struct counter *probes, size_t first,
			 const struct text_output *out)
{
	const struct event_kind *kind = catalog->at[first].kind;
	const struct column columns[] = {
		{ .title = kind->title, .min_width = NAME_WIDTH },
		{ .title = "Opens", .min_width = STATUS_WIDTH },
		{ .title = "Meaning", .cut = CUT_END },
	};
	SCOPED(table) table = { 0 };
	size_t i = first;

	table_add_columns(&table, columns, ARRAY_SIZE(columns));
	for (; i < catalog->len && catalog->at[i].kind == kind; i++)
		add_rows(&table, catalog->at[i].event, status_of(&probes[i]));
	table_write_text(&table, out);
	return i;
}

void list_write_text(const struct catalog *catalog, const struct counter *probes,
		     const struct text_output *out)
{
	for (size_t i = 0; i < catalog->len; i = write_kind(catalog, probes, i, out))
		if (i)
			text_printf(out, STYLE_PLAIN, "\n");
}

void list_write_syntax(const struct text_output *out)
{
	text_printf(out, STYLE_PLAIN, "\n");
	text_printf(out, STYLE_PLAIN,
		    "rNNNN is a raw event: a hexadecimal code from the CPU's manual.\n");
	text_printf(out, STYLE_PLAIN,
		    "Add :u to an event to count only user code, or :k for only the kernel.\n");
}

static void write_object(struct json *json, const struct catalog_entry *entry, struct status status)
{
	const struct generic_event *event = entry->event;
	OWNED_MEMORY char *config = xasprintf("0x%" PRIx64, event->config);

	json_begin_object(json, NULL);
	json_string(json, "name", event->name);
	json_begin_array(json, "aliases");
	if (event->alias)
		json_string(json, NULL, event->alias);
	json_end_array(json);
	json_string(json, "kind", entry->kind->name);
	json_string(json, "description", event->description);
	json_integer(json, "type", event->type);
	json_string(json, "config", config);
	json_flag(json, "available", status.available);
	json_string(json, "status", status.key);
	if (status.reason)
		json_string(json, "reason", status.reason);
	json_end_object(json);
}

void list_write_json(const struct catalog *catalog, const struct counter *probes, FILE *file)
{
	struct json json = { .file = file };

	json_begin_array(&json, NULL);
	for (size_t i = 0; i < catalog->len; i++)
		write_object(&json, &catalog->at[i], status_of(&probes[i]));
	json_end_array(&json);
}
