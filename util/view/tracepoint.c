#include "view/tracepoint.h"

#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <traceevent/event-parse.h>

#include "base/library.h"
#include "base/trap.h"
#include "data/tracing.h"
#include "table/text.h"

#define TRIAL_SECONDS 5
/* A format may index past a field, which the library does not check. That finds zeros here. */
#define PADDED_RAW_SIZE ((size_t)1 << 18)
/* And then a fault, in place of other memory. It is a multiple of any page size. */
#define GUARD_SIZE ((size_t)1 << 18)
#define PRINT_LABEL "\nprint fmt:"

/* clang-format off */
#define FUNCTIONS(X) \
	X(tep_alloc) X(tep_data_type) X(tep_find_event) X(tep_free) X(tep_parse_format) \
	X(tep_print_event) X(tep_print_fields) X(tep_read_number) X(tep_register_print_string) \
	X(tep_set_file_bigendian) X(tep_set_function_resolver) X(tep_set_loglevel) \
	X(tep_set_long_size) X(trace_seq_destroy) X(trace_seq_init) X(trace_seq_reset) \
	X(trace_seq_terminate)
/* clang-format on */

struct trace_event {
	bool tried;
	struct tep_event *format; /* NULL if there is none that can be used */
};

struct trace_printer {
	const struct recording *recording;
	struct tasks *tasks;
	struct modules *modules;
	struct {
		FUNCTIONS(LIBRARY_POINTER)
	} call;
	struct tep_handle *library;
	VECTOR(struct trace_event) events;
	bool knows_strings;
	struct trace_seq text;
	struct strbuf function;
	const struct record *record; /* the one being printed */
	uint8_t *raw; /* mapped, or MAP_FAILED */
};

static char *name_function(void *context, unsigned long long *address, char **module_name)
{
	struct trace_printer *printer = context;
	const struct record *record = printer->record;
	struct location place = tasks_locate(printer->tasks,
					     tasks_thread(printer->tasks, record->pid, record->tid),
					     PERF_RECORD_MISC_KERNEL, *address);
	struct module *module = modules_get(printer->modules, place.module);
	const struct symbol *symbol = module_find_symbol(module, place.file_offset);

	if (!symbol && place.module) {
		module = modules_intern_unsaved(printer->modules, module);
		symbol = module_find_symbol(module, place.file_offset);
	}
	if (!symbol)
		return NULL;
	*address -= place.file_offset - symbol->file_offset;
	*module_name = NULL;
	printer->function.len = 0;
	strbuf_add_text(&printer->function, module_symbol_name(module, symbol));
	return printer->function.at;
}

struct trace_printer *trace_printer_new(const struct recording *recording, struct tasks *tasks,
					struct modules *modules)
{
	struct trace_printer *printer = xcalloc(1, sizeof(*printer));

	if (!library_load(TRACE_LIBRARY, FUNCTIONS(LIBRARY_NAME), &printer->call)) {
		free(printer);
		return NULL;
	}
	printer->recording = recording;
	printer->tasks = tasks;
	printer->modules = modules;
	printer->call.tep_set_loglevel(TEP_LOG_NONE);
	printer->raw = mmap(NULL, PADDED_RAW_SIZE + GUARD_SIZE, PROT_NONE,
			    MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (printer->raw != MAP_FAILED &&
	    mprotect(printer->raw, PADDED_RAW_SIZE, PROT_READ | PROT_WRITE) == 0)
		printer->library = printer->call.tep_alloc();
	if (printer->library)
		printer->call.tep_set_function_resolver(printer->library, name_function, printer);
	printer->call.trace_seq_init(&printer->text);
	trap_arm();
	return printer;
}

void trace_printer_free(struct trace_printer *printer)
{
	if (!printer)
		return;
	trap_disarm();
	if (printer->raw != MAP_FAILED)
		munmap(printer->raw, PADDED_RAW_SIZE + GUARD_SIZE);
	printer->call.trace_seq_destroy(&printer->text);
	printer->call.tep_free(printer->library);
	vector_release(&printer->events);
	strbuf_release(&printer->function);
	free(printer);
}

static bool fields_fit(struct trace_printer *printer, const struct tep_format_field *field)
{
	size_t size = printer->record->sample.raw.left;

	for (; field; field = field->next) {
		if (field->offset < 0 || field->size < 0 ||
		    (size_t)field->offset + (size_t)field->size > size)
			return false;
		if (!(field->flags & TEP_FIELD_IS_DYNAMIC))
			continue;

		uint64_t place = printer->call.tep_read_number(printer->library,
							       printer->raw + field->offset,
							       field->size);

		if ((place & UINT16_MAX) + (place >> 16) > size)
			return false;
	}
	return true;
}

struct printing {
	struct trace_printer *printer;
	struct tep_event *format;
	struct tep_record record;
};

static void print_by_format(void *context)
{
	struct printing *job = context;
	struct trace_printer *printer = job->printer;

	printer->call.tep_print_event(printer->library, &printer->text, &job->record, "%s",
				      TEP_PRINT_INFO);
}

/* Without the flag, the library would use parts of the format here too. */
static void print_by_name(struct printing *job)
{
	struct trace_printer *printer = job->printer;
	int flags = job->format->flags;

	job->format->flags |= TEP_EVENT_FL_FAILED;
	printer->call.trace_seq_reset(&printer->text);
	printer->call.tep_print_fields(&printer->text, job->record.data, job->record.size,
				       job->format);
	job->format->flags = flags;
}

/* Returns the text, which is valid until the next call, or NULL. */
static char *print_fields(struct trace_printer *printer, struct tep_event *format)
{
	struct printing job = { printer, format, .record.data = printer->raw,
				.record.size = (int)printer->record->sample.raw.left };

	printer->call.trace_seq_reset(&printer->text);
	if (!fields_fit(printer, format->format.common_fields) ||
	    !fields_fit(printer, format->format.fields) ||
	    printer->call.tep_data_type(printer->library, &job.record) != format->id)
		return NULL;

	/* Any sample may hold a divisor of 0 or a wild length, and may show a format's fault. */
	bool by_name = format->flags & TEP_EVENT_FL_FAILED || !trap_call(print_by_format, &job) ||
		       format->flags & TEP_EVENT_FL_FAILED;

	if (by_name)
		print_by_name(&job);
	printer->call.trace_seq_terminate(&printer->text);
	if (printer->text.state != TRACE_SEQ__GOOD)
		return NULL;
	return printer->text.buffer + (by_name && printer->text.buffer[0] == ' ');
}

static struct tep_event *parse(struct trace_printer *printer, const struct trace_format *format)
{
	struct tep_event *parsed = NULL;

