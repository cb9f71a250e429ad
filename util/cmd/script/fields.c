/* Parses script's -F, and chooses the fields of each event. */
#include "cmd/script/fields.h"

#include "base/str.h"
#include "base/suggest.h"

#define HEADING_FIELDS (SHOW_COMM | SHOW_TID | SHOW_CPU | SHOW_TIME | SHOW_EVENT)
#define CODE_FIELDS (SHOW_IP | SHOW_SYM | SHOW_SYMOFF | SHOW_DSO)

static const struct field_name {
	const char *name;
	enum script_field field;
	uint64_t needs; /* of attr.sample_type */
} names[] = {
	{ "comm", SHOW_COMM, 0 },
	{ "pid", SHOW_PID, PERF_SAMPLE_TID },
	{ "tid", SHOW_TID, PERF_SAMPLE_TID },
	{ "cpu", SHOW_CPU, PERF_SAMPLE_CPU },
	{ "time", SHOW_TIME, PERF_SAMPLE_TIME },
	{ "period", SHOW_PERIOD, 0 },
	{ "event", SHOW_EVENT, 0 },
	{ "trace", SHOW_TRACE, 0 },
	{ "addr", SHOW_ADDR, PERF_SAMPLE_ADDR },
	{ "ip", SHOW_IP, PERF_SAMPLE_IP },
	{ "sym", SHOW_SYM, 0 },
	{ "symoff", SHOW_SYMOFF, 0 },
	{ "dso", SHOW_DSO, 0 },
};

static const char *const type_prefixes[PERF_TYPE_MAX] = {
	[PERF_TYPE_HARDWARE] = "hw:",	   [PERF_TYPE_SOFTWARE] = "sw:",
	[PERF_TYPE_TRACEPOINT] = "trace:", [PERF_TYPE_RAW] = "raw:",
	[PERF_TYPE_BREAKPOINT] = "break:",
};

void script_field_add_names(struct strings *all)
{
	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		vector_push(all, names[i].name);
}

static unsigned find_field(const char *name, struct error *err)
{
	struct suggestions near = { .typed = name };
	SCOPED(strbuf) all = { 0 };

	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		if (str_equal(name, names[i].name))
			return names[i].field;
		suggestions_consider(&near, names[i].name);
		strbuf_add_item(&all, ", ", names[i].name);
	}
	error_set(err, 0, "'%s' is not a field that pmt prints", name);
	if (!suggestions_hint(&near, "", err))
		error_hint(err, "the fields are %s", all.at);
	return 0;
}

static bool parse_choice(struct field_choice *choice, const char *text, struct error *err)
{
	SCOPED(strings) words = { 0 };
	SCOPED(arena) arena = { 0 };

	str_split(text, ", ", &arena, &words);
	if (!words.len || !strchr("+-", words.at[0][0]))
		*choice = (struct field_choice){ .replaces = true };
	for (size_t i = 0; i < words.len; i++) {
		char sign = words.at[i][0];
		unsigned field = find_field(words.at[i] + (sign == '+' || sign == '-'), err);

		if (!field)
			return false;
		choice->added = sign == '-' ? choice->added & ~field : choice->added | field;
		choice->removed = sign == '-' ? choice->removed | field : choice->removed & ~field;
	}
	/* sym, symoff and dso are printed after ip, so asking for one of them adds ip. */
	if (choice->added & SHOW_SYMOFF)
		choice->added |= SHOW_SYM;
	if (choice->added & CODE_FIELDS)
		choice->added |= SHOW_IP;
	return true;
}

bool script_fields_parse(struct script_fields *fields, const char *text, struct error *err)
{
	for (size_t type = 0; type < ARRAY_SIZE(type_prefixes); type++) {
		const char *list = type_prefixes[type] ? str_after(text, type_prefixes[type]) :
							 NULL;

		if (list)
			return parse_choice(&fields->by_type[type], list, err);
	}
	if (!text[strspn(text, ", ")]) {
		error_set(err, 0, "-F names no field");
		return error_hint(err, "list some, as in -F comm,tid,ip,sym, or add one: -F +pid");
	}
	for (size_t type = 0; type < ARRAY_SIZE(fields->by_type); type++)
		if (!parse_choice(&fields->by_type[type], text, err))
			return false;
	return true;
}

static unsigned default_fields(const struct perf_event_attr *attr, bool with_stacks)
{
	if (attr->type == PERF_TYPE_TRACEPOINT)
		return HEADING_FIELDS | SHOW_TRACE | (with_stacks ? CODE_FIELDS : 0);
	return HEADING_FIELDS | SHOW_PERIOD | CODE_FIELDS |
	       (attr->type == PERF_TYPE_RAW ? SHOW_ADDR : 0);
}

unsigned script_fields_for(const struct script_fields *fields, const struct perf_event_attr *attr,
			   bool with_stacks, struct notes *notes)
{
	const struct field_choice *choice = &fields->by_type[MIN(attr->type, PERF_TYPE_MAX)];
	unsigned shown = choice->replaces ? 0 : default_fields(attr, with_stacks);

	shown = (shown | choice->added) & ~choice->removed;
	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		if (!(names[i].needs & ~attr->sample_type))
			continue;
		if (choice->added & names[i].field)
			notes_add(notes, NOTE_INFO, "missing field",
				  "'%s' is left out of the samples that did not record it",
				  names[i].name);
		shown &= ~names[i].field;
	}
	return attr->type == PERF_TYPE_TRACEPOINT ? shown : shown & ~SHOW_TRACE;
}
