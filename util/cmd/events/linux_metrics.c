/* Translates perf's metrics, with their thresholds and their tree, into pmt's grammar. */
#include "cmd/events/linux_metrics.h"

#include "base/str.h"
#include "cmd/events/intel_metrics.h"

struct translation {
	struct metric_builder *builder;
	struct arena *arena;
	const struct cpu_identity *cpu;
};

/* As in perf: the same part, in that revision or a later one. */
static bool matches_midr(uint64_t midr, const struct cpu_identity *cpu)
{
	return cpu->arch == ARCH_ARM64 && cpu->family == midr >> 24 &&
	       cpu->model == (midr >> 4 & 0xfff) &&
	       cpu->stepping >= ((midr >> 16 & 0xf0) | (midr & 0xf));
}

uint64_t linux_matched_midr(const char *text, const struct cpu_identity *cpu)
{
	uint64_t latest = 0;

	while ((text = strstr(text, ASKS_FOR_CPU))) {
		text += strlen(ASKS_FOR_CPU);

		uint64_t midr = strtoull(text, NULL, 16);

		if (matches_midr(midr, cpu))
			latest = MAX(latest, midr);
	}
	return latest;
}

/* Appends the formula with 1 or 0 in place of each question about the CPU. */
static void answer_for_cpu(const char *formula, const struct cpu_identity *cpu, struct strbuf *out)
{
	for (const char *call; (call = strstr(formula, ASKS_FOR_CPU));) {
		char *end;
		uint64_t midr = strtoull(call + strlen(ASKS_FOR_CPU), &end, 16);

		if (*end != ')')
			break;
		strbuf_add(out, formula, (size_t)(call - formula));
		strbuf_printf(out, "(%d)", matches_midr(midr, cpu));
		formula = end + 1;
		if (str_after(formula, " ^ 1)")) {
			strbuf_add_text(out, " == 0");
			formula += strlen(" ^ 1");
		}
	}
	strbuf_add_text(out, formula);
}

/* perf writes PMU/TERMS/ with '@', and a backslash before punctuation. */
static void add_event(const struct translation *translation, const char *word, struct strbuf *out)
{
	static const char *const classes[] = { "topdown-retiring", "topdown-heavy-ops" };
	SCOPED(strbuf) name = { 0 };

	strbuf_add_text(&name, word);
	replace_all(&name, "\\", "");
	replace_all(&name, "@", "/");
	for (size_t i = 0; i < ARRAY_SIZE(classes); i++)
		if (strstr(name.at, classes[i]))
			strings_add_once(&translation->builder->aliases, classes[i]);
	if (str_ends_with(name.at, ":R") || str_ends_with(name.at, "/R"))
		strbuf_add_text(out, NO_LATENCY);
	else
		intel_add_event(translation->builder, name.at, out);
}

static void translate_word(const char *word, void *context, struct strbuf *out)
{
	static const char *const words[][2] = {
		{ "if", "if" },
		{ "else", "else" },
		{ "min", "min" },
		{ "max", "max" },
		{ "d_ratio", "d_ratio" },
		{ "has_event", "has" },
		{ "source_count", "boxes" },
		{ "duration_time", "#elapsed" },
		{ "TSC", CYCLES_ON_CPU },
		{ "#SYSTEM_TSC_FREQ", "#tsc_hz" },
		{ "#num_packages", "#sockets" },
		{ "#num_cores", "(#cores_per_socket * #sockets)" },
		{ "#num_dies", "(#dies_per_socket * #sockets)" },
		{ "#num_cpus_online", "#cpus" },
		{ "#num_cpus", "#cpus" },
	};
	const struct translation *translation = context;

	for (size_t i = 0; i < ARRAY_SIZE(words); i++) {
		if (str_equal_nocase(word, words[i][0])) {
			strbuf_add_text(out, words[i][1]);
			return;
		}
	}
	if (*word == '#')
		strbuf_add_text(out, word);
	else if (str_after(word, "tma_"))
		strbuf_printf(out, "'%s'", word + strlen("tma_"));
	else
		add_event(translation, word, out);
}

static const char *translate(const struct translation *translation, const char *formula)
{
	SCOPED(strbuf) source = { 0 };
	SCOPED(strbuf) text = { 0 };
	struct translation copy = *translation;

	if (!formula)
		return NULL;
	answer_for_cpu(formula, translation->cpu, &source);
	rewrite_words(source.at, "_.:@\\", translate_word, &copy, &text);
	replace_all(&text, "&", " and ");
	replace_all(&text, "|", " or ");
	return arena_strdup(translation->arena, text.at);
}

/* A node is in the group TopdownL<n>, and in tma_<parent>_group. */
static void place_in_tree(struct metric *metric, const char *details,
			  const struct event_builder *core, struct arena *arena)
{
	const char *sample = details ? strstr(details, "Sample with: ") : NULL;
	SCOPED(strings) groups = { 0 };

	str_split(metric->groups ? metric->groups : "", ";", arena, &groups);
	for (size_t i = 0; i < groups.len; i++) {
		const char *parent = str_after(groups.at[i], "tma_");

		metric->level |= str_after(groups.at[i], "TopdownL") != NULL;
		if (parent && *parent != 'L' && str_ends_with(parent, "_group"))
			metric->parent = arena_strndup(arena, parent,
						       strlen(parent) - strlen("_group"));
	}
	if (!metric->level || !metric_is_percentage(metric) || str_after(metric->name, "info_")) {
		metric->level = 0;
		metric->parent = NULL;
		return;
	}
	metric->title = node_title(arena, metric->name);
	metric->meaning = node_meaning(arena, metric->title,
				       details ? details : metric->description);
	intel_set_record(metric,
			 sample ? first_sentence(arena, sample + strlen("Sample with: ")) : NULL,
			 core, arena);
	intel_complete_node(metric);
}

/* From "100%", "1percent of slots" or "6.1e-5MiB". */
static void set_unit(struct metric *metric, const char *text)
{
	char *unit;

	metric->scale = strtod(text, &unit);
	metric->unit = *unit ? unit : NULL;
	if (*unit == '%' || str_after(unit, "percent")) {
		metric->unit = "%";
		metric->scale /= 100;
	}
	if (metric->scale == 1 || !(metric->scale > 0))
		metric->scale = 0;
}

void linux_add_metric(struct metric_builder *builder, struct document *document,
		      const json_t *object, const struct event_builder *core,
		      const struct cpu_identity *cpu)
{
	struct translation translation = { builder, &document->arena, cpu };
	const char *name = document_name(document, object, "MetricName");
	const char *formula = document_text(document, object, "MetricExpr");
	const char *unit = document_text(document, object, "ScaleUnit");
	const char *unprefixed = str_after(name, "tma_");
	struct metric metric = {
		unprefixed ? unprefixed : name,
		translate(&translation, formula),
		.description = metric_summary(&document->arena,
					      document_text(document, object, "BriefDescription")),
		.flag = translate(&translation, document_text(document, object, "MetricThreshold")),
		.groups = document_text(document, object, "MetricGroup"),
	};

	if (!formula) {
		document_fail(document, "it has no \"MetricExpr\"");
		return;
	}
	if (strstr(formula, "=?")) {
		metric.formula = formula;
		metric.defect = "perf repeats it for each chip or core, and pmt does not";
	}
	if (unit)
		set_unit(&metric, unit);
	if (unprefixed)
		place_in_tree(&metric, document_text(document, object, "PublicDescription"), core,
			      &document->arena);
	metric_builder_add(builder, metric, false);
}
