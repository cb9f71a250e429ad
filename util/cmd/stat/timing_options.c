#include "cmd/stat/timing_options.h"

#include "base/str.h"

#define FIELD(name) OPT_FIELD(struct timing_options, name)

const struct option_spec timing_option_specs[] = {
	{ 'I', "interval-print", "MS", "print what was counted in every MS milliseconds",
	  FIELD(interval_ms), .min = 1 },
	{ 0, "interval-count", "N", "stop counting after N intervals", FIELD(interval_count),
	  .min = 1 },
	{ 0, "summary", NULL, "print the total after the intervals", FIELD(summary) },
	{ 'D', "delay", "MS", "start counting after MS milliseconds; -1 waits for --control",
	  FIELD(delay) },
	{ 0, "timeout", "MS", "end the run after MS milliseconds", FIELD(timeout_ms), .min = 1 },
	{ 0, "control", "SPEC", "obey enable and disable from fifo:CTL[,ACK] or fd:CTL[,ACK]",
	  FIELD(control) },
	{ 0 },
};

static bool parse_delay(const struct timing_options *options, uint64_t *delay_ns, struct error *err)
{
	uint64_t delay_ms;

	if (str_equal(options->delay, "-1")) {
		*delay_ns = NO_DEADLINE;
		if (options->control)
			return true;
		error_set(err, 0, "with -D -1 and no --control, nothing would start the counting");
		return error_hint(err, "add --control fifo:CTL, and write 'enable' to that FIFO");
	}
	if (!parse_count(options->delay, &delay_ms) || delay_ms > UINT32_MAX) {
		error_set(err, 0, "'%s' is not a delay", options->delay);
		return error_hint(err, "-D takes milliseconds, or -1 to wait for --control");
	}
	*delay_ns = delay_ms * NS_PER_MS;
	return true;
}

bool timing_options_resolve(const struct timing_options *options, struct run_timing *timing,
			    struct error *err)
{
	*timing = (struct run_timing){ .timeout_ns = options->timeout_ms * NS_PER_MS,
				       .interval_ns = options->interval_ms * NS_PER_MS,
				       .interval_limit = options->interval_count };
	if (options->interval_count && !options->interval_ms) {
		error_set(err, 0, "--interval-count needs -I");
		return error_hint(err, "give the length of an interval, as in -I 1000");
	}
	if (options->delay && !parse_delay(options, &timing->delay_ns, err))
		return false;
	if (options->control)
		timing->control = control_new(options->control, err);
	return !options->control || timing->control;
}
