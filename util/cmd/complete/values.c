/* Offers the values of an option or an operand: events, processes, commands and so on. */
#include "cmd/complete/values.h"

#include <ctype.h>

#include "base/file.h"
#include "base/str.h"
#include "base/table/text.h"
#include "pmu/event/catalog.h"

void completion_add(struct completion *completion, const char *word, const char *description)
{
	size_t typed = strlen(completion->item), known = completion->offered.items.len;

	if (!word ||
	    (completion->ignores_case ? strncasecmp : strncmp)(word, completion->item, typed))
		return;

	/* "sched:" stands for all of its tracepoints until it has been typed. */
	const char *colon = strchr(word + typed, ':');
	OWNED_MEMORY char *shown = xstrndup(word,
					    colon ? (size_t)(colon + 1 - word) : strlen(word));

	if (intern_string(&completion->offered, shown) < known)
		return;
	text_escape(shown, &completion->lines);
	strbuf_add_char(&completion->lines, '\t');
	if (description && !colon)
		text_escape(description, &completion->lines);
	strbuf_add_char(&completion->lines, '\n');
}

void completion_release(struct completion *completion)
{
	interner_release(&completion->offered);
	strbuf_release(&completion->lines);
}

static void complete_commands(struct completion *completion)
{
	const struct command *parent = completion->parent;

	for (const struct command *const *at = parent ? parent->subcommands : NULL; at && *at; at++)
		if ((*at)->summary)
			completion_add(completion, command_word(*at), (*at)->summary);
}

static void complete_models(struct completion *completion)
{
	OWNED(host) *host = host_new();
	SCOPED(strings) names = { 0 };
	SCOPED(strings) titles = { 0 };

	host_list_models(host, &names, &titles);
	for (size_t i = 0; i < names.len; i++)
		completion_add(completion, names.at[i], titles.at[i]);
}

static void complete_processes(struct completion *completion)
{
	SCOPED(arena) arena = { 0 };
	SCOPED(strings) names = { 0 };
	SCOPED(strbuf) comm = { 0 };

	dir_list("/proc", &arena, &names);
	vector_for_each(const char *, name, &names) {
		/* The kernel's threads have no program, and other users' processes hide theirs. */
		if (isdigit((unsigned char)**name) &&
		    access(arena_printf(&arena, "/proc/%s/exe", *name), F_OK) == 0 &&
		    file_read_value(arena_printf(&arena, "/proc/%s/comm", *name), &comm))
			completion_add(completion, *name, comm.at);
	}
}

/* The catalog borrows from the machine. */
struct known_events {
	struct host *host;
	struct catalog catalog;
};

static void known_events_release(struct known_events *known)
{
	catalog_release(&known->catalog);
	host_free(known->host);
}

/* A NULL `kind` finds every event, and no metric. What fails only leaves less to offer. */
static void known_events_find(struct known_events *known, const char *model, const char *kind)
{
	OWNED_MEMORY char *pattern = kind ? xstrdup(kind) : NULL;
	struct catalog_query query = { &pattern, kind != NULL };
	SCOPED(notes) notes = { 0 };
	struct error ignored = { 0 };

	known->host = host_new();
	if (!model || host_set_model(known->host, model, NULL, &ignored))
		catalog_search(&known->catalog, &query, known->host, &notes, &ignored);
}

static void complete_modifiers(struct completion *completion, const char *event)
{
	static const char *const usual[][2] = {
		{ "u", "in user mode only" },
		{ "k", "in the kernel only" },
		{ "p", "with precise samples" },
		{ "P", "with the most precise samples that open" },
	};
	const char *rest = event ? str_after(completion->item, event) : NULL;

	for (size_t i = 0; rest && *rest == ':' && i < ARRAY_SIZE(usual); i++) {
		OWNED_MEMORY char *word = xasprintf("%s:%s", event, usual[i][0]);

		completion_add(completion, word, usual[i][1]);
	}
}

