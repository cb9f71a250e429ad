/*
 * Imports the metrics for AMD's servers that PerfSpect and APerf have, since AMD publishes no file.
 * Both spell out their events' codes, under names of their own.
 */
#include <inttypes.h>

#include "base/hashmap.h"
#include "base/str.h"
#include "cmd/events/metric_builder.h"
#include "cmd/events/perfmon_event.h"
#include "pmu/host/tables.h"
#include "pmu/metric/formula.h"

/* The kernel counts all of the L3 cache by default, so perf's events have no such terms. */
#define WHOLE_CACHE ",enallcores=0x1,enallslices=0x1,threadmask=0x3"

struct server {
	struct import *import;
	const struct amd_server *cpu;
	const struct event_table *built_in; /* or NULL */
	struct interner names; /* the file's, numbered as `specs` */
	struct strings specs; /* what -e takes for each */
	struct event_builder uncore;
	struct metric_builder metrics;
	struct tables tables;
};

static void server_release(struct server *server)
{
	interner_release(&server->names);
	strings_release(&server->specs);
	event_builder_release(&server->uncore);
	metric_builder_release(&server->metrics);
	tables_release(&server->tables);
}

static void find_built_in(struct server *server)
{
	struct cpu_identity cpu = cpu_range_first(server->cpu->cpus);
	const struct known_tables *all = tables_built_in(&server->tables);

	known_tables_for_each(table, all) {
		if (table->entry.kind == TABLE_CORE && cpu_ranges_include(table->entry.cpus, &cpu))
			server->built_in = tables_load(&server->tables, table);
	}
}

/* The built-in name of a core event, or else its raw code. NULL if the terms are no code. */
static const char *spell_core_event(struct server *server, const char *terms)
{
	struct arena *arena = &server->import->arena;
	uint64_t event = 0, umask = 0, cmask = 0;
	SCOPED(strings) pieces = { 0 };

	str_split(terms, ",=", arena, &pieces);
	for (size_t i = 0; i < pieces.len; i += 2) {
		const char *key = pieces.at[i];
		uint64_t *field = str_equal(key, "event") ? &event :
				  str_equal(key, "umask") ? &umask :
				  str_equal(key, "cmask") ? &cmask :
							    NULL;

		if (!field || i + 1 == pieces.len || !parse_u64(pieces.at[i + 1], field))
			return NULL;
	}
	if (!pieces.len || event > 0xfff || umask > 0xff || cmask > 0xff)
		return NULL;

	uint64_t config = (event & 0xff) | umask << 8 | (event >> 8) << 32;

	for (size_t i = 0; server->built_in && i < server->built_in->count; i++)
		if (server->built_in->events[i].config == config)
			return arena_printf(arena, cmask ? "%s:c%u" : "%s",
					    server->built_in->events[i].name, (unsigned)cmask);
	return arena_printf(arena, "r%" PRIx64, config | cmask << 24);
}

/* Takes "PMU/TERMS/MODIFIERS", with a name= among the terms if `name` is NULL. */
static bool add_event(struct server *server, const char *name, const char *text)
{
	struct arena *arena = &server->import->arena;
	char *modifiers = arena_strdup(arena, text);
	const char *pmu = strsep(&modifiers, "/"), *spec = text;
	char *terms = strsep(&modifiers, "/"), *label = terms ? strstr(terms, ",name='") : NULL;

	if (label) {
		*label = '\0';
		label += strlen(",name='");
		name = strsep(&label, "'");
	}
	if ((name && !terms) || (terms && !modifiers) || strchr(text, '"'))
		return false;
	if (name && str_equal(pmu, "cpu")) {
		if (!(spec = spell_core_event(server, terms)))
			return false;
		spec = *modifiers ? arena_printf(arena, "%s:%s", spec, modifiers) : spec;
	} else if (name) {
		bool is_cache = str_equal(pmu, "l3") || str_equal(pmu, "amd_l3");

		if (is_cache && str_ends_with(terms, WHOLE_CACHE))
			terms[strlen(terms) - strlen(WHOLE_CACHE)] = '\0';
		event_builder_add(&server->uncore,
				  (struct table_event){
					  name, .topic = is_cache ? "cache" : "memory",
					  .pmu = str_after(pmu, "amd_") ?
							 pmu :
							 arena_printf(arena, "amd_%s", pmu),
					  .terms = terms });
		spec = name;
	}
	if (intern_string(&server->names, name ? name : text) == server->specs.len)
		vector_push(&server->specs, spec);
	return true;
}

