/* Prints each sample and its call chain as perf script does. */
#include "cmd/script/print.h"

#include <inttypes.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/str.h"
#include "base/table/text.h"
#include "cmd/script/sample_filter.h"
#include "cmd/script/trace_format.h"
#include "code/symbol/srcline.h"
#include "pmu/event/event.h"
#include "profile/callchain_reader.h"
#include "profile/frames.h"
#include "profile/unnamed.h"

#define BUFFER_SIZE ((size_t)64 * 1024)
#define COMM_WIDTH 16
#define ADDRESS_WIDTH 16
#define U64_DIGITS 20

struct script_event {
	unsigned fields;
	bool with_stacks, user_only, unwound, with_inlined;
	const char *name; /* escaped; NULL until its first sample */
};

/* " symbol+0x1f (module)", and where its parts end. */
struct code_text {
	const char *at;
	uint32_t symbol_end, offset_end, end;
	uint32_t first_inlined, inlined_end; /* among the texts; 0 until they are looked for */
};

struct dso_texts {
	struct hashmap by_offset[2]; /* the second is for return addresses */
	bool lacks_names;
};

struct script {
	struct load_observer observer;
	const struct script_style *style;
	struct sample_filter filter;
	struct callchain_reader chains;
	struct callchain_cursor chain;
	struct trace_printer *traces; /* made on first need */

	VECTOR(struct script_event) events;
	size_t name_width;
	VECTOR(struct dso_texts) dsos;
	VECTOR(struct code_text) texts;
	const char *last_comm;
	struct strbuf escaped_comm, scratch, out;
	struct arena arena;

	int fd, failure;
	bool eager;
	uint64_t printed, unsampled, hidden, cut, undecoded;
	struct notes notes;
};

static void add_right_aligned(struct strbuf *out, const char *text, size_t length, size_t width)
{
	size_t padding = width > length ? width - length : 0;
	char *to = strbuf_extend(out, padding + length);

	memset(to, ' ', padding);
	memcpy(to + padding, text, length);
}

static void add_decimal(struct strbuf *out, uint64_t number, size_t width, char padding)
{
	char digits[U64_DIGITS], *end = digits + sizeof(digits), *first = end;

	do
		*--first = (char)('0' + number % 10);
	while (number /= 10);
	while ((size_t)(end - first) < width)
		*--first = padding;
	strbuf_add(out, first, (size_t)(end - first));
}

static void add_id(struct strbuf *out, uint32_t id, size_t width, char padding)
{
	if (id == NO_ID)
		strbuf_printf(out, padding == '0' ? "%0*d" : "%*d", (int)width, -1);
	else
		add_decimal(out, id, width, padding);
}

static void add_address(struct strbuf *out, char before, uint64_t address)
{
	char *field = strbuf_extend(out, 1 + ADDRESS_WIDTH), *digit = field + ADDRESS_WIDTH;

	*field = before;
	memset(field + 1, ' ', ADDRESS_WIDTH);
	do
		*digit-- = "0123456789abcdef"[address & 15];
	while (address >>= 4);
}

/* `inlined` is the name of a function that was inlined there, or NULL for the one that holds it. */
static struct code_text describe_code(struct script *script, struct location place, bool is_return,
				      const char *inlined)
{
	struct dso *dso = dsos_get(script->chains.dsos, place.dso);
	const struct symbol *symbol = dso_find_symbol(dso, place.file_offset);
	const char *wait = location_mark(place);
	const char *unnamed = wait ? wait : "[unknown]";
	const char *name = symbol ? dso_symbol_name(dso, symbol) : unnamed;
	const char *path = place.dso ? dso_path(dso) : mark_dso_name(unnamed);
	struct strbuf *text = &script->scratch;
	struct code_text code = { 0 };

	script->dsos.at[place.dso].lacks_names |= !symbol && !wait;
	text->len = 0;
	strbuf_add_char(text, ' ');
	text_escape(inlined ? inlined : name, text);
	code.symbol_end = text->len;
	if (symbol)
		strbuf_printf(text, "+0x%" PRIx64,
			      place.file_offset + is_return - symbol->file_offset);
	code.offset_end = text->len;
	strbuf_add_text(text, " (");
	text_escape(inlined ? "inlined" : path, text);
	strbuf_add_char(text, ')');
	code.end = text->len;
	code.at = arena_strdup(&script->arena, text->at);
	return code;
}

