/* Parses stat's options -I, -D, --timeout and --control. */
#include "cmd/stat/timing_options.h"

#include "base/str.h"

static bool parse_delay(void *parsed, const char *text, struct error *err)
{
	struct timing_options *options = parsed;
	uint64_t delay_ms;

	if (str_equal(text, "-1")) {
		options->delay_ns = NO_DEADLINE;
	} else if (parse_count(text, &delay_ms) && delay_ms <= UINT32_MAX) {
		options->delay_ns = delay_ms * NS_PER_MS;
	} else {
		error_set(err, 0, "'%s' is not a delay", text);
		return error_hint(err, "-D takes milliseconds, or -1 to wait for --control");
	}
	return true;
}

#define FIELD(name) OPT_FIELD(struct timing_options, name)

const struct option_spec timing_option_specs[] = {
	{ 'I', "interval-print", "MS", "print what was counted in every MS milliseconds",
	  FIELD(interval_ms), .min = 1 },
	{ 0, "interval-count", "N", "stop counting after N intervals", FIELD(interval_count),
	  .min = 1 },
	{ 0, "summary", NULL, "print the total after the intervals", FIELD(summary) },
	{ 'D', "delay", "MS", "start counting after MS milliseconds; -1 waits for --control",
	  OPT_CALLBACK(parse_delay) },
	{ 0, "timeout", "MS", "end the run after MS milliseconds", FIELD(timeout_ms), .min = 1 },
	{ 0, "control", "SPEC", "obey enable and disable from fifo:CTL[,ACK] or fd:CTL[,ACK]",
	  FIELD(control) },
	{ 0 },
};

bool timing_options_resolve(const struct timing_options *options, struct run_timing *timing,
			    struct error *err)
{
	*timing = (struct run_timing){ .delay_ns = options->delay_ns,
				       .timeout_ns = options->timeout_ms * NS_PER_MS,
				       .interval_ns = options->interval_ms * NS_PER_MS,
				       .interval_limit = options->interval_count };
	if (options->interval_count && !options->interval_ms) {
		error_set(err, 0, "--interval-count needs -I");
		return error_hint(err, "give the length of an interval, as in -I 1000");
	}
	if (options->delay_ns == NO_DEADLINE && !options->control) {
		error_set(err, 0, "with -D -1 and no --control, nothing would start the counting");
		return error_hint(err, "add --control fifo:CTL, and write 'enable' to that FIFO");
	}
	if (options->control)
		timing->control = control_new(options->control, err);
	return !options->control || timing->control;
}