static void add_name(const char *word, void *context, struct strbuf *out)
{
	const struct server *server = context;
	uint32_t id = interner_find(&server->names, word, strlen(word));

	if (id != HASHMAP_ABSENT)
		strbuf_printf(out, "\"%s\"", server->specs.at[id]);
	else if (str_equal(word, "TXN"))
		strbuf_add_text(out, "unknown('it needs the rate of transactions')");
	else if (str_equal(word, "TSC"))
		strbuf_add_text(out, CYCLES_ON_CPU);
	else
		strbuf_add_text(out, str_equal(word, "SYSTEM_TSC_FREQ") ? "#tsc_hz" : word);
}

/* The power to which counts enter a formula: 0 for a ratio of them. */
static int degree_of(const struct formula *part)
{
	if (!part->operands[0])
		return part->kind == FORMULA_NAME || part->kind == FORMULA_UNKNOWN;

	int left = degree_of(part->operands[part->kind == FORMULA_IF]);
	int right = degree_of(part->operands[1 + (part->kind == FORMULA_IF)]);

	if (part->kind == FORMULA_MULTIPLY || part->kind == FORMULA_DIVIDE)
		return part->kind == FORMULA_MULTIPLY ? left + right : left - right;
	return MAX(left, right);
}

/* PerfSpect writes [NAME], and feeds its formulas with counts per second. */
static const char *translate_expression(struct server *server, const char *expression,
					struct arena *arena)
{
	SCOPED(strbuf) text = { 0 };
	struct error ignored;
	size_t offset = 0;

	for (char *rest = arena_strdup(arena, expression); rest;) {
		strbuf_add_text(&text, strsep(&rest, "["));
		if (rest)
			add_name(strsep(&rest, "]"), server, &text);
	}

	const struct formula *tree = formula_parse(text.at, &offset, NULL, arena, &ignored);

	return arena_printf(arena, tree && degree_of(tree) == 1 ? "(%s) / #elapsed" : "%s",
			    text.at);
}

static void add_perfspect_metric(struct server *server, struct document *document,
				 const json_t *object)
{
	static const char *const units[][2] = {
		{ "(MB/sec)", "MB/s" }, { "(in GHz)", "GHz" }, { "(in ns)", "ns" },
		{ "(watts)", "W" },	{ "%", "%" },
	};
	const char *title = document_name(document, object, "name");
	const char *expression = document_text(document, object, "expression");
	struct metric metric = { .description = title };
	SCOPED(strbuf) name = { 0 };

	if (!expression) {
		document_fail(document, "it has no \"expression\"");
		return;
	}
	strbuf_add_text(&name, title);
	replace_all(&name, "4k+", "coalesced");
	for (size_t i = 0; i < ARRAY_SIZE(units); i++) {
		metric.unit = strstr(title, units[i][0]) ? units[i][1] : metric.unit;
		replace_all(&name, units[i][0], "");
	}
	metric.name = plain_name(&document->arena, name.at);
	metric.formula = translate_expression(server, expression, &document->arena);
	metric.groups = str_after(title, "Pipeline Utilization") ? "PipelineUtilization" : NULL;
	if (strstr(title, "Pipeline Restarts") && strstr(expression, "ex_ret_brn_stalled"))
		metric.defect = "its denominator lacks the restarts; use machine_clears";
	metric_builder_add(&server->metrics, metric, metric_is_percentage(&metric));
}

