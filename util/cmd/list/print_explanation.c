/* Prints list --explain as text or JSON. */
#include "cmd/list/print_explanation.h"

#include <inttypes.h>
#include <linux/hw_breakpoint.h>

#include "base/str.h"
#include "base/table/json.h"
#include "cmd/list/explanation.h"

#define LABEL_WIDTH 10

static const struct {
	uint16_t flag;
	const char *key, *text;
} traits[] = {
	{ ENTRY_PRECISE, "precise", "can be sampled precisely, with :p" },
	{ ENTRY_PRECISE_ONLY, "precise-only", "is meant only for precise sampling, with :p" },
	{ ENTRY_TAKEN_ALONE, "taken-alone", "other general counters are unreliable beside it" },
	{ ENTRY_NODE_WIDE, "node-wide", "counts the work of every core of the node" },
	{ ENTRY_DEPRECATED, "deprecated", "is deprecated by its vendor" },
	{ ENTRY_EXPERIMENTAL, "experimental", "has not been validated by its vendor" },
};

/* One counter of a list. */
struct subject {
	const struct event_list *list;
	const struct event_name *name;
	size_t index;
	struct explanation explanation;
};

static void subject_release(struct subject *subject)
{
	explanation_release(&subject->explanation);
}

static struct subject subject_of(const struct event_list *list, const struct event_name *name,
				 size_t index, struct host *host)
{
	struct subject subject = { list, name, index };

	explanation_init(&subject.explanation, name, &list->events.at[index], host);
	return subject;
}

static const char *breakpoint_access(const struct perf_event_attr *attr)
{
	if (attr->bp_type & HW_BREAKPOINT_X)
		return "x";
	return attr->bp_type == HW_BREAKPOINT_RW ? "rw" :
	       attr->bp_type == HW_BREAKPOINT_R	 ? "r" :
						   "w";
}

static bool is_in_group(const struct subject *subject)
{
	vector_for_each(const struct event, event, &subject->list->events) {
		size_t index = (size_t)(event - subject->list->events.at);

		if (event->leader != index && event->leader == subject->explanation.event->leader)
			return true;
	}
	return false;
}

struct block {
	const struct text_output *out;
	int indent;
	struct strbuf value;
};

static void block_release(struct block *block)
{
	strbuf_release(&block->value);
}

/* Writes the value that has been gathered, if any, and empties it. */
static void end_row(struct block *block, const char *label)
{
	OWNED_MEMORY char *padded = xasprintf("%*s%-*s", block->indent, "", LABEL_WIDTH, label);

	if (block->value.len)
		text_write_wrapped(block->out, STYLE_DIM, padded, block->value.at);
	strbuf_truncate(&block->value, 0);
}

static void write_row(struct block *block, const char *label, const char *text)
{
	strbuf_add_text(&block->value, text ? text : "");
	end_row(block, label);
}

static void write_attr(struct block *block, const struct explanation *explanation)
{
	const struct perf_event_attr *attr = &explanation->event->attr;
	struct strbuf *value = &block->value;

	strbuf_printf(value, "%s (type %" PRIu32 ")",
		      explanation->pmu_name ? explanation->pmu_name : "unknown", attr->type);
	if (attr->type == PERF_TYPE_BREAKPOINT) {
		strbuf_printf(value, ", address 0x%" PRIx64 ", length %" PRIu64 ", access %s",
			      (uint64_t)attr->bp_addr, (uint64_t)attr->bp_len,
			      breakpoint_access(attr));
	} else {
		strbuf_printf(value, ", config 0x%" PRIx64, (uint64_t)attr->config);
		if (attr->config1)
			strbuf_printf(value, ", config1 0x%" PRIx64, (uint64_t)attr->config1);
		if (attr->config2)
			strbuf_printf(value, ", config2 0x%" PRIx64, (uint64_t)attr->config2);
	}
	end_row(block, "opens");
	vector_for_each(const struct decoded_field, field, &explanation->fields)
		strbuf_printf(value, field->value < 10 ? "%s%s=%" PRIu64 : "%s%s=0x%" PRIx64,
			      value->len ? ", " : "", field->name, field->value);
	end_row(block, "fields");
	if (explanation->event->pmu)
		cpuset_format(&explanation->event->pmu->cpus, value);
	end_row(block, "CPUs");
}

static void add_counter_set(struct strbuf *text, const char *kind, uint16_t set)
{
	if (!set)
		return;
	strbuf_add_item(text, ", or ", kind);
	for (const char *separator = " "; set; set &= set - 1, separator = ", ")
		strbuf_printf(text, "%s%d", separator, __builtin_ctz(set));
}

static void write_constraints(struct block *block, const struct decoding *decoding)
{
	add_counter_set(&block->value, "general", (uint16_t)decoding->counters);
	add_counter_set(&block->value, "fixed", decoding->counters >> MAX_GENERAL_COUNTERS);
	if (!decoding->counters && (decoding->event || decoding->entry))
		strbuf_add_text(&block->value, "any general counter");
	end_row(block, "counters");
	for (size_t i = 0; i < ARRAY_SIZE(traits); i++)
		if (decoding->flags & traits[i].flag)
			write_row(block, "", traits[i].text);
}

