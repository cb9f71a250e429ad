/* Translates Intel's metrics, with their thresholds and their tree, into pmt's grammar. */
#include "cmd/events/intel_metrics.h"

#include "base/str.h"

#define MEMORY_STALLS                                               \
	"TOPDOWN.MEMORY_BOUND_SLOTS;CYCLE_ACTIVITY.STALLS_MEM_ANY;" \
	"CYCLE_ACTIVITY.STALLS_LDM_PENDING"

#define LATENCY_SUFFIX ":retire_latency"

struct translation {
	struct metric_builder *builder;
	struct document *document, *latencies;
	const json_t *metrics, *object;
	bool is_tma;
};

/* The kernel's names for the shares of slots. */
static const char *const slot_classes[][2] = {
	{ "TOPDOWN.SLOTS:perf_metrics", "slots" },
	{ "PERF_METRICS.RETIRING", "topdown-retiring" },
	{ "PERF_METRICS.BAD_SPECULATION", "topdown-bad-spec" },
	{ "PERF_METRICS.FRONTEND_BOUND", "topdown-fe-bound" },
	{ "PERF_METRICS.BACKEND_BOUND", "topdown-be-bound" },
	{ "PERF_METRICS.HEAVY_OPERATIONS", "topdown-heavy-ops" },
	{ "PERF_METRICS.BRANCH_MISPREDICTS", "topdown-br-mispredict" },
	{ "PERF_METRICS.FETCH_LATENCY", "topdown-fetch-lat" },
	{ "PERF_METRICS.MEMORY_BOUND", "topdown-mem-bound" },
};

/* Names that are in no file of events. The formulas take energy in steps of 61 or 15.6 uJ. */
static const char *const known_names[][2] = {
	{ "HYPERTHREADING_ON", "#smt_on" },
	{ "THREADS_PER_CORE", "#threads_per_core" },
	{ "DURATIONTIMEINSECONDS", "#elapsed" },
	{ "DURATIONTIMEINMILLISECONDS", "(1000 * #elapsed)" },
	{ "SOCKET_COUNT", "#sockets" },
	{ "CORES_PER_SOCKET", "#cores_per_socket" },
	{ "CHAS_PER_SOCKET", "boxes(UNC_CHA_CLOCKTICKS)" },
	{ "system.sockets[0].cpus.count * system.socket_count", "#cpus" },
	{ "TSC", CYCLES_ON_CPU },
	{ "FREERUN_PKG_ENERGY_STATUS", "('power/energy-pkg/' * 1e6 / 61)" },
	{ "UNC_PKG_ENERGY_STATUS", "('power/energy-pkg/' * 1e6 / 61)" },
	{ "FREERUN_DRAM_ENERGY_STATUS", "('power/energy-ram/' * 1e6 / 15.6)" },
	{ "#NA", "unknown('Intel gives no value for this case')" },
};

void intel_add_event(struct metric_builder *builder, const char *name, struct strbuf *out)
{
	/* A thread has half of its core, and all of it while its sibling is halted. */
	static const struct metric_term core_clocks = {
		"CORE_CLOCKS",
		"CPU_CLK_UNHALTED.THREAD_ANY if #core_wide else CPU_CLK_UNHALTED.THREAD * "
		"(1 + CPU_CLK_UNHALTED.ONE_THREAD_ACTIVE / CPU_CLK_UNHALTED.REF_XCLK)"
	};
	static const struct metric_term core_recovery = {
		"CORE_RECOVERY",
		"INT_MISC.RECOVERY_CYCLES_ANY if permitted(INT_MISC.RECOVERY_CYCLES_ANY) "
		"else OWN_RECOVERY"
	};
	static const struct metric_term own_recovery = {
		"OWN_RECOVERY", "2 * INT_MISC.RECOVERY_CYCLES",
		"this thread's recovery cycles stand in for the core's, which this user may not count",
		"counting both threads of a core needs CAP_PERFMON, or kernel.perf_event_paranoid at 0"
	};

	if (str_equal(name, "CPU_CLK_UNHALTED.THREAD_ANY")) {
		metric_builder_add_term(builder, core_clocks);
		name = core_clocks.name;
	} else if (str_equal(name, "INT_MISC.RECOVERY_CYCLES_ANY")) {
		metric_builder_add_term(builder, core_recovery);
		metric_builder_add_term(builder, own_recovery);
		name = core_recovery.name;
	}
	strbuf_printf(out, "'%s'", name);
}

static void add_latency(struct translation *translation, const char *event, struct strbuf *out)
{
	struct document *latencies = translation->latencies;
	const json_t *data = json_object_get(json_object_get(latencies->root, "Data"), event);
	const json_t *mean = json_object_get(data, "MEAN");
	struct metric_term term = {
		arena_printf(&latencies->arena, "%s.LATENCY", event),
		arena_printf(&latencies->arena, "%.15g", json_number_value(mean)),
		"Intel's typical latencies stand in for those of this run",
	};

	if (json_is_number(mean))
		metric_builder_add_term(translation->builder, term);
	strbuf_add_text(out, json_is_number(mean) ? term.name : NO_LATENCY);
}

