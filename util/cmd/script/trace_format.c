/* Parses the formats of tracepoints with libtraceevent, and prints samples by them. */
#include "cmd/script/trace_format.h"

#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include "base/str.h"
#include "base/table/text.h"
#include "cmd/script/trace_check.h"
#include "cmd/script/trace_syntax.h"
#include "code/symbol/dso_kernel.h"
#include "data/tracing.h"

#define PARSE_TIMEOUT_SECONDS 5
#define PRINT_LABEL "\nprint fmt:"

struct trace_event {
	bool tried;
	struct tep_event *format; /* NULL if there is none that can be used */
	bool by_name; /* the library would print every sample wrongly */
	struct trace_conversions conversions;
};

struct trace_printer {
	const struct recording *recording;
	struct tasks *tasks;
	struct dsos *dsos;
	struct tep_handle *tep;
	VECTOR(struct trace_event) events;
	struct strbuf tracing_data; /* a copy, since a stream may replace the recording's */
	struct tracing tracing;
	struct trace_seq text;
	struct strbuf function, fields;
	const struct record *record; /* the one being printed */
};

static char *resolve_function(void *context, unsigned long long *address, char **module)
{
	struct trace_printer *printer = context;
	const struct record *record = printer->record;
	struct location place =
		thread_find_map(printer->tasks,
				tasks_thread(printer->tasks, record->pid, record->tid),
				PERF_RECORD_MISC_KERNEL, *address);
	struct dso *dso = dsos_get(printer->dsos, place.dso);
	const struct symbol *symbol = dso_find_symbol(dso, place.file_offset);

	if (!symbol && place.dso) {
		dso = dso_from_running_kernel(dso);
		symbol = dso_find_symbol(dso, place.file_offset);
	}
	if (!symbol)
		return NULL;
	*address -= place.file_offset - symbol->file_offset;
	*module = NULL;
	printer->function.len = 0;
	strbuf_add_text(&printer->function, dso_symbol_name(dso, symbol));
	return printer->function.at;
}

static void register_strings(struct trace_printer *printer, struct cursor lines)
{
	OWNED_MEMORY char *copy = lines.left ? xstrndup((const char *)lines.at, lines.left) : NULL;

	for (char *rest = copy, *line; (line = strsep(&rest, "\n"));) {
		unsigned long long address = strtoull(line, &line, 16);

		/* The library looks behind the closing quote for a "\n", even in a short text. */
		if (strncmp(line, " : \"", 4) == 0 && strlen(line + 4) > 2)
			tep_register_print_string(printer->tep, line + 3, address);
	}
}

static void configure_tep(struct trace_printer *printer)
{
	const struct tracing *tracing = &printer->tracing;

	tep_set_function_resolver(printer->tep, resolve_function, printer);
	tep_set_file_bigendian(printer->tep,
			       tracing->big_endian ? TEP_BIG_ENDIAN : TEP_LITTLE_ENDIAN);
	tep_set_long_size(printer->tep, tracing->long_size);
	register_strings(printer, tracing->kernel_strings);
}

struct trace_printer *trace_printer_new(const struct recording *recording, struct tasks *tasks,
					struct dsos *dsos)
{
	struct trace_printer *printer = xcalloc(1, sizeof(*printer));

	printer->recording = recording;
	printer->tasks = tasks;
	printer->dsos = dsos;
	tep_set_loglevel(TEP_LOG_NONE);
	strbuf_add(&printer->tracing_data, recording->tracing_data.at, recording->tracing_data.len);
	tracing_read(&printer->tracing, &printer->tracing_data);
	printer->tep = tep_alloc();
	if (printer->tep)
		configure_tep(printer);
	trace_seq_init(&printer->text);
	return printer;
}

void trace_printer_free(struct trace_printer *printer)
{
	if (!printer)
		return;
	trace_seq_destroy(&printer->text);
	tep_free(printer->tep);
	vector_for_each(struct trace_event, event, &printer->events)
		vector_release(&event->conversions);
	vector_release(&printer->events);
	tracing_release(&printer->tracing);
	strbuf_release(&printer->tracing_data);
	strbuf_release(&printer->fields);
	strbuf_release(&printer->function);
	free(printer);
}

static bool print_by_format(struct trace_printer *printer)
{
	const struct cursor *raw = &printer->record->sample.raw;
	struct tep_record record = { .data = (void *)raw->at, .size = (int)raw->left };

	trace_seq_reset(&printer->text);
	tep_print_event(printer->tep, &printer->text, &record, "%s", TEP_PRINT_INFO);
	trace_seq_terminate(&printer->text);
	return printer->text.state == TRACE_SEQ__GOOD;
}