static void add_text_parts(struct strbuf *out, const struct code_text *code, unsigned fields)
{
	const unsigned whole = SHOW_SYM | SHOW_SYMOFF | SHOW_DSO;

	if ((fields & whole) == whole) {
		strbuf_add(out, code->at, code->end);
		return;
	}
	if (fields & SHOW_SYM)
		strbuf_add(out, code->at,
			   fields & SHOW_SYMOFF ? code->offset_end : code->symbol_end);
	if (fields & SHOW_DSO)
		strbuf_add(out, code->at + code->offset_end, code->end - code->offset_end);
}

/* With `is_return`, `place` is one byte before the return address, which is what is shown. */
static uint32_t find_text(struct script *script, struct location place, bool is_return)
{
	while (script->dsos.len <= place.dso)
		vector_push(&script->dsos, (struct dso_texts){ 0 });

	bool is_distinct = place.dso || location_mark(place);
	uint32_t id = hashmap_intern(&script->dsos.at[place.dso].by_offset[is_return],
				     is_distinct ? place.file_offset : 0, script->texts.len);

	if (id == script->texts.len)
		vector_push(&script->texts, describe_code(script, place, is_return, NULL));
	return id;
}

static void add_code(struct script *script, struct location place, bool is_return, unsigned fields)
{
	if (!(fields & (SHOW_SYM | SHOW_DSO)))
		return;

	uint32_t id = find_text(script, place, is_return);

	add_text_parts(&script->out, &script->texts.at[id], fields);
}

static void add_inlined(struct script *script, struct location place, bool is_return,
			unsigned fields)
{
	uint32_t id = find_text(script, place, is_return);

	if (!script->texts.at[id].first_inlined) {
		struct dso *dso = dsos_get(script->chains.dsos, place.dso);
		struct source_frames source = dso_find_source(dso, place.file_offset, false);

		script->texts.at[id].first_inlined = script->texts.len;
		for (size_t i = 0; i + 1 < source.len; i++)
			vector_push(&script->texts,
				    describe_code(script, place, is_return, source.at[i].function));
		script->texts.at[id].inlined_end = script->texts.len;
	}
	for (uint32_t i = script->texts.at[id].first_inlined; i < script->texts.at[id].inlined_end;
	     i++) {
		add_address(&script->out, '\t', place.file_offset + is_return);
		add_text_parts(&script->out, &script->texts.at[i], fields);
		strbuf_add_char(&script->out, '\n');
	}
}

/* As in perf, a frame in a file shows its offset there, which is the same in every process. */
static void add_frame(struct script *script, const struct thread *thread,
		      struct callchain_frame frame, const struct script_event *event)
{
	struct location place = thread_find_map(script->chains.tasks, thread, frame.cpumode,
						frame.ip - frame.is_return);

	if (!frame.is_return)
		place = location_or_skid(place, frame.cpumode, event->user_only);

	bool in_file = dso_is_elf(dsos_get(script->chains.dsos, place.dso));

	if (in_file && event->with_inlined)
		add_inlined(script, place, frame.is_return, event->fields);
	add_address(&script->out, '\t', in_file ? place.file_offset + frame.is_return : frame.ip);
	add_code(script, place, frame.is_return, event->fields);
	strbuf_add_char(&script->out, '\n');
}

static void add_cut(struct script *script, enum stack_cut cut, unsigned fields)
{
	add_address(&script->out, '\t', cut);
	strbuf_add_text(&script->out, fields & SHOW_SYM ? " [cut stack]" : "");
	strbuf_add_text(&script->out, fields & SHOW_DSO ? " ([unknown])\n" : "\n");
	script->cut++;
}