static void add_event(struct translation *translation, const char *name, struct strbuf *out)
{
	OWNED_MEMORY char *bare = xstrndup(name, strcspn(name, ":"));

	for (size_t i = 0; i < ARRAY_SIZE(slot_classes); i++) {
		if (str_equal(name, slot_classes[i][0])) {
			strings_add_once(&translation->builder->aliases, slot_classes[i][1]);
			strbuf_add_text(out, slot_classes[i][1]);
			return;
		}
	}
	if (str_ends_with(name, LATENCY_SUFFIX))
		add_latency(translation, bare, out);
	else if (str_ends_with(name, ":one_unit"))
		strbuf_printf(out, "('%s' / boxes('%s') / #sockets)", bare, bare);
	else if (str_ends_with(name, ":percore"))
		strbuf_add_text(out, "unknown('it compares one thread with the sum of its core')");
	else
		intel_add_event(translation->builder, name, out);
}

/* The value of `key` in the element of `list` that has this alias, or NULL. */
static const char *find_alias(const json_t *list, const char *alias, const char *key)
{
	for (size_t i = 0; i < json_array_size(list); i++) {
		const json_t *element = json_array_get(list, i);
		const char *own = json_string_value(json_object_get(element, "Alias"));

		if (own && str_equal(own, alias))
			return json_string_value(json_object_get(element, key));
	}
	return NULL;
}

static void translate_word(const char *word, void *context, struct strbuf *out)
{
	struct translation *translation = context;
	struct document *document = translation->document;
	const json_t *object = translation->object;
	const char *event = find_alias(document_array(document, object, "Events"), word, "Name");
	const char *constant = find_alias(document_array(document, object, "Constants"), word,
					  "Name");
	const char *name = event ? event : constant ? constant : word;
	double number;

	/* a[0] is the count of the first socket, for which the mean stands in. */
	if (str_equal(strchrnul(word, '['), "[0]")) {
		strbuf_add_char(out, '(');
		translate_word(arena_strndup(&document->arena, word, strlen(word) - strlen("[0]")),
			       context, out);
		strbuf_add_text(out, " / #sockets)");
		return;
	}
	for (size_t i = 0; i < ARRAY_SIZE(known_names); i++) {
		if (str_equal(name, known_names[i][0])) {
			strbuf_add_text(out, known_names[i][1]);
			return;
		}
	}
	/* The TopDown formulas mean the ticks that have passed, and the others mean Hz. */
	if (str_equal(name, "SYSTEM_TSC_FREQ"))
		strbuf_add_text(out, translation->is_tma ? "(#tsc_hz * #elapsed)" : "#tsc_hz");
	else if (event)
		add_event(translation, event, out);
	else
		strbuf_printf(out, constant && !parse_real(name, &number) ? "#%s" : "%s", name);
}

static void respell_operators(struct strbuf *text)
{
	static const char *const spellings[][2] = {
		{ "> =", ">=" }, { "< =", "<=" },  { "&&", "&" },
		{ "||", "|" },	 { "&", " and " }, { "|", " or " },
	};

	for (size_t i = 0; i < ARRAY_SIZE(spellings); i++)
		replace_all(text, spellings[i][0], spellings[i][1]);
}

static const char *translate_formula(struct translation *translation, const char *formula)
{
	SCOPED(strbuf) source = { 0 };
	SCOPED(strbuf) text = { 0 };

	strbuf_add_text(&source, formula);
	respell_operators(&source);
	rewrite_words(source.at, "_.[]", translate_word, translation, &text);
	replace_all(&text, "(1000 * #elapsed) / 1000 )", "#elapsed )");
	/* Some formulas ask whether there is a latency, and else estimate it. */
	replace_all(&text, NO_LATENCY " >= 0", "0");
	return arena_strdup(&translation->document->arena, text.at);
}

static bool is_percent(struct document *document, const json_t *object)
{
	const char *unit = document_text(document, object, "UnitOfMeasure");

	return unit && str_equal(unit, "percent");
}

static const json_t *find_by_legacy_name(const struct translation *translation, const char *name)
{
	for (size_t i = 0; i < json_array_size(translation->metrics); i++) {
		const json_t *object = json_array_get(translation->metrics, i);
		const char *own = json_string_value(json_object_get(object, "LegacyName"));

		if (own && str_equal(own, name))
			return object;
	}
	return NULL;
}

/* With aliases, a threshold is in the units that Intel shows; with whole names, a fraction. */
static void translate_threshold_word(const char *word, void *context, struct strbuf *out)
{
	struct translation *translation = context;
	struct document *document = translation->document;
	const json_t *aliases = json_object_get(json_object_get(translation->object, "Threshold"),
						"ThresholdMetrics");
	const char *aliased = find_alias(aliases, word, "Value");
	OWNED_MEMORY char *with_unit = xasprintf("%s(%%)", word);
	const json_t *object = find_by_legacy_name(translation, aliased ? aliased : with_unit);

	object = object ? object : find_by_legacy_name(translation, word);

	const char *name = json_string_value(json_object_get(object, "MetricName"));

	if (name)
		strbuf_printf(out, aliased && is_percent(document, object) ? "(100 * %s)" : "%s",
			      plain_name(&document->arena, name));
	else if (str_equal(word, "and") || str_equal(word, "or"))
		strbuf_add_text(out, word);
	else
		strbuf_add_text(out, "unknown('its threshold names no metric')");
}

