/* The table of sort keys, and the parser of --sort. */
#include "profile/sort.h"

#include "base/str.h"
#include "base/suggest.h"
#include "profile/cputype.h"

static struct sort_value get_comm(const struct sample_key *sample)
{
	return (struct sort_value){ sample->comm };
}

static struct sort_value get_pid(const struct sample_key *sample)
{
	return (struct sort_value){ .number = sample->pid };
}

static struct sort_value get_tid(const struct sample_key *sample)
{
	return (struct sort_value){ .number = sample->tid };
}

static struct sort_value get_cpu(const struct sample_key *sample)
{
	return (struct sort_value){ .number = sample->cpu };
}

static struct sort_value get_cputype(const struct sample_key *sample)
{
	return (struct sort_value){ sample->cputype ? sample->cputype : UNKNOWN_NAME };
}

static struct sort_value get_input(const struct sample_key *sample)
{
	return (struct sort_value){ sample->input };
}

static struct sort_value get_dso(const struct frame *frame, const struct sort_order *order)
{
	(void)order;
	return (struct sort_value){ frame->dso };
}

/* Unknown code reads "[unknown in DSO]", or just "[unknown]" if the dso has a column. */
static struct sort_value get_symbol(const struct frame *frame, const struct sort_order *order)
{
	return (struct sort_value){ frame->lacks_function && order->has_dso ? UNKNOWN_NAME :
									      frame->function };
}

static struct sort_value get_srcline(const struct frame *frame, const struct sort_order *order)
{
	return (struct sort_value){ frame->lacks_line && order->has_dso ? UNKNOWN_NAME :
									  frame->line };
}

/* An id that was not recorded is -1, as in perf. */
static struct cell format_id(uint64_t id)
{
	return id == NO_ID ? (struct cell){ CELL_SIGNED, .signed_integer = -1 } :
			     (struct cell){ CELL_INTEGER, .integer = id };
}

static void note_missing_cpus(const struct profile *profile, struct notes *notes)
{
	vector_for_each(const struct hist_entry, entry, &profile->entries) {
		if (profile->keys.at[entry->key].cpu != NO_ID)
			continue;
		if (!entry->samples) {
			notes_add(notes, NOTE_INFO, "unknown CPU",
				  UNSAMPLED_NAME " has no CPU, and is shown on -1");
			continue;
		}

		struct note *note = notes_add(notes, NOTE_INFO, "unknown CPU",
					      "samples without a CPU are shown on -1");

		if (!profile_is_simulated(profile))
			note_hint(note,
				  "record again with pmt record, or perf record --sample-cpu");
		return;
	}
}

static void note_missing_cputypes(const struct profile *profile, struct notes *notes)
{
	if (!profile_has_cputypes(profile))
		notes_add(notes, NOTE_PARTIAL, "no core kinds", NO_CPUTYPES);
}

/* clang-format off */
static const struct sort_key sort_keys[] = {
	{ "comm", "command", { "comm", "Command", .cut = CUT_END },
	  DETAIL_COMM, .get_sample = get_comm },
	{ "pid", "tgid", { "pid", "PID", UNIT_ID },
	  DETAIL_THREAD | DETAIL_COMM, .get_sample = get_pid, .format = format_id,
	  .is_task_id = true },
	{ "tid", "thread", { "tid", "TID", UNIT_ID },
	  DETAIL_THREAD | DETAIL_COMM, .get_sample = get_tid, .format = format_id,
	  .is_task_id = true },
	{ "cpu", NULL, { "cpu", "CPU", UNIT_ID },
	  DETAIL_CPU, .get_sample = get_cpu, .format = format_id, .add_notes = note_missing_cpus },
	{ "cputype", "pmu", { "cputype", "CPU type", .cut = CUT_MIDDLE },
	  DETAIL_CPU, .get_sample = get_cputype, .add_notes = note_missing_cputypes },
	{ "input", NULL, { "input", "Input", .cut = CUT_MIDDLE },
	  DETAIL_INPUT, .get_sample = get_input },
	{ "dso", "module", { "dso", "Module", .cut = CUT_END },
	  DETAIL_CODE, .get_frame = get_dso },
	{ "sym", "symbol", { "symbol", "Symbol", .cut = CUT_FUNCTION },
	  DETAIL_CODE, FRAME_FUNCTION, .get_frame = get_symbol, .is_function = true },
	{ "srcline", NULL, { "srcline", "Line", .cut = CUT_MIDDLE },
	  DETAIL_CODE, FRAME_LINE, .get_frame = get_srcline },
};
/* clang-format on */

_Static_assert(ARRAY_SIZE(sort_keys) <= MAX_SORT_KEYS, "a sort order must hold every key");

