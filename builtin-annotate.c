/* pmt annotate: shows the hot source lines and instructions of a function. */
#include "base/cli/command.h"
#include "base/cli/output.h"
#include "base/str.h"
#include "cmd/annotate/print.h"
#include "cmd/common/recordings.h"
#include "profile/select_event.h"

/* Without a name, this keeps the listings to a number that someone would read. */
#define DEFAULT_LIMIT_PERCENT 5.0

struct annotate_options {
	struct recording_options recordings;
	const char *symbol, *event;
	struct optional_real percent_limit;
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
	  FIELD(percent_limit), .max = 100 },
	{ 0, "full", NULL, "show the cold stretches of long functions too", FIELD(style.full) },
	{ 'n', "show-nr-samples", NULL, "show each instruction's samples", FIELD(style.samples) },
	{ 0, "show-total-period", NULL, "show each instruction's events, or nanoseconds",
	  FIELD(style.period) },
	{ 'P', "full-paths", NULL, "show the folders of source files", FIELD(style.full_paths) },
	{ 0, "no-source", NULL, "list only instructions", FIELD(style.no_source) },
	{ 0, "objdump", "PROGRAM", "disassemble with this program", FIELD(disassembler.program) },
	{ 'M', "disassembler-style", "SYNTAX", "objdump's syntax, such as intel",
	  FIELD(disassembler.style) },
	{ 0, "json", NULL, "print one JSON document", FIELD(json) },
	{ 0, "stdio", OPT_IGNORED },
	{ 0, "stdio2", OPT_ALIAS },
	{ 'l', "print-line", OPT_IGNORED },
	OPT_VERBOSE,
	/* clang-format off */
	OPT_REFUSED(0, "tui", .instead = "the browser of 'pmt report' annotates a function"),
	OPT_REFUSED('D', "dump-raw-trace"), OPT_REFUSED('k', "vmlinux"),
	OPT_REFUSED('m', "modules"), OPT_REFUSED('q', "quiet"),
	OPT_REFUSED(0, "asm-raw"), OPT_REFUSED(0, "demangle"), OPT_REFUSED(0, "demangle-kernel"),
	OPT_REFUSED(0, "group"), OPT_REFUSED(0, "gtk"), OPT_REFUSED(0, "ignore-vmlinux"),
	OPT_REFUSED(0, "itrace"), OPT_REFUSED(0, "percent-type"), OPT_REFUSED(0, "prefix"),
	OPT_REFUSED(0, "prefix-strip"), OPT_REFUSED(0, "skip-missing"),
	OPT_REFUSED(0, "stdio-color"),
	/* clang-format on */
	{ 0 },
};

struct choice {
	const char *symbol, *event; /* each may be NULL */
	const struct filter *filter;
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
	if (options->percent_limit.is_set)
		choice->limit_percent = options->percent_limit.value;
	return true;
}

static bool collect(const struct profile *profile, size_t event, const char *symbol,
		    struct hot_functions *functions, struct error *err)
{
	hot_functions_release(functions);
	hot_functions_collect(functions, profile, event, NULL);
	if (!functions->all.len)
		return error_set(err, 0, "there are no samples of %s to annotate",
				 functions->event->name);
	return !symbol || hot_functions_choose(functions, symbol, err);
}

/* Unless an event was named, it takes the first that has samples in such a function. */
static bool choose_functions(const struct profile *profile, const struct choice *choice,
			     struct hot_functions *functions, struct notes *notes,
			     struct error *err)
{
	struct error ignored;
	size_t event;

	if (!profile_choose_event(profile, choice->event, &event, err))
		return false;

	bool found = collect(profile, event, choice->symbol, functions, err);

	while (!found && !choice->event && ++event < profile->events.len)
		found = collect(profile, event, choice->symbol, functions, &ignored);
	if (!found) {
		/* The function may be in a module whose names could not be read. */
		SCOPED(symbolizer) names = { .profile = profile };

		symbolizer_add_notes(&names, notes);
		if (choice->symbol && str_ends_with(choice->symbol, ".data"))
			error_hint(err, "a recording is named with -i");
		return false;
	}
	error_clear(err);
	if (!choice->event)
		profile_note_other_events(profile, event, notes);
	return true;
}

static bool print_text(const struct annotations *annotations, const struct annotate_style *style,
		       const struct notes *notes, struct error *err)
{
	SCOPED(output) output = { 0 };

	output_open_paged(&output);
	output_write_notes(&output, notes);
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
		terminal_write_notes(&notes);
		return false;
	}

	/* The C library is in every stack, but whoever names it wants to see its code. */
	if (!choice->symbol && !choice->filter->symbols.patterns.len)
		hot_functions_prefer_dsos(&functions, &choice->filter->dsos);

	size_t hidden = hot_functions_limit(&functions, choice->limit_percent);

	if (hidden)
		notes_add(&notes, NOTE_INFO, "percent limit",
			  "--percent-limit %g leaves out %zu function%s", choice->limit_percent,
			  hidden, plural(hidden));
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
	SCOPED(recordings) recordings = { .event = options->event };
	struct choice choice = { .filter = &recordings.filter };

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
	.usage_status = EXIT_USAGE,
	.run = run_annotate,
};