	printer->call.tep_parse_format(printer->library, &parsed, (const char *)format->text.at,
				       format->text.left, format->system);
	return parsed;
}

/* The library trusts a format, and a damaged one can crash it. So a child goes first. */
static bool survives(struct trace_printer *printer, const struct trace_format *format)
{
	int status = 0;
	pid_t child = fork();

	if (child == 0) {
		prctl(PR_SET_DUMPABLE, 0);
		close(STDOUT_FILENO);
		close(STDERR_FILENO);
		alarm(TRIAL_SECONDS);

		struct tep_event *parsed = parse(printer, format);

		if (parsed)
			print_fields(printer, parsed);
		_exit(EXIT_SUCCESS);
	}
	while (child > 0 && waitpid(child, &status, 0) < 0 && errno == EINTR)
		;
	return status == 0;
}

static struct tep_event *adopt(struct trace_printer *printer, struct trace_format format)
{
	const uint8_t *print = memmem(format.text.at, format.text.left, PRINT_LABEL,
				      strlen(PRINT_LABEL));

	if (survives(printer, &format))
		return parse(printer, &format);
	if (!print)
		return NULL;
	format.text.left = (size_t)(print - format.text.at) + strlen(PRINT_LABEL);
	return survives(printer, &format) ? parse(printer, &format) : NULL;
}

static void learn_strings(struct trace_printer *printer, struct cursor lines)
{
	OWNED_MEMORY char *copy = lines.left ? xstrndup((const char *)lines.at, lines.left) : NULL;

	for (char *rest = copy, *line; (line = strsep(&rest, "\n"));) {
		unsigned long long address = strtoull(line, &line, 16);

		/* The library looks behind the closing quote for a "\n", even in a short text. */
		if (strncmp(line, " : \"", 4) == 0 && strlen(line + 4) > 2)
			printer->call.tep_register_print_string(printer->library, line + 3,
								address);
	}
	printer->knows_strings = true;
}

static struct tep_event *load_format(struct trace_printer *printer, uint64_t id)
{
	struct tep_event *known = printer->call.tep_find_event(printer->library, (int)id);
	SCOPED(tracing) tracing = { 0 };

	if (known)
		return known;
	tracing_read(&tracing, &printer->recording->tracing_data);
	vector_for_each(const struct trace_format, format, &tracing.formats) {
		if (format->id != id)
			continue;
		printer->call.tep_set_file_bigendian(printer->library, tracing.big_endian ?
									       TEP_BIG_ENDIAN :
									       TEP_LITTLE_ENDIAN);
		printer->call.tep_set_long_size(printer->library, tracing.long_size);
		if (!printer->knows_strings)
			learn_strings(printer, tracing.kernel_strings);
		return adopt(printer, *format);
	}
	return NULL;
}

bool trace_printer_add(struct trace_printer *printer, const struct record *record,
		       struct strbuf *out)
{
	const struct cursor *raw = &record->sample.raw;
	const struct stream_event *recorded = &printer->recording->codec.events.at[record->event];

	if (!printer->library || !raw->left || raw->left > UINT16_MAX)
		return false;
	while (printer->events.len <= record->event)
		vector_push(&printer->events, (struct trace_event){ 0 });
	printer->record = record;
	memcpy(printer->raw, raw->at, raw->left);

	struct trace_event *event = &printer->events.at[record->event];

	if (!event->tried)
		*event = (struct trace_event){ true, load_format(printer, recorded->attr.config) };

	char *text = event->format ? print_fields(printer, event->format) : NULL;

	memset(printer->raw, 0, raw->left);
	if (!text)
		return false;

	size_t length = strlen(text);

	if (length && text[length - 1] == '\n')
		text[length - 1] = '\0';
	text_escape(text, out);
	return true;
}
