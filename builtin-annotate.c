#include "base/str.h"
#include "cli/command.h"
#include "cli/output.h"
#include "command/recordings.h"
#include "view/annotate.h"

/* Without a name, this keeps the listings to a number that someone would read. */
#define DEFAULT_LIMIT_PERCENT 5.0

struct annotate_options {
	struct recording_options recordings;
	const char *symbol, *event, *percent_limit;
	struct disassembler disassembler;
	struct annotate_style style;
	bool json;
};

#define FIELD(name) OPT_FIELD(struct annotate_options, name)

static const struct option_spec annotate_option_specs[] = {
	{ OPT_GROUP(struct annotate_options, recordings, recording_option_specs) },
	{ 's', "symbol", "SYMBOL", "the function, or a part of its name", FIELD(symbol) },
	{ 'e', "event", "EVENT", "show this event, not the first", FIELD(event) },
	{ 0, "percent-limit", "PERCENT", "leave out smaller functions; 5 without a SYMBOL",
	  FIELD(percent_limit) },
	{ 0, "full", NULL, "show the cold stretches of long functions too", FIELD(style.full) },
	{ 'n', "show-nr-samples", NULL, "show each instruction's samples", FIELD(style.samples) },
	{ 0, "show-total-period", NULL, "show each instruction's events, or nanoseconds",
	  FIELD(style.period) },
	{ 'P', "full-paths", NULL, "show the folders of source files", FIELD(style.full_paths) },
	{ 0, "no-source", NULL, "list only instructions", FIELD(style.no_source) },
	{ 0, "objdump", "PROGRAM", "disassemble with this program", FIELD(disassembler.program) },
	{ 'M', "disassembler-style", "STYLE", "objdump's syntax, such as intel",
	  FIELD(disassembler.style) },
	{ 0, "json", NULL, "print one JSON document", FIELD(json) },
	{ 0, "stdio", NULL, "print text, as by default", OPT_IGNORED, .alias = "stdio2" },
	{ 'l', "print-line", NULL, "ignored: the hottest lines are always shown", OPT_IGNORED },
	{ 'f', "force", NULL, "ignored: any file that can be read is annotated", OPT_IGNORED },
	{ 0 },
};

struct choice {
	const char *symbol, *event; /* each may be NULL */
	double limit_percent;
};

static bool parse_choice(const struct annotate_options *options, struct operands operands,
			 struct choice *choice, struct error *err)
{
	if (operands.len + (options->symbol != NULL) > 1) {
		error_set(err, 0, "annotate takes one symbol");
		return error_hint(err,
				  "quote a name that has spaces, and name a recording with -i");
	}
	choice->symbol = operands.len ? operands.at[0] : options->symbol;
	choice->event = options->event;
	choice->limit_percent = choice->symbol ? 0 : DEFAULT_LIMIT_PERCENT;
	if (choice->symbol && !*choice->symbol)
		return error_set(err, 0, "the symbol is empty");
	if (options->percent_limit &&
	    (!parse_real(options->percent_limit, &choice->limit_percent) ||
	     choice->limit_percent < 0 || choice->limit_percent > 100))
		return error_set(err, 0, "--percent-limit takes a number from 0 to 100, not '%s'",
				 options->percent_limit);
	return true;
}

/* Modifiers may be left out. */
static bool is_called(const char *name, const char *typed)
{
	const char *rest = name ? str_after(name, typed) : NULL;

	return rest && (!*rest || *rest == ':' || *rest == '/');
}

static bool find_events(const struct profile *profile, const char *typed, struct ids *events,
			struct error *err)
{
	SCOPED(strbuf) names = { 0 };
	bool exists = !typed;

	for (uint32_t i = 0; i < profile->events.len; i++) {
		const struct profile_event *event = &profile->events.at[i];

		if (profile_event_is_shown(event))
			strbuf_add_item(&names, ", ", event->name);
		if (typed && !is_called(event->name, typed) && !is_called(event->requested, typed))
			continue;
		exists = true;
		if (event->samples)
			vector_push(events, i);
	}
	if (!exists) {
		error_set(err, 0, "the recording has no event '%s'", typed);
		return error_hint(err, "it has %s", strbuf_text(&names));
	}
	return events->len || error_set(err, 0, "the recording has no samples%s%s",
					typed ? " of " : "", typed ? typed : "");
}

