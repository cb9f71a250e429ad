/* Checks the formulas of a vendor's metrics, shortens them, and orders the TopDown tree. */
#include "cmd/events/metric_builder.h"

#include <ctype.h>

#include "base/hashmap.h"
#include "base/str.h"
#include "cmd/events/document.h"
#include "pmu/metric/formula.h"

#define MAX_METRICS 4096

struct metric *metric_builder_find(const struct metric_builder *builder, const char *name)
{
	vector_for_each(struct metric, metric, &builder->metrics)
		if (str_equal_nocase(metric->name, name))
			return metric;
	return NULL;
}

void metric_builder_add(struct metric_builder *builder, struct metric metric, bool is_times_100)
{
	const char **texts[] = { &metric.name,	      &metric.formula, &metric.unit,
				 &metric.description, &metric.title,   &metric.parent,
				 &metric.flag,	      &metric.meaning, &metric.record,
				 &metric.groups,      &metric.alias,   &metric.defect };

	if (!*metric.name || builder->metrics.len == MAX_METRICS ||
	    metric_builder_find(builder, metric.name))
		return;
	for (size_t i = 0; i < ARRAY_SIZE(texts); i++)
		*texts[i] = arena_strdup(&builder->arena, *texts[i]);
	if (is_times_100 && !metric.defect)
		metric.formula = arena_printf(&builder->arena, "(%s) / 100", metric.formula);
	vector_push(&builder->metrics, metric);
}

void metric_builder_add_term(struct metric_builder *builder, struct metric_term term)
{
	struct arena *arena = &builder->arena;

	vector_for_each(const struct metric_term, known, &builder->terms)
		if (str_equal(known->name, term.name))
			return;
	vector_push(&builder->terms, (struct metric_term){ arena_strdup(arena, term.name),
							   arena_strdup(arena, term.formula),
							   term.caveat, term.hint });
}

void metric_builder_release(struct metric_builder *builder)
{
	vector_release(&builder->metrics);
	vector_release(&builder->terms);
	strings_release(&builder->aliases);
	arena_release(&builder->arena);
}

/* The formulas of all metrics, in which equal parts are one node. */
struct forest {
	struct interner keys;
	VECTOR(const struct formula *) nodes;
	struct hashmap metric_by_node;
	const struct metric_builder *builder;
	struct arena arena;
};

static void forest_release(struct forest *forest)
{
	interner_release(&forest->keys);
	vector_release(&forest->nodes);
	hashmap_release(&forest->metric_by_node);
	arena_release(&forest->arena);
}

static const struct formula *share(struct forest *forest, struct formula part)
{
	uint64_t numbers[5] = { part.kind };
	SCOPED(strbuf) key = { 0 };

	memcpy(&numbers[1], &part.number, sizeof(part.number));
	for (size_t i = 0; i < ARRAY_SIZE(part.operands) && part.operands[i]; i++)
		numbers[2 + i] = part.operands[i]->id;
	part.name = part.operands[0] ? NULL : part.name;
	strbuf_add(&key, numbers, sizeof(numbers));
	strbuf_add_text(&key, part.name ? part.name : "");
	part.id = intern_bytes(&forest->keys, key.at, key.len);
	if (part.id == forest->nodes.len) {
		part.name = arena_strdup(&forest->arena, part.name);
		vector_push(&forest->nodes, arena_copy(&forest->arena, &part, sizeof(part)));
	}
	return forest->nodes.at[part.id];
}

static bool is_hundred(const struct formula *part)
{
	return part && part->kind == FORMULA_NUMBER && part->number == 100;
}

/* The product without its factor of 100, or NULL if it has none. */
static const struct formula *without_hundred(struct forest *forest, const struct formula *part)
{
	if (!part || (part->kind != FORMULA_MULTIPLY && part->kind != FORMULA_DIVIDE))
		return NULL;
	if (part->kind == FORMULA_MULTIPLY &&
	    (is_hundred(part->operands[0]) || is_hundred(part->operands[1])))
		return part->operands[is_hundred(part->operands[0])];

	const struct formula *left = without_hundred(forest, part->operands[0]);

	return left ? share(forest, (struct formula){ part->kind, { left, part->operands[1] } }) :
		      NULL;
}

