/* Parses -F, -c, -g, --call-graph and -m, for record and top. */
#include "cmd/record/options.h"

#include "base/str.h"

#define LARGEST_RING_BYTES (UINT64_C(1) << 30)

static bool parse_frequency(void *parsed, const char *text, struct error *err)
{
	struct sampling_options *options = parsed;

	if (str_equal_nocase(text, "max")) {
		options->frequency = HIGHEST_FREQUENCY;
	} else if (!parse_count(text, &options->frequency) || !options->frequency) {
		error_set(err, 0, "'%s' is not a frequency", text);
		return error_hint(err, "-F takes samples a second, such as 997, 10k or max");
	}
	return true;
}

static bool parse_ring_size(void *parsed, const char *text, struct error *err)
{
	struct sampling_options *options = parsed;
	uint64_t unit = 1, count;

	if (parse_u64(text, &count))
		unit = page_bytes();
	else if (!parse_size(text, &count))
		count = 0;
	if (!count || count > LARGEST_RING_BYTES / unit) {
		error_set(err, 0, "'%s' is not a size for a ring", text);
		return error_hint(err,
				  "-m takes a number of pages, or a size such as 4M, up to 1G");
	}
	options->ring_size = count * unit;
	return true;
}

#define FIELD(name) OPT_FIELD(struct sampling_options, name)

const struct option_spec sampling_option_specs[] = {
	{ 'F', "freq", "HZ", "take HZ samples a second, or 'max' (default: 4000)",
	  OPT_CALLBACK(parse_frequency) },
	{ 'c', "count", "N", "take a sample every N events instead", FIELD(period), .min = 1,
	  .max = INT64_MAX },
	{ 'g', NULL, NULL, "record whole stacks, with or without frame pointers", FIELD(stacks) },
	{ 0, "call-graph", "METHOD", "record stacks by fp, or by dwarf[,SIZE] as -g does",
	  FIELD(call_graph) },
	{ 'm', "mmap-pages", "SIZE", "size of each CPU's ring: pages, or such as 4M",
	  OPT_CALLBACK(parse_ring_size) },
	{ 0, "strict", NULL, "fail instead of substituting cpu-clock", FIELD(strict) },
	{ 0 },
};

bool sampling_options_resolve(const struct sampling_options *options,
			      struct sampler_request *request, struct error *err)
{
	if (options->frequency && options->period)
		return options_conflict("-F", "-c",
					"-F takes samples at a steady rate, and -c every N events",
					err);
	request->attr.rate.frequency_hz = options->frequency;
	request->attr.rate.period = options->period;
	request->ring_bytes = options->ring_size;
	request->strict = options->strict;
	if (!options->call_graph && !options->stacks && !request->off_cpu)
		return true;
	return callchain_param_parse(options->call_graph ? options->call_graph : "dwarf",
				     &request->attr.callchain, err);
}