static void add_stack(struct script *script, const struct thread *thread,
		      const struct script_event *event)
{
	const struct callchain_cursor *chain = &script->chain;
	size_t most = script->style->max_stack ? script->style->max_stack : SIZE_MAX;

	strbuf_add_char(&script->out, '\n');
	for (size_t i = 0; i < MIN(chain->frames.len, most); i++) {
		struct callchain_frame frame = chain->frames.at[i];

		/* perf shows the call for a frame that it unwinds, and else the return address. */
		if (event->unwound && frame.cpumode == PERF_RECORD_MISC_USER)
			frame = (struct callchain_frame){ frame.ip - frame.is_return, frame.cpumode,
							  false };
		add_frame(script, thread, frame, event);
	}
	if (chain->cut && chain->frames.len < most)
		add_cut(script, chain->cut, event->fields);
}

/* FlameGraph finds the end of the command by the digits that follow it, which -1 would hide. */
static uint32_t shown_id(const struct record *record, uint32_t id)
{
	return id == NO_ID && record_is_unsampled(record) ? 0 : id;
}

static void add_task(struct script *script, const struct thread *thread,
		     const struct record *record, const struct script_event *event)
{
	struct strbuf *out = &script->out, *comm = &script->escaped_comm;

	if (event->fields & SHOW_COMM) {
		if (thread->comm != script->last_comm) {
			script->last_comm = thread->comm;
			comm->len = 0;
			text_escape(thread->comm, comm);
			strbuf_add_char(comm, ' ');
		}
		add_right_aligned(out, comm->at, comm->len,
				  event->with_stacks ? 0 : COMM_WIDTH + 1);
	}
	if (!(event->fields & (SHOW_PID | SHOW_TID)))
		return;
	add_id(out, shown_id(record, event->fields & SHOW_PID ? record->pid : record->tid), 5, ' ');
	if (event->fields & SHOW_PID && event->fields & SHOW_TID) {
		size_t end = out->len + strlen("/12345");

		strbuf_add_char(out, '/');
		add_id(out, shown_id(record, record->tid), 0, ' ');
		strbuf_repeat(out, ' ', end - MIN(end, out->len));
	}
	strbuf_add_char(out, ' ');
}

static void add_moment(struct script *script, const struct record *record, unsigned fields)
{
	struct strbuf *out = &script->out;
	uint64_t fraction_ns = record->time_ns % NS_PER_SECOND;

	if (fields & SHOW_CPU) {
		strbuf_add_char(out, '[');
		add_id(out, record->cpu, 3, '0');
		strbuf_add_text(out, "] ");
	}
	if (!(fields & SHOW_TIME))
		return;
	add_decimal(out, record->time_ns / NS_PER_SECOND, 5, ' ');
	strbuf_add_char(out, '.');
	if (script->style->nanoseconds)
		add_decimal(out, fraction_ns, 9, '0');
	else
		add_decimal(out, fraction_ns / 1000, 6, '0');
	strbuf_add_text(out, ": ");
}

static void add_trace(struct script *script, const struct record *record)
{
	const struct callchain_reader *chains = &script->chains;

	if (!script->traces)
		script->traces = trace_printer_new(chains->recording, chains->tasks, chains->dsos);
	script->undecoded += !trace_printer_add(script->traces, record, &script->out);
}

static void add_sample(struct script *script, const struct thread *thread, struct location place,
		       const struct record *record, const struct script_event *event)
{
	struct strbuf *out = &script->out;

	add_task(script, thread, record, event);
	add_moment(script, record, event->fields);
	if (event->fields & SHOW_PERIOD) {
		add_decimal(out, record->sample.period, 10, ' ');
		strbuf_add_char(out, ' ');
	}
	if (event->fields & SHOW_EVENT) {
		add_right_aligned(out, event->name, strlen(event->name), script->name_width);
		strbuf_add_text(out, ": ");
	}
	if (event->fields & SHOW_TRACE && !record_is_unsampled(record))
		add_trace(script, record);
	if (event->fields & SHOW_ADDR)
		strbuf_printf(out, "%*" PRIx64, ADDRESS_WIDTH, record->sample.addr);
	if (event->with_stacks) {
		add_stack(script, thread, event);
	} else if (event->fields & SHOW_IP) {
		add_address(out, ' ', record->sample.ip);
		add_code(script, place, false, event->fields);
	}
	strbuf_add_char(out, '\n');
	script->printed++;
	script->unsampled += record_is_unsampled(record);
}