/* These get a clearer error than a misspelt key does. */
static const char *const perf_only_keys[] = {
	"addr",	   "cgroup",	  "cgroup_id",	 "dso_from",	 "dso_size",	 "dso_to",
	"mem",	   "mispredict",  "parent",	 "period",	 "sample",	 "socket",
	"srcfile", "symbol_from", "symbol_size", "symbol_to",	 "symoff",	 "time",
	"trace",   "transaction", "weight",	 "local_weight", "overhead_sys", "overhead_us",
};

const struct sort_key *sort_key_find(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(sort_keys); i++) {
		const struct sort_key *key = &sort_keys[i];

		if (str_equal_nocase(name, key->name) ||
		    (key->alias && str_equal_nocase(name, key->alias)))
			return key;
	}
	return NULL;
}

void sort_key_add_names(struct strings *names)
{
	for (size_t i = 0; i < ARRAY_SIZE(sort_keys); i++)
		vector_push(names, sort_keys[i].name);
}

bool sort_order_has(const struct sort_order *order, const char *name)
{
	for (size_t i = 0; i < order->len; i++) {
		if (str_equal(order->keys[i]->name, name))
			return true;
	}
	return false;
}

static bool hint_keys(struct error *err)
{
	SCOPED(strbuf) names = { 0 };

	for (size_t i = 0; i < ARRAY_SIZE(sort_keys); i++)
		strbuf_add_item(&names, ", ", sort_keys[i].name);
	return error_hint(err, "the keys are %s", names.at);
}

static bool refuse_key(const char *word, struct error *err)
{
	struct suggestions suggestions = { .typed = word };

	for (size_t i = 0; i < ARRAY_SIZE(perf_only_keys); i++) {
		if (str_equal_nocase(word, perf_only_keys[i])) {
			error_set(err, 0, "perf's sort key '%s' is not supported by pmt", word);
			return hint_keys(err);
		}
	}
	for (size_t i = 0; i < ARRAY_SIZE(sort_keys); i++) {
		suggestions_consider(&suggestions, sort_keys[i].name);
		if (sort_keys[i].alias)
			suggestions_consider(&suggestions, sort_keys[i].alias);
	}
	error_set(err, 0, "unknown sort key '%s'", word);
	suggestions_hint(&suggestions, "", err);
	return hint_keys(err);
}

static void add_key(struct sort_order *order, const struct sort_key *key)
{
	if (sort_order_has(order, key->name))
		return;
	order->keys[order->len++] = key;
	order->details |= key->details;
	order->frame_details |= key->frame_details;
	order->has_dso |= key->get_frame == get_dso;
	order->has_function |= key->is_function;
}

bool sort_order_parse(struct sort_order *order, const char *text, struct error *err)
{
	SCOPED(arena) arena = { 0 };
	SCOPED(strings) words = { 0 };

	if (*text == '+') {
		str_split(DEFAULT_SORT, ",", &arena, &words);
		text++;
	}
	str_split(text, ", ", &arena, &words);
	*order = (struct sort_order){ 0 };
	for (size_t i = 0; i < words.len; i++) {
		const struct sort_key *key = sort_key_find(words.at[i]);

		/* "overhead" is perf's name for the order that rows are always in. */
		if (key)
			add_key(order, key);
		else if (!str_equal_nocase(words.at[i], "overhead"))
			return refuse_key(words.at[i], err);
	}
	if (order->len)
		return true;
	error_set(err, 0, "--sort needs a key to group samples by");
	return hint_keys(err);
}

struct cell sort_value_cell(const struct sort_key *key, struct sort_value value)
{
	if (value.text)
		return (struct cell){ CELL_TEXT, .text = value.text };
	return key->format ? key->format(value.number) :
			     (struct cell){ CELL_INTEGER, .integer = value.number };
}

void sort_order_add_columns(const struct sort_order *order, struct table *table)
{
	for (size_t i = 0; i < order->len; i++)
		table_add_columns(table, &order->keys[i]->column, 1);
}

void sort_order_add_cells(const struct sort_order *order, struct sort_values values,
			  struct table *table)
{
	for (size_t i = 0; i < order->len; i++)
		table_add_cell(table, sort_value_cell(order->keys[i], values.at[i]));
}

int sort_values_compare(struct sort_values a, struct sort_values b)
{
	int order = 0;

	for (size_t i = 0; !order && i < a.len; i++)
		order = a.at[i].text ? strcmp(a.at[i].text, b.at[i].text) :
				       COMPARE(a.at[i].number, b.at[i].number);
	return order;
}

void sort_values_encode(struct sort_values values, struct strbuf *out)
{
	vector_for_each(const struct sort_value, value, &values) {
		if (value->text)
			strbuf_add(out, value->text, strlen(value->text) + 1);
		else
			strbuf_add(out, &value->number, sizeof(value->number));
	}
}
