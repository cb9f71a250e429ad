/* Chooses the recordings that a command reads, and loads them. */
#include "cmd/common/recordings.h"

#include "base/cli/output.h"
#include "base/str.h"
#include "cmd/common/load_progress.h"
#include "cmd/common/stdin_peek.h"
#include "profile/merge.h"

const struct option_spec recording_option_specs[] = {
	{ 'i', "input", "FILE", "read this recording, not " DEFAULT_RECORDING,
	  OPT_FIELD(struct recording_options, inputs) },
	{ OPT_GROUP(struct recording_options, filter, filter_option_specs) },
	{ OPT_GROUP(struct recording_options, search, symbol_option_specs) },
	{ 'f', "force", OPT_IGNORED },
	{ 0 },
};

bool recordings_check_shared_times(const struct recordings *recordings, struct error *err)
{
	if (!recordings->filter.in_percent)
		return true;
	error_set(err, 0, "a share of the time needs a single recording");
	return error_hint(err, "give --time START,END in seconds");
}

const char *recordings_default_path(void)
{
	static const char *const causes[] = {
		[STDIN_EMPTY] = "standard input is empty",
		[STDIN_SILENT] = "no recording came on standard input within a second",
		[STDIN_OTHER] = "standard input holds no recording",
	};
	enum stdin_content content = stdin_peek();
	SCOPED(notes) notes = { 0 };

	if (content == STDIN_RECORDING)
		return "-";
	if (!causes[content])
		return DEFAULT_RECORDING;

	struct note *note = notes_add(&notes, NOTE_PARTIAL, "default input",
				      "reading " DEFAULT_RECORDING ", because %s", causes[content]);

	if (content == STDIN_SILENT)
		note_hint(note,
			  "-i " DEFAULT_RECORDING " does not wait, and -i - waits for the pipe");
	terminal_write_early_notes(&notes);
	return DEFAULT_RECORDING;
}

bool recording_options_resolve(const struct recording_options *options, struct operands operands,
			       struct recordings *recordings, struct error *err)
{
	for (size_t i = 0; i < options->inputs.len; i++)
		vector_push(&recordings->paths, options->inputs.at[i]);
	for (size_t i = 0; i < operands.len; i++)
		vector_push(&recordings->paths, operands.at[i]);
	recordings->search = options->search;
	if (!filter_options_resolve(&options->filter, &recordings->filter, err) ||
	    (recordings->paths.len > 1 && !recordings_check_shared_times(recordings, err)) ||
	    !symbol_options_check(&options->search, err))
		return false;
	if (!recordings->paths.len)
		vector_push(&recordings->paths, recordings_default_path());
	return true;
}

void recordings_release(struct recordings *recordings)
{
	strings_release(&recordings->paths);
	filter_release(&recordings->filter);
}

const char *recordings_name(const struct recordings *recordings)
{
	return str_equal(recordings->paths.at[0], "-") ? "standard input" : recordings->paths.at[0];
}

bool recordings_check_single(const struct recordings *recordings, const char *command,
			     struct error *err)
{
	if (recordings->paths.len == 1)
		return true;
	error_set(err, 0, "%s reads one recording, but %zu were given", command,
		  recordings->paths.len);
	return error_hint(err, "run it once for each: pmt %s FILE", command);
}

struct profile *recordings_load(struct recordings *recordings, unsigned details, struct error *err)
{
	SCOPED(load_progress_line) reading = { 0 };
	struct load_request request = { .details = details,
					.filter = &recordings->filter,
					.search = recordings->search,
					.progress = &reading.hook,
					.event = recordings->event };

	load_progress_line_init(&reading, &recordings->paths);
	return profile_load_merged(&request, &recordings->paths, err);
}