static const char *escaped_name(struct script *script, const struct evsel *recorded)
{
	SCOPED(strbuf) made_up = { 0 };
	bool named = recorded->name && *recorded->name;

	if (!named)
		event_attr_name(&recorded->attr, &made_up);
	script->scratch.len = 0;
	strbuf_add_text(&script->scratch, origin_prefix(recorded->origin));
	text_escape(named ? recorded->name : strbuf_text(&made_up), &script->scratch);
	return arena_strndup(&script->arena, strbuf_text(&script->scratch), script->scratch.len);
}

static const struct script_event *event_of(struct script *script, const struct record *record)
{
	const struct evlist *evlist = &script->chains.recording->evlist;

	while (script->events.len < evlist->events.len) {
		const char *name = escaped_name(script, &evlist->events.at[script->events.len]);

		script->name_width = MAX(script->name_width, strlen(name));
		vector_push(&script->events, (struct script_event){ 0 });
	}

	const struct evsel *recorded = &evlist->events.at[record->event];
	struct script_event *event = &script->events.at[record->event];

	if (event->name)
		return event;
	event->name = escaped_name(script, recorded);
	event->with_stacks = !script->style->hide_stacks && attr_has_stacks(&recorded->attr);
	event->fields = script_fields_for(&script->style->fields, &recorded->attr,
					  event->with_stacks, &script->notes);
	event->with_stacks = event->with_stacks && event->fields & SHOW_IP;
	event->user_only = recorded->attr.exclude_kernel;
	event->unwound = recorded->attr.sample_type & PERF_SAMPLE_STACK_USER;
	event->with_inlined = (event->unwound || script->style->inlined) &&
			      !script->style->no_inlined && event->fields & SHOW_SYM;
	return event;
}

/* Returns false if the filter hides the sample. */
static bool see_sample(struct script *script, const struct record *record)
{
	struct callchain_reader *chains = &script->chains;
	const struct thread *thread = tasks_thread(chains->tasks, record->pid, record->tid);
	struct location place = thread_find_map(chains->tasks, thread, record_cpumode(record),
						record->sample.ip);

	if (!sample_filter_matches_task(&script->filter, thread, record))
		return false;

	const struct script_event *event = event_of(script, record);

	place = location_or_skid(place, record_cpumode(record), event->user_only);

	bool needs_match = !sample_filter_matches_code(&script->filter, place);

	if (event->with_stacks || needs_match)
		callchain_reader_read(chains, thread, record, &script->chain);
	if (needs_match && !sample_filter_matches_chain(&script->filter, thread, &script->chain))
		return false;
	if (event->fields)
		add_sample(script, thread, place, record, event);
	return true;
}

static bool see_record(struct load_observer *observer, const struct record *record)
{
	struct script *script = CONTAINER_OF(observer, struct script, observer);

	if (!script->chains.tasks)
		script->chains = (struct callchain_reader){ observer->recording,
							    tasks_new(observer->dsos),
							    observer->dsos, NULL };
	tasks_apply(script->chains.tasks, record);
	if (record->type == PERF_RECORD_SAMPLE &&
	    record->event < observer->recording->evlist.events.len)
		script->hidden += !see_sample(script, record);
	return (script->out.len < BUFFER_SIZE && !script->eager) || !script_flush(script);
}