static const char *translate_threshold(struct translation *translation)
{
	struct document *document = translation->document;
	const json_t *threshold = json_object_get(translation->object, "Threshold");
	const char *formula = json_is_object(threshold) ?
				      document_text(document, threshold, "Formula") :
				      NULL;
	SCOPED(strbuf) source = { 0 };
	SCOPED(strbuf) text = { 0 };

	if (!formula)
		return NULL;
	strbuf_add_text(&source, formula);
	respell_operators(&source);
	replace_all(&source, "(%)", "");
	rewrite_words(source.at, "_.", translate_threshold_word, translation, &text);
	return arena_strdup(&document->arena, text.at);
}

void intel_set_record(struct metric *metric, const char *names, const struct event_builder *core,
		      struct arena *arena)
{
	SCOPED(strings) candidates = { 0 };

	str_split(names ? names : "", ";", arena, &candidates);
	for (size_t i = 0; i < candidates.len && !metric->record; i++) {
		const char *name = candidates.at[i];
		/* _PS is an old way to ask for precise samples. */
		size_t length = str_ends_with(name, "_PS") ? strlen(name) - 3 : strcspn(name, ":");
		const struct table_event *event =
			event_builder_find(core, arena_strndup(arena, name, length));

		if (event)
			metric->record = arena_printf(arena, "%s%s", event->name,
						      event->flags & ENTRY_PRECISE ? ":P" : "");
	}
	if (!metric->record && !metric->parent)
		metric->record = "cycles";
}

void intel_complete_node(struct metric *metric)
{
	/* Stores wait beside the other causes of Store_Bound, and not instead of them. */
	metric->overlaps = str_equal(metric->name, "store_latency");
	/* Intel has renamed this node on servers, and perf has not. */
	if (str_equal(metric->name, "l3_miss_bound"))
		metric->alias = "dram_bound";
}

static void add_names_of_perf(struct metric *metric, struct arena *arena)
{
	if (str_after(metric->name, "bottleneck_"))
		metric->alias = arena_printf(arena, "info_%s", metric->name);
	if (metric->parent && str_equal(metric->parent, "l3_miss_bound"))
		metric->groups = arena_printf(arena, "dram_bound_group;%s",
					      metric->groups ? metric->groups : "");
}

static bool is_node(const char *name, const struct translation *translation)
{
	return translation->is_tma && !str_after(name, "info_") && !str_after(name, "bottleneck_");
}

static void add_metric(struct translation *translation, const struct event_builder *core)
{
	struct document *document = translation->document;
	struct arena *arena = &document->arena;
	const json_t *object = translation->object;
	const char *name = document_name(document, object, "MetricName");
	const char *category = document_text(document, object, "Category");
	const char *formula = document_text(document, object, "Formula");
	const char *parent = document_text(document, object, "ParentCategory");
	const char *description = document_text(document, object, "BriefDescription");
	struct metric metric = { plain_name(arena, name), "",
				 document_text(document, object, "UnitOfMeasure"),
				 metric_summary(arena, description),
				 .groups = document_text(document, object, "MetricGroup") };

	translation->is_tma = category && str_equal(category, "TMA");
	if (formula)
		metric.formula = translate_formula(translation, formula);
	else
		metric.defect = "Intel gives it no formula";
	metric.flag = translate_threshold(translation);
	metric.unit = is_percent(document, object) ? "%" : metric.unit;
	if (is_node(metric.name, translation)) {
		metric.level = 1;
		metric.title = node_title(arena, name);
		metric.parent = parent ? plain_name(arena, parent) : NULL;
		metric.meaning = node_meaning(arena, metric.title, description);
		intel_set_record(&metric, document_text(document, object, "LocateWith"), core,
				 arena);
		/* Intel names no event here, and the parent's cannot tell memory from the core. */
		if (str_equal(metric.name, "memory_bound"))
			intel_set_record(&metric, MEMORY_STALLS, core, arena);
		intel_complete_node(&metric);
	}
	add_names_of_perf(&metric, arena);
	metric_builder_add(translation->builder, metric, is_percent(document, object));
}

bool intel_add_metrics(struct import *import, struct cpu_table table, struct document *document,
		       struct document *latencies, const struct event_builder *core)
{
	SCOPED(metric_builder) builder = { 0 };
	struct translation translation = { &builder, document, latencies,
					   document_array(document, document->root, "Metrics") };

	if (!translation.metrics)
		return document_fail(document, "it has no \"Metrics\"");
	for (size_t i = 0; i < json_array_size(translation.metrics) && !document->failed; i++) {
		translation.object = json_array_get(translation.metrics, i);
		add_metric(&translation, core);
	}
	if (!document->failed)
		metric_builder_finish(&builder, import, table);
	return !document->failed;
}