static void note_other_events(const struct profile *profile, const struct ids *events,
			      const struct profile_event *shown, struct notes *notes)
{
	SCOPED(strbuf) names = { 0 };

	vector_for_each(const uint32_t, id, events)
		if (&profile->events.at[*id] != shown)
			strbuf_add_item(&names, ", ", profile->events.at[*id].name);
	if (names.len)
		notes_add(notes, "this is %s; -e chooses another event: %s", shown->name, names.at);
}

/* Takes the first event that has samples in such a function. */
static bool choose_functions(const struct profile *profile, const struct choice *choice,
			     struct hot_functions *functions, struct notes *notes,
			     struct error *err)
{
	SCOPED(ids) events = { 0 };
	struct error later;

	if (!find_events(profile, choice->event, &events, err))
		return false;
	for (size_t i = 0; i < events.len; i++) {
		hot_functions_release(functions);
		hot_functions_collect(functions, profile, events.at[i], NULL);
		if (choice->symbol ?
			    hot_functions_choose(functions, choice->symbol, i ? &later : err) :
			    functions->all.len) {
			error_clear(err);
			note_other_events(profile, &events, functions->event, notes);
			return true;
		}
	}
	if (!choice->symbol)
		return error_set(err, 0, "the filters leave no samples");

	/* The function may be in a module whose names could not be read. */
	SCOPED(names) names = { .profile = profile };

	names_note_unnamed(&names, notes);
	return false;
}

static bool print_text(const struct annotations *annotations, const struct annotate_style *style,
		       const struct notes *notes, struct error *err)
{
	SCOPED(output) output = { 0 };

	output_open_paged(&output);

	/* A pager would push what is on stderr off the screen. */
	struct text_output out = output.pager && isatty(STDERR_FILENO) ? output.text :
									 terminal_output(stderr);

	text_write_notes(&out, notes);
	if (notes->len && out.width && output.text.width)
		fputc('\n', out.file);
	annotate_write_text(annotations, style, &output.text);
	return output_close(&output, err);
}

static bool annotate(const struct profile *profile, const struct annotate_options *options,
		     const struct choice *choice, struct error *err)
{
	SCOPED(notes) notes = { 0 };
	SCOPED(hot_functions) functions = { 0 };
	SCOPED(annotations) annotations = { 0 };

	notes_append(&notes, &profile->notes);
	if (!choose_functions(profile, choice, &functions, &notes, err)) {
		struct text_output out = terminal_output(stderr);

		text_write_notes(&out, &notes);
		return false;
	}

	size_t hidden = hot_functions_limit(&functions, choice->limit_percent);

	if (hidden)
		notes_add(&notes, "--percent-limit %g leaves out %zu function%s",
			  choice->limit_percent, hidden, plural(hidden));
	annotations_build(&annotations, &functions, &options->disassembler, &notes);
	if (options->json)
		annotate_write_json(&annotations, &notes, stdout);
	else if (!print_text(&annotations, &options->style, &notes, err))
		return false;
	return annotations_have_code(&annotations) ||
	       error_set(err, 0, "neither instructions nor source lines could be shown");
}

static int run_annotate(const void *parsed, struct operands operands, struct error *err)
{
	const struct annotate_options *options = parsed;
	SCOPED(recordings) recordings = { 0 };
	struct choice choice;

	if (!parse_choice(options, operands, &choice, err) ||
	    !recording_options_resolve(&options->recordings, (struct operands){ 0 }, &recordings,
				       err))
		return EXIT_USAGE;

	OWNED(profile) *profile = recordings_load(&recordings, DETAIL_CODE, err);

	return profile && annotate(profile, options, &choice, err) ? EXIT_SUCCESS : EXIT_FAILURE;
}

const struct command annotate_command = {
	.name = "annotate",
	.summary = "show the hot source lines and instructions of a function",
	.usage = "[OPTIONS] [SYMBOL]",
	.examples = "pmt annotate\n"
		    "pmt annotate crunch\n"
		    "pmt annotate -i old.data -e cache-misses -M intel --full crunch",
	.options = annotate_option_specs,
	.options_size = sizeof(struct annotate_options),
	.perf_only = "-D --dump-raw-trace -k --vmlinux -m --modules -q --quiet -v --verbose "
		     "--asm-raw --demangle --demangle-kernel --group --gtk --ignore-vmlinux "
		     "--itrace --percent-type --prefix --prefix-strip --skip-missing "
		     "--stdio-color --tui",
	.usage_status = EXIT_USAGE,
	.run = run_annotate,
};