struct script *script_new(const struct script_style *style, const struct filter *filter, int fd,
			  bool eager)
{
	struct script *script = xcalloc(1, sizeof(*script));

	script->observer.see = see_record;
	script->style = style;
	script->filter = (struct sample_filter){ filter, &script->chains };
	script->fd = fd;
	script->eager = eager;
	script->chain.verbatim = true;
	return script;
}

void script_free(struct script *script)
{
	if (!script)
		return;
	trace_printer_free(script->traces);
	callchain_reader_release(&script->chains);
	tasks_free(script->chains.tasks);
	callchain_cursor_release(&script->chain);
	sample_filter_release(&script->filter);
	vector_for_each(struct dso_texts, dso, &script->dsos) {
		for (size_t i = 0; i < ARRAY_SIZE(dso->by_offset); i++)
			hashmap_release(&dso->by_offset[i]);
	}
	vector_release(&script->dsos);
	vector_release(&script->events);
	vector_release(&script->texts);
	strbuf_release(&script->escaped_comm);
	strbuf_release(&script->scratch);
	strbuf_release(&script->out);
	arena_release(&script->arena);
	notes_release(&script->notes);
	free(script);
}

struct load_observer *script_observer(struct script *script)
{
	return &script->observer;
}

int script_flush(struct script *script)
{
	if (!script->failure && !fd_write_all(script->fd, script->out.at, script->out.len))
		script->failure = errno;
	script->out.len = 0;
	return script->failure;
}

static void explain_names(const struct script *script, struct profile *profile)
{
	SCOPED(strings) unverified = { 0 };
	SCOPED(strbuf) list = { 0 };

	for (uint32_t id = 1; id < script->dsos.len; id++) {
		const struct hashmap *maps = script->dsos.at[id].by_offset;
		const struct dso *dso = dsos_get(profile->dsos, id);

		if (!maps[0].len && !maps[1].len)
			continue;
		if (dso_symbols_are_stale(dso))
			note_hint(
				notes_add(&profile->notes, NOTE_WRONG, "stale symbols",
					  "names in '%s' may be wrong: it has changed since it ran",
					  dso_path(dso)),
				"record to a file, or link it with -Wl,--build-id");
		else if (dso_is_unverified(dso))
			vector_push(&unverified, dso_name(dso));

		const struct note *problem = dso_source_problem(dso);

		if (problem)
			note_hint(notes_add(&profile->notes, NOTE_PARTIAL, "debug information",
					    "%s", problem->text),
				  "%s", problem->hint);
		problem = dso_problem(dso);
		if (!problem || !script->dsos.at[id].lacks_names)
			continue;

		OWNED_MEMORY char *brief = unnamed_short_cause(dso, problem->text);
		struct note *note = notes_add(&profile->notes, NOTE_PARTIAL, "unnamed code",
					      "some code is unnamed{ because %s|: %s}",
					      problem->text, brief);

		if (problem->hint)
			note_hint(note, "%s", problem->hint);
	}
	if (!unverified.len)
		return;
	note_join_names(&unverified, &list);
	notes_add(&profile->notes, NOTE_INFO, "unverified names",
		  "names in %s are unverified{: the recording has no build id}", list.at);
}

void script_add_notes(const struct script *script, struct profile *profile)
{
	struct notes *notes = &profile->notes;

	notes_append(notes, &script->notes);
	explain_names(script, profile);
	if (script->cut)
		note_hint(notes_add(notes, NOTE_PARTIAL, "cut stacks",
				    "%" PRIu64 " of %" PRIu64 " stacks end in [cut stack]",
				    script->cut, script->printed - script->unsampled),
			  "'pmt report' says why, and how to record more of them");
	if (script->undecoded)
		notes_add(notes, NOTE_PARTIAL, "tracepoint fields",
			  "fields are left out of %" PRIu64 " tracepoint sample%s"
			  "{: the data or its format is missing or damaged}",
			  script->undecoded, plural(script->undecoded));
	if (script->hidden && !script->printed)
		note_hint(notes_add(notes, NOTE_WRONG, "no samples",
				    "no sample passes the filters"),
			  "'pmt report' shows the names that the recording has");
}