static void write_settings(struct block *block, const struct subject *subject)
{
	const struct event *event = subject->explanation.event;
	const struct event_name *name = subject->name;

	write_row(block, "modifiers", subject->explanation.modifiers);
	if (event->attr.sample_period) {
		strbuf_add_grouped(&block->value, event->attr.sample_period);
		strbuf_add_text(&block->value, event->attr.freq ? " Hz" : "");
		end_row(block, event->attr.freq ? "frequency" : "period");
	}
	write_row(block, "filter", event->filter);
	if (*name->unit || name->scale != 1)
		strbuf_printf(&block->value, "%g %s per count", name->scale,
			      *name->unit ? name->unit : "units");
	end_row(block, "scale");
	if (event->leader != subject->index)
		strbuf_printf(&block->value, "led by %s",
			      subject->list->events.at[event->leader].name);
	else if (is_in_group(subject))
		strbuf_add_text(&block->value, "leader");
	end_row(block, "group");
}

static void write_block(const struct subject *subject, const struct text_output *out)
{
	const struct explanation *explanation = &subject->explanation;
	bool is_part = subject->name->count > 1;
	SCOPED(block) block = { .out = out, .indent = is_part ? 4 : 2 };

	if (is_part)
		text_printf(out, STYLE_BOLD, "  %c %s\n", explanation->event->sign < 0 ? '-' : '+',
			    explanation->name);
	else if (!str_equal(explanation->name, subject->name->spec))
		write_row(&block, "name", explanation->name);
	write_row(&block, "meaning", explanation->description);
	if (explanation->decoding.entry)
		write_row(&block, "", explanation->decoding.entry->details);
	write_attr(&block, explanation);
	write_constraints(&block, &explanation->decoding);
	write_settings(&block, subject);
	for (size_t i = 0; i < explanation->other_names.len; i++)
		strbuf_add_item(&block.value, ", ", explanation->other_names.at[i]);
	end_row(&block, "also");
	write_row(&block, "for perf", explanation->perf_spec);
}

void explain_write_text(const struct event_list *list, struct host *host,
			const struct text_output *out)
{
	vector_for_each(const struct event_name, name, &list->names) {
		if (name != list->names.at)
			text_printf(out, STYLE_PLAIN, "\n");
		text_printf(out, STYLE_BOLD, "%s\n", name->spec);
		name_events_for_each(i, name) {
			SCOPED(subject) subject = subject_of(list, name, i, host);

			write_block(&subject, out);
		}
	}
}

static void json_attr(struct json *json, const struct explanation *explanation)
{
	const struct perf_event_attr *attr = &explanation->event->attr;

	json_integer(json, "type", attr->type);
	json_hex(json, "config", attr->config);
	json_hex(json, "config1", attr->config1);
	json_hex(json, "config2", attr->config2);
	json_integer(json, "period", attr->freq ? 0 : attr->sample_period);
	json_integer(json, "freq", attr->freq ? attr->sample_freq : 0);
	json_string(json, "modifiers", explanation->modifiers);
	json_flag(json, "exclude_user", attr->exclude_user);
	json_flag(json, "exclude_kernel", attr->exclude_kernel);
	json_flag(json, "exclude_hv", attr->exclude_hv);
	json_integer(json, "precise_ip", attr->precise_ip);
	if (attr->type == PERF_TYPE_BREAKPOINT)
		json_string(json, "access", breakpoint_access(attr));
	json_begin_object(json, "fields");
	vector_for_each(const struct decoded_field, field, &explanation->fields)
		json_hex(json, field->name, field->value);
	json_end_object(json);
}

static void json_counter_set(struct json *json, const char *key, uint16_t set)
{
	json_begin_array(json, key);
	for (; set; set &= set - 1)
		json_integer(json, NULL, (uint64_t)__builtin_ctz(set));
	json_end_array(json);
}

static void json_constraints(struct json *json, const struct decoding *decoding)
{
	if (decoding->counters) {
		json_begin_object(json, "counters");
		json_counter_set(json, "general", (uint16_t)decoding->counters);
		json_counter_set(json, "fixed", decoding->counters >> MAX_GENERAL_COUNTERS);
		json_end_object(json);
	}
	json_begin_array(json, "flags");
	for (size_t i = 0; i < ARRAY_SIZE(traits); i++)
		if (decoding->flags & traits[i].flag)
			json_string(json, NULL, traits[i].key);
	json_end_array(json);
}

static void write_object(struct json *json, const struct subject *subject)
{
	const struct explanation *explanation = &subject->explanation;
	const struct event *event = explanation->event;
	SCOPED(strbuf) cpus = { 0 };

	if (event->pmu)
		cpuset_format(&event->pmu->cpus, &cpus);
	json_begin_object(json, NULL);
	json_string(json, "spec", subject->name->spec);
	json_string(json, "name", explanation->name);
	json_string(json, "pmu", explanation->pmu_name);
	json_attr(json, explanation);
	json_exact_real(json, "sign", event->sign);
	json_integer(json, "leader", event->leader);
	json_string(json, "cpus", cpus.len ? cpus.at : NULL);
	json_string(json, "unit", subject->name->unit);
	json_exact_real(json, "scale", subject->name->scale);
	json_string(json, "description", explanation->description);
	if (explanation->decoding.entry)
		json_string_if_set(json, "details", explanation->decoding.entry->details);
	json_constraints(json, &explanation->decoding);
	json_begin_array(json, "aliases");
	for (size_t i = 0; i < explanation->other_names.len; i++)
		json_string(json, NULL, explanation->other_names.at[i]);
	json_end_array(json);
	json_string(json, "perf", explanation->perf_spec);
	json_end_object(json);
}

void explain_write_json(const struct event_list *list, struct host *host, FILE *file)
{
	struct json json = { .file = file };

	json_begin_array(&json, NULL);
	vector_for_each(const struct event_name, name, &list->names) {
		name_events_for_each(i, name) {
			SCOPED(subject) subject = subject_of(list, name, i, host);

			write_object(&json, &subject);
		}
	}
	json_end_array(&json);
}