static bool read_perfspect(struct server *server, const char *path, struct error *err)
{
	struct import *import = server->import;
	const char *list_name = arena_printf(&import->arena, "%s.txt", server->cpu->name);
	const char *list = import_file_beside(import, path, list_name);
	SCOPED(document) document = { 0 };
	SCOPED(strbuf) text = { 0 };
	size_t number = 0;

	/* In PerfSpect's own tree, the two files are in folders named metrics and events. */
	vector_for_each(const char *const, other, &import->files)
		if (!list && str_equal_nocase(str_basename(*other), list_name))
			list = *other;
	if (!list) {
		error_set(err, 0, "'%s' needs the events in %s", import_shown_path(import, path),
			  list_name);
		return error_hint(err, "import a folder that holds both");
	}
	if (!import_read_text(import, list, &text, err) ||
	    !import_check_text(import, list, &text, err) ||
	    !document_open(&document, import, path, err))
		return false;
	for (char *rest = text.at; rest;) {
		char *line = str_trim(strsep(&rest, "\n"));

		number++;
		if (*line && strchr(",;", line[strlen(line) - 1]))
			line[strlen(line) - 1] = '\0';
		if (*line && *line != '#' && !add_event(server, NULL, line))
			return error_set(err, 0, "'%s' is damaged at line %zu: it is no event",
					 import_shown_path(import, list), number);
	}
	if (!json_is_array(document.root))
		document_fail(&document, "it is no array of metrics");
	for (size_t i = 0; i < json_array_size(document.root); i++)
		add_perfspect_metric(server, &document, json_array_get(document.root, i));
	return !document.failed;
}

static bool read_aperf(struct server *server, const char *path, struct error *err)
{
	SCOPED(document) document = { 0 };
	const char *name;
	json_t *value;

	if (!document_open(&document, server->import, path, err))
		return false;

	json_t *events = document_object(&document, document.root, "events");
	json_t *metrics = document_object(&document, document.root, "metrics");

	json_object_foreach(events, name, value)
	{
		if (!json_is_string(value) || !add_event(server, name, json_string_value(value)))
			document_fail(&document, "\"%s\" is no event", name);
	}
	json_object_foreach(metrics, name, value)
	{
		const char *formula = document_text(&document, metrics, name);
		SCOPED(strbuf) text = { 0 };

		rewrite_words(formula ? formula : "", "_", add_name, server, &text);
		metric_builder_add(&server->metrics,
				   (struct metric){ plain_name(&document.arena, name), text.at,
						    .description = arena_printf(
							    &document.arena, "APerf's %s", name) },
				   false);
	}
	return !document.failed;
}

static bool add_server(struct import *import, const struct amd_server *cpu, const char *path,
		       bool is_aperf, struct error *err)
{
	const char *common = is_aperf ? import_file_beside(import, path, "amd_pmu_config.json") :
					NULL;
	SCOPED(server) server = { import, cpu };
	struct cpu_table table = { TABLE_UNCORE,
				   arena_printf(&import->arena, "%s_%s", cpu->name,
						is_aperf ? "aperf" : "perfspect"),
				   cpu->title, cpu->cpus };

	find_built_in(&server);
	if ((common && !read_aperf(&server, common, err)) ||
	    !(is_aperf ? read_aperf : read_perfspect)(&server, path, err))
		return false;
	event_builder_finish(&server.uncore, import, table);
	metric_builder_finish(&server.metrics, import, table);
	return true;
}

static bool import_amd(struct import *import, struct error *err)
{
	for (const struct amd_server *cpu = amd_servers; cpu->name; cpu++) {
		OWNED_MEMORY char *perfspect = xasprintf("%s.json", cpu->name);
		OWNED_MEMORY char *aperf = xasprintf("amd_%s_pmu_config.json", cpu->name);

		vector_for_each(const char *const, path, &import->files) {
			bool is_aperf = str_equal_nocase(str_basename(*path), aperf);

			if ((is_aperf || str_equal_nocase(str_basename(*path), perfspect)) &&
			    !add_server(import, cpu, *path, is_aperf, err))
				return false;
		}
	}
	return true;
}

const struct importer amd_importer = { "amd", "the files for AMD in PerfSpect and APerf",
				       import_amd };