static const struct formula *add_tree(struct forest *forest, const struct formula *tree)
{
	struct formula part = *tree;
	const struct formula *simpler = NULL;

	for (size_t i = 0; i < ARRAY_SIZE(part.operands) && part.operands[i]; i++)
		part.operands[i] = add_tree(forest, part.operands[i]);
	if (part.kind == FORMULA_IF && part.operands[0] && part.operands[0]->kind == FORMULA_NUMBER)
		simpler = part.operands[part.operands[0]->number != 0 ? 1 : 2];
	else if (part.kind == FORMULA_DIVIDE && is_hundred(part.operands[1]))
		simpler = without_hundred(forest, part.operands[0]);
	return simpler ? simpler : share(forest, part);
}

/* Returns NULL and sets `why` if the text does not parse. */
static const struct formula *add_text(struct forest *forest, const char *text, struct error *why)
{
	SCOPED(arena) scratch = { 0 };
	size_t offset = 0;
	const struct formula *tree = formula_parse(text, &offset, NULL, &scratch, why);

	if (tree && text[offset])
		error_set(why, 0, "bad formula: it has a stray comma");
	return tree && !text[offset] ? add_tree(forest, tree) : NULL;
}

static const char *name_of(const struct formula *part, void *context)
{
	const struct forest *forest = context;
	uint32_t index = hashmap_get(&forest->metric_by_node, part->id);

	return index == HASHMAP_ABSENT ? NULL : forest->builder->metrics.at[index].name;
}

static const char *write_text(struct forest *forest, const struct formula *node,
			      struct arena *arena)
{
	SCOPED(strbuf) text = { 0 };

	formula_write(node, name_of, forest, &text);
	return arena_strdup(arena, text.at);
}

/* A part that is one event, or holds none, reads better as it is. */
static bool is_worth_naming(const struct formula *node)
{
	for (size_t i = 0; i < ARRAY_SIZE(node->operands) && node->operands[i]; i++)
		if (node->operands[i]->kind == FORMULA_NAME || node->operands[i]->depth > 2)
			return true;
	return false;
}

static void rewrite_formulas(struct metric_builder *builder, struct import *import)
{
	SCOPED(forest) forest = { .builder = builder };
	OWNED_MEMORY const struct formula **roots = xcalloc(builder->metrics.len, sizeof(void *));
	struct error why;

	for (uint32_t i = 0; i < builder->metrics.len; i++) {
		struct metric *metric = &builder->metrics.at[i];

		if (!metric->defect && !(roots[i] = add_text(&forest, metric->formula, &why)))
			metric->defect = arena_printf(&builder->arena, "%s, near '%.40s'",
						      why.message,
						      why.excerpt + why.excerpt_offset);
		import->defect_count += !roots[i];
		if (roots[i] && !metric->scale && is_worth_naming(roots[i]))
			hashmap_intern(&forest.metric_by_node, roots[i]->id, i);
	}
	for (size_t i = 0; i < builder->metrics.len; i++) {
		struct metric *metric = &builder->metrics.at[i];
		const struct formula *flag = metric->flag ? add_text(&forest, metric->flag, &why) :
							    NULL;

		if (roots[i])
			metric->formula = write_text(&forest, roots[i], &builder->arena);
		/* Without its threshold a node would pass for a bottleneck at any size. */
		if (metric->flag)
			metric->flag = flag ? write_text(&forest, flag, &builder->arena) :
					      "unknown('its threshold does not parse')";
	}
}

static bool is_child_of(const struct metric *metric, const char *parent)
{
	if (!metric->parent || !parent)
		return metric->parent == parent;
	return str_equal(metric->parent, parent);
}

/* Appends the nodes under `parent`, depth first, and sets their levels. */
static void add_children(const struct metric_builder *from, struct metric_builder *to,
			 const char *parent, uint8_t level)
{
	vector_for_each(struct metric, metric, &from->metrics) {
		if (!metric->level || level == UINT8_MAX || !is_child_of(metric, parent))
			continue;
		metric->level = level;
		vector_push(&to->metrics, *metric);
		vector_last(&to->metrics)->groups =
			arena_printf(&to->arena, "%s%sL%u_group%s%s%s",
				     metric->groups ? metric->groups : "",
				     metric->groups ? ";" : "", level, parent ? ";" : "",
				     parent ? parent : "", parent ? "_group" : "");
		add_children(from, to, metric->name, level + 1);
	}
}

