/* pmt export: writes a profile as a flame graph, or for another program. */
#include <sys/stat.h>

#include "base/str.h"
#include "cli/output.h"
#include "command/recordings.h"
#include "export/export.h"
#include "profile/choose.h"

#define DEFAULT_OUTPUT "perf.html"

struct export_options {
	struct recording_options recordings;
	struct strings bases;
	const char *output, *format, *event, *title;
	bool no_inline;
};

#define FIELD(name) OPT_FIELD(struct export_options, name)

static const struct option_spec export_option_specs[] = {
	{ 'o', "output", "FILE", "write to FILE, or to stdout if it is '-'", FIELD(output) },
	{ 0, "format", "FORMAT", "html, svg, folded or pprof; by default as FILE ends",
	  FIELD(format) },
	{ 'e', "event", "EVENT", "export this event, not the first", FIELD(event) },
	{ 0, "base", "OLD", "colour a flame graph by the change since OLD", FIELD(bases) },
	{ 0, "title", "TEXT", "the title of a flame graph", FIELD(title) },
	{ 0, "no-inline", NULL, "count inlined code as the function that holds it",
	  FIELD(no_inline) },
	{ OPT_GROUP(struct export_options, recordings, recording_option_specs) },
	{ 0 },
};

/* One side of an export: the recordings, or their base. */
struct side {
	struct profile *profile;
	struct export_tree tree;
};

static void side_release(struct side *side)
{
	export_tree_release(&side->tree);
	profile_free(side->profile);
}

static bool load_side(struct side *side, struct recordings *recordings, const char *event_name,
		      const struct export_format *format, bool no_inline, struct error *err)
{
	unsigned details = DETAIL_COMM | DETAIL_CODE | DETAIL_STACKS | DETAIL_SOON_FUNCTIONS |
			   (no_inline ? 0 : DETAIL_SOON_INLINED) | format->details;
	size_t event;

	side->profile = recordings_load(recordings, details, err);
	if (!side->profile || !profile_choose_event(side->profile, event_name, &event, err))
		return false;
	/* As in report, so that their totals agree. */
	export_tree_init(&side->tree, side->profile, event,
			 !no_inline && side->profile->events.at[event].has_stacks);
	if (!format->has_all_events && !event_name)
		profile_note_other_events(side->profile, event, &side->tree.notes);
	return true;
}

static bool load_base(struct side *base, const struct side *side, struct recordings recordings,
		      const struct export_options *options, const struct export_format *format,
		      struct error *err)
{
	const struct profile_event *event = &side->profile->events.at[side->tree.event];

	recordings.paths = options->bases;
	if (!load_side(base, &recordings, event->name, format, options->no_inline, err))
		return error_prefix(err, "--base");
	if (!base->profile->events.at[base->tree.event].provenance == !event->provenance)
		return true;
	error_set(err, 0, "--base: a simulated and a sampled %s cannot be compared", event->name);
	return error_hint(err, "record both in the same way");
}

static const struct export_format *choose_format(const struct export_options *options,
						 struct error *err)
{
	const char *path = options->output ? options->output : DEFAULT_OUTPUT;
	const struct export_format *format = export_format_find(options->format, path, err);

	if (!format || !options->bases.len || format->takes_base)
		return format;
	error_set(err, 0, "--base colours a flame graph, and %s is none", format->name);
	error_hint(err, "export html or svg, or compare with 'pmt diff'");
	return NULL;
}

/* An output that is also an input would destroy the recording. */
static bool check_output(const char *path, const struct strings *inputs, struct error *err)
{
	struct stat output, input;

	for (size_t i = 0; i < inputs->len && stat(path, &output) == 0; i++) {
		if (stat(inputs->at[i], &input) == 0 && input.st_dev == output.st_dev &&
		    input.st_ino == output.st_ino) {
			error_set(err, 0, "will not overwrite the recording '%s'", path);
			return error_hint(err, "name another file with -o");
		}
	}
	return true;
}

static bool write_export(const struct export *export, const struct export_format *format,
			 struct output *output, struct error *err)
{
	struct text_output terminal = terminal_output(stderr);

	if (format->is_binary && output->text.width)
		return terminal_refuse_binary(err);
	text_write_notes(&terminal, &export->tree->notes);
	if (!output_begin(output, err))
		return false;
	format->write(export, output->text.file);
	if (!output_close(output, err))
		return false;
	if (output->path)
		text_printf(&terminal, STYLE_BOLD, "pmt export: wrote %s\n", output->path);
	return true;
}

static int run_export(const void *parsed, struct operands operands, struct error *err)
{
	const struct export_options *options = parsed;
	const struct export_format *format = choose_format(options, err);
	SCOPED(recordings) recordings = { .event = options->event };

	if (!format || !recording_options_resolve(&options->recordings, operands, &recordings, err))
		return EXIT_USAGE;
	recordings.filter.relative |= format->lacks_total;
	recordings.filter.ignores_inlined = options->no_inline;

	const char *path = options->output ? options->output :
			   options->format ? "-" :
					     DEFAULT_OUTPUT;
	SCOPED(output) output = { 0 };
	SCOPED(side) side = { 0 };
	SCOPED(side) base = { 0 };
	struct export export = { &side.tree, options->bases.len ? &base.tree : NULL,
				 options->title ? options->title :
						  str_basename(recordings_name(&recordings)) };

	if (!check_output(path, &recordings.paths, err) ||
	    !check_output(path, &options->bases, err) ||
	    !output_open(&output, path, stdout, false, err) ||
	    !load_side(&side, &recordings, options->event, format, options->no_inline, err) ||
	    (export.base && !load_base(&base, &side, recordings, options, format, err)))
		return EXIT_FAILURE;
	vector_for_each(const struct note, note, &base.tree.notes)
		notes_add_copy(&side.tree.notes, "in the base: ", note);
	return write_export(&export, format, &output, err) ? EXIT_SUCCESS : EXIT_FAILURE;
}

const struct command export_command = {
	.name = "export",
	.summary = "write a flame graph, folded stacks or a pprof profile",
	.usage = "[OPTIONS] [FILE...]",
	.operand = "FILE",
	.examples = "pmt export -o profile.html\n"
		    "pmt export --base old.data -o change.svg new.data\n"
		    "pmt export --format folded | sort",
	.options = export_option_specs,
	.options_size = sizeof(struct export_options),
	.usage_status = EXIT_USAGE,
	.run = run_export,
};
