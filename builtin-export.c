/* pmt export: writes a profile as a flame graph, or for another program. */
#include <sys/stat.h>

#include "base/cli/output.h"
#include "base/str.h"
#include "cmd/common/recordings.h"
#include "cmd/export/export.h"
#include "profile/select_event.h"

#define DEFAULT_OUTPUT "perf.html"

struct export_options {
	struct recording_options recordings;
	struct strings bases;
	const char *output, *format, *event, *title;
	bool sum, no_inline;
};

#define FIELD(name) OPT_FIELD(struct export_options, name)

static const struct option_spec export_option_specs[] = {
	{ 'o', "output", "FILE", "write to FILE, or to stdout if it is '-'", FIELD(output) },
	{ 0, "format", "FORMAT", "the format, by default as FILE ends", FIELD(format),
	  .add_names = export_format_add_names },
	{ 'e', "event", "EVENT", "export this event, not the first", FIELD(event) },
	{ 0, "base", "OLD", "show the change since OLD, as diff does", FIELD(bases) },
	{ 0, "sum", NULL, "with --base, add up each side's files, as for ranks", FIELD(sum) },
	{ 0, "title", "TEXT", "the title of a flame graph", FIELD(title) },
	{ 0, "no-inline", NULL, "count inlined code as the function that holds it",
	  FIELD(no_inline) },
	{ OPT_GROUP(struct export_options, recordings, recording_option_specs) },
	OPT_VERBOSE,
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

static struct profile *load(struct recordings *recordings, const struct export_options *options,
			    const struct export_format *format, struct error *err)
{
	unsigned details = DETAIL_COMM | DETAIL_CODE | DETAIL_STACKS | DETAIL_SOON_FUNCTIONS |
			   (options->no_inline ? 0 : DETAIL_SOON_INLINED) | format->details;

	return recordings_load(recordings,
			       details | (options->bases.len && !options->sum ? DETAIL_INPUT : 0),
			       err);
}

static void build_tree(struct side *side, size_t event, const struct export_options *options)
{
	/* As in report, so that their totals agree. */
	export_tree_init(&side->tree, side->profile, event,
			 !options->no_inline && side->profile->events.at[event].has_stacks);
}

static bool load_new(struct side *side, struct recordings *recordings,
		     const struct export_options *options, const struct export_format *format,
		     struct error *err)
{
	size_t event;

	side->profile = load(recordings, options, format, err);
	if (!side->profile || !profile_choose_event(side->profile, options->event, &event, err))
		return false;
	build_tree(side, event, options);
	if (!format->has_all_events && !options->event)
		profile_note_other_events(side->profile, event, &side->tree.notes);
	return true;
}

static bool load_base(struct side *base, const struct side *side, struct recordings recordings,
		      const struct export_options *options, const struct export_format *format,
		      struct error *err)
{
	const struct profile_event *event = &side->profile->events.at[side->tree.event];
	SCOPED(strbuf) names = { 0 };

	recordings.paths = options->bases;
	base->profile = load(&recordings, options, format, err);
	if (!base->profile)
		return error_prefix(err, "--base");

	const struct profile_event *partner = event_pair_find(base->profile, side->profile, event);

	if (partner) {
		build_tree(base, (size_t)(partner - base->profile->events.at), options);
		return true;
	}
	event_pair_list_events(base->profile, &names);
	error_set(err, 0, "--base: %s%s cannot be compared with its events: %s", event->name,
		  origin_suffix(event->origin), names.at);
	return error_hint(err, "record both in the same way, with the same -e");
}

static void add_base_notes(const struct export *export, const struct export_format *format,
			   struct notes *notes)
{
	struct event_pair pair;
	SCOPED(strbuf) runs = { 0 };

	for (size_t event = 0; event < export->tree->profile->events.len; event++) {
		if ((event != export->tree->event && !format->has_all_events) ||
		    !export_pair(export, event, &pair))
			continue;
		event_pair_add_notes(&pair, notes);
		if (event == export->tree->event)
			event_pair_describe(&pair, &runs);
	}
	if (!format->has_heading)
		notes_add(notes, NOTE_INFO, "inputs", "%s", runs.at);
	vector_for_each(const struct note, note, &export->base->notes)
		if (!notes_have(notes, note))
			notes_add_copy(notes, "in the base: ", note);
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
	terminal_write_notes(&export->tree->notes);
	output->can_be_remade = true;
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
	const struct export_format *format = export_format_find(
		options->format, options->output ? options->output : DEFAULT_OUTPUT, err);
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
						  str_basename(recordings_name(&recordings)),
				 options->sum };

	if (!check_output(path, &recordings.paths, err) ||
	    !check_output(path, &options->bases, err) ||
	    !output_open(&output, path, stdout, RESULT_REPLACE, err) ||
	    !load_new(&side, &recordings, options, format, err) ||
	    (export.base && !load_base(&base, &side, recordings, options, format, err)))
		return EXIT_FAILURE;
	if (export.base)
		add_base_notes(&export, format, &side.tree.notes);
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