static void complete_events(struct completion *completion)
{
	SCOPED(known_events) known = { 0 };

	known_events_find(&known, completion->model, NULL);
	vector_for_each(const struct catalog_entry, entry, &known.catalog.entries) {
		completion_add(completion, entry->name, entry->description);
		completion_add(completion, entry->alias, entry->description);
		complete_modifiers(completion, entry->name);
		complete_modifiers(completion, entry->alias);
	}
}

static void complete_patterns(struct completion *completion)
{
	event_kinds_for_each(kind)
		completion_add(completion, kind->name, kind->title);
	if (*completion->item)
		complete_events(completion);
}

static void complete_metrics(struct completion *completion)
{
	SCOPED(known_events) known = { 0 };

	known_events_find(&known, completion->model, "metric");
	vector_for_each(const struct catalog_entry, entry, &known.catalog.entries)
		completion_add(completion, entry->name, entry->description);
}

static void complete_pmus(struct completion *completion)
{
	SCOPED(known_events) known = { 0 };

	known_events_find(&known, completion->model, NULL);
	vector_for_each(const struct catalog_entry, entry, &known.catalog.entries)
		completion_add(completion, entry->pmu, NULL);
}

static void complete_topics(struct completion *completion)
{
	SCOPED(known_events) known = { 0 };

	known_events_find(&known, completion->model, NULL);
	vector_for_each(const struct catalog_entry, entry, &known.catalog.entries)
		completion_add(completion, entry->topic, NULL);
}

static const struct value_kind {
	const char *placeholder;
	const char *separators; /* of a list, each of which starts a new item */
	void (*offer)(struct completion *completion);
	const char *words[2];
	const char *left_to_shell;
} value_kinds[] = {
	{ "FILE", .left_to_shell = "files" },
	{ "OLD", .left_to_shell = "files" },
	{ "DIR", .left_to_shell = "folders" },
	{ "PROGRAM", .left_to_shell = "programs" },
	{ "COMMAND", .offer = complete_commands },
	{ "EVENTS", ", {", complete_events },
	{ "EVENT", .offer = complete_events },
	{ "EVENT=PERCENT", .offer = complete_events },
	{ "PATTERN", ",", complete_patterns },
	{ "METRICS", ",", complete_metrics },
	{ "MODEL", .offer = complete_models },
	{ "PMU", .offer = complete_pmus },
	{ "TOPIC", .offer = complete_topics },
	{ "PIDS", ",", complete_processes },
	{ "KEYS", ",+" },
	{ "FIELDS", ",+-:" },
	{ "STYLE", "," },
	{ "METHOD", .words = { "fp", "dwarf" } },
	{ "SYNTAX", .words = { "att", "intel" } },
};

static void complete_kind(struct completion *completion, const struct value_kind *kind,
			  const struct option_spec *spec)
{
	SCOPED(strings) names = { 0 };

	if (kind->offer)
		kind->offer(completion);
	for (size_t i = 0; i < ARRAY_SIZE(kind->words); i++)
		completion_add(completion, kind->words[i], NULL);
	if (spec)
		option_add_values(spec, &names);
	vector_for_each(const char *, name, &names)
		completion_add(completion, *name, NULL);
}

void completion_add_values(struct completion *completion, const char *placeholder,
			   const struct option_spec *spec)
{
	struct value_kind kind = { 0 };

	for (size_t i = 0; placeholder && i < ARRAY_SIZE(value_kinds); i++)
		if (str_equal(value_kinds[i].placeholder, placeholder))
			kind = value_kinds[i];
	for (const char *at = completion->item; kind.separators && *at; at++)
		if (strchr(kind.separators, *at))
			completion->item = at + 1;
	completion->left_to_shell = kind.left_to_shell;
	complete_kind(completion, &kind, spec);
	if (!completion->lines.len) {
		completion->ignores_case = true;
		complete_kind(completion, &kind, spec);
	}
}
