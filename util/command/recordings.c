#include "command/recordings.h"

#include "command/reading.h"
#include "profile/merge.h"

const struct option_spec recording_option_specs[] = {
	{ 'i', "input", "FILE", "read this recording, not " DEFAULT_RECORDING,
	  OPT_FIELD(struct recording_options, inputs) },
	{ OPT_GROUP(struct recording_options, filter, filter_option_specs) },
	{ OPT_GROUP(struct recording_options, search, symbol_option_specs) },
	{ 'f', "force", NULL, "ignored: a recording is read whoever owns it", OPT_IGNORED },
	{ 0 },
};

bool recordings_check_shared_times(const struct recordings *recordings, struct error *err)
{
	if (!recordings->filter.in_percent)
		return true;
	error_set(err, 0, "a share of the time needs a single recording");
	return error_hint(err, "give --time START,END in seconds");
}

bool recording_options_resolve(const struct recording_options *options, struct operands operands,
			       struct recordings *recordings, struct error *err)
{
	for (size_t i = 0; i < options->inputs.len; i++)
		vector_push(&recordings->paths, options->inputs.at[i]);
	for (size_t i = 0; i < operands.len; i++)
		vector_push(&recordings->paths, operands.at[i]);
	if (!recordings->paths.len)
		vector_push(&recordings->paths, DEFAULT_RECORDING);
	recordings->search = options->search;
	return filter_options_resolve(&options->filter, &recordings->filter, err) &&
	       (recordings->paths.len == 1 || recordings_check_shared_times(recordings, err)) &&
	       symbol_options_check(&options->search, err);
}

void recordings_release(struct recordings *recordings)
{
	strings_release(&recordings->paths);
	filter_release(&recordings->filter);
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
	SCOPED(reading_line) reading = { 0 };
	struct load_request request = { .details = details,
					.filter = &recordings->filter,
					.search = recordings->search,
					.progress = &reading.hook };

	reading_line_init(&reading, &recordings->paths);
	return profile_load_merged(&request, &recordings->paths, err);
}