void metric_builder_finish(struct metric_builder *builder, struct import *import,
			   struct cpu_table table)
{
	SCOPED(metric_builder) ordered = { 0 };

	rewrite_formulas(builder, import);
	add_children(builder, &ordered, NULL, 1);
	vector_for_each(const struct metric, metric, &builder->metrics) {
		if (metric_builder_find(&ordered, metric->name))
			continue;
		/* A node whose parent is missing is a metric like any other. */
		vector_push(&ordered.metrics, *metric);
		vector_last(&ordered.metrics)->level = 0;
		vector_last(&ordered.metrics)->parent = NULL;
	}
	vector_push(&ordered.metrics, (struct metric){ 0 });
	vector_push(&builder->terms, (struct metric_term){ 0 });
	vector_push(&builder->aliases, NULL);
	table.kind = TABLE_METRICS;
	import_add_table(import, table,
			 &(struct metric_set){
				 table.title, *builder->aliases.at ? builder->aliases.at : NULL,
				 .metrics = ordered.metrics.at, .terms = builder->terms.at });
}

void rewrite_words(const char *text, const char *word_characters,
		   void (*rewrite)(const char *word, void *context, struct strbuf *out),
		   void *context, struct strbuf *out)
{
	strbuf_add_text(out, "");
	while (*text) {
		bool is_word = isalpha((unsigned char)*text) || *text == '_' || *text == '#';
		size_t length = 1;

		if (is_word) {
			while (text[length] &&
			       (isalnum((unsigned char)text[length]) || text[length - 1] == '\\' ||
				strchr(word_characters, text[length])))
				length++;
		} else if (isdigit((unsigned char)*text)) {
			char *end;

			strtod(text, &end);
			length = (size_t)(end - text);
		}

		OWNED_MEMORY char *piece = xstrndup(text, length);

		if (is_word)
			rewrite(piece, context, out);
		else
			strbuf_add_text(out, piece);
		text += length;
	}
}

void replace_all(struct strbuf *text, const char *from, const char *to)
{
	OWNED_MEMORY char *old = strbuf_take(text);
	const char *at = old ? old : "";

	for (const char *found; (found = strstr(at, from)); at = found + strlen(from)) {
		strbuf_add(text, at, (size_t)(found - at));
		strbuf_add_text(text, to);
	}
	strbuf_add_text(text, at);
}

const char *node_title(struct arena *arena, const char *name)
{
	char *title = arena_strdup(arena, name);

	*title = (char)toupper((unsigned char)*title);
	for (char *at = title; (at = strpbrk(at, "_ ")); at++) {
		*at = ' ';
		if (at[1] && islower((unsigned char)at[2]))
			at[1] = (char)tolower((unsigned char)at[1]);
	}
	return title;
}

const char *metric_summary(struct arena *arena, const char *description)
{
	static const char *const openings[] = {
		"This metric ", "This category ", "roughly ", "represents ", "estimates ",
		"is ",		"Counts ",
	};
	const char *text = first_sentence(arena, description);

	for (size_t i = 0; text && i < ARRAY_SIZE(openings); i++)
		if (str_after(text, openings[i]))
			text += strlen(openings[i]);
	return text;
}

const char *node_meaning(struct arena *arena, const char *title, const char *description)
{
	enum { LONGEST = 280 };
	const char *first = first_sentence(arena, description);

	if (!first)
		return NULL;

	const char *rest = description + strlen(first);
	const char *second = *rest && rest[1] ? first_sentence(arena, rest + 2) : NULL;
	const char *verb = str_after(first, "This metric ") ? str_after(first, "This metric ") :
							      str_after(first, "This category ");

	/* The second sentence often says what to do. */
	if (second && strlen(first) + strlen(second) < LONGEST)
		return arena_printf(arena, "%s%s%s. %s.", verb ? title : "", verb ? " " : "",
				    verb ? verb : first, second);
	return arena_printf(arena, "%s%s%s.", verb ? title : "", verb ? " " : "",
			    verb ? verb : first);
}