/* Fills `fields`. Returns false if the sample does not have that format. */
static bool print_fields(struct trace_printer *printer, const struct trace_event *event)
{
	const struct cursor *raw = &printer->record->sample.raw;
	bool big_endian = printer->tracing.big_endian;
	struct trace_sample sample = {
		event->format, cursor_over(raw->at, raw->left, big_endian != HOST_IS_BIG_ENDIAN),
		printer->tracing.long_size, big_endian
	};
	struct cursor type = sample.raw;

	strbuf_truncate(&printer->fields, 0);
	/* The library chooses the format by the sample's first field. */
	if (!trace_fields_fit(&sample) ||
	    tep_find_event(printer->tep, cursor_u16(&type)) != event->format)
		return false;
	if (!event->by_name && trace_check_sample(&sample, &event->conversions) &&
	    print_by_format(printer))
		strbuf_add_text(&printer->fields, printer->text.buffer);
	else
		trace_fields_write(&sample, &printer->fields);
	return true;
}

/* Returns NULL if the text is damaged. */
static struct tep_event *parse(struct trace_printer *printer, const char *system,
			       const struct strbuf *text)
{
	struct tep_event *parsed = NULL;

	tep_parse_format(printer->tep, &parsed, text->at, text->len, system);
	return parsed && !(parsed->flags & TEP_EVENT_FL_FAILED) ? parsed : NULL;
}

/* libtraceevent reads every sample's type at the offset that the first parsed format gives. */
static bool starts_with_type(const struct tep_event *format)
{
	const struct tep_format_field *first = format->format.common_fields;

	return first && str_equal(first->name, "common_type") && !first->offset &&
	       first->size == sizeof(uint16_t);
}

/* libtraceevent's parser can crash, hang or leak on a damaged format, so a child tries it first. */
static struct tep_event *parse_if_safe(struct trace_printer *printer, const char *system,
				       const struct strbuf *text)
{
	/* While SIGCHLD is ignored, as it may be from the start, the child's status is lost. */
	signal(SIGCHLD, SIG_DFL);

	int status = -1;
	pid_t child = fork();

	if (child == 0) {
		prctl(PR_SET_DUMPABLE, 0);
		close(STDOUT_FILENO);
		close(STDERR_FILENO);
		alarm(PARSE_TIMEOUT_SECONDS);

		struct tep_event *parsed = parse(printer, system, text);

		_exit(parsed && starts_with_type(parsed) ? EXIT_SUCCESS : EXIT_FAILURE);
	}
	while (child > 0 && waitpid(child, &status, 0) < 0 && errno == EINTR)
		;
	return status == 0 ? parse(printer, system, text) : NULL;
}

/* If the "print fmt" part cannot be parsed, the fields alone are, to be printed by name. */
static void parse_format(struct trace_printer *printer, const struct trace_format *format,
			 struct trace_event *event)
{
	OWNED_MEMORY char *whole = xstrndup((const char *)format->text.at, format->text.left);
	const char *label = strstr(whole, PRINT_LABEL);
	SCOPED(strbuf) text = { 0 };

	if (!label)
		return;

	size_t fields_length = (size_t)(label - whole) + strlen(PRINT_LABEL);

	strbuf_add(&text, whole, fields_length);
	if (trace_parenthesize(whole + fields_length, &text))
		event->format = parse_if_safe(printer, format->system, &text);
	if (event->format)
		return;
	strbuf_truncate(&text, fields_length);
	strbuf_add_text(&text, "\"\"");
	event->format = parse_if_safe(printer, format->system, &text);
	event->by_name = true;
}

static void load_format(struct trace_printer *printer, struct trace_event *event, uint64_t id)
{
	/* An event with the same id has the format already. */
	vector_for_each(const struct trace_event, other, &printer->events) {
		if (other->format && (uint64_t)other->format->id == id) {
			event->format = other->format;
			event->by_name = other->by_name;
		}
	}
	vector_for_each(const struct trace_format, format, &printer->tracing.formats) {
		if (!event->format && format->id == id) {
			parse_format(printer, format, event);
			break;
		}
	}
	event->tried = true;
	if (event->format && !trace_check_format(event->format, &event->conversions))
		event->by_name = true;
}

bool trace_printer_add(struct trace_printer *printer, const struct record *record,
		       struct strbuf *out)
{
	const struct evsel *recorded = &printer->recording->evlist.events.at[record->event];
	struct strbuf *fields = &printer->fields;

	if (!printer->tep || !record->sample.raw.left)
		return false;
	while (printer->events.len <= record->event)
		vector_push(&printer->events, (struct trace_event){ 0 });
	printer->record = record;

	struct trace_event *event = &printer->events.at[record->event];

	if (!event->tried)
		load_format(printer, event, recorded->attr.config);
	if (!event->format || !print_fields(printer, event))
		return false;
	if (fields->len && fields->at[fields->len - 1] == '\n')
		strbuf_truncate(fields, fields->len - 1);
	text_escape(strbuf_text(fields), out);
	return true;
}
