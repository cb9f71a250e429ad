/* Sets an event's sampling frequency or period, within the kernel's limits. */
#include "cmd/record/rate.h"

#include <inttypes.h>

#include "base/clock.h"
#include "pmu/host/sysctl.h"

#define DEFAULT_FREQUENCY_HZ 4000
/* The kernel silently lengthens a shorter timer, and samples would then weigh too little. */
#define SHORTEST_TIMER_NS (10 * NS_PER_US)
/* A whole frequency repeats each second. Below this, it samples too few points of a second. */
#define LOWEST_UNROUND_HZ 49
#define USUAL_MAX_SAMPLE_RATE 100000

uint64_t sample_rate_limit_hz(void)
{
	int64_t limit = USUAL_MAX_SAMPLE_RATE;

	sysctl_read(SYSCTL_MAX_SAMPLE_RATE, &limit);
	return (uint64_t)limit;
}

static uint64_t allowed_frequency(uint64_t asked_hz, bool is_clock, struct notes *notes)
{
	const uint64_t timer_hz = NS_PER_SECOND / SHORTEST_TIMER_NS;
	const char *setting = sysctl_name(SYSCTL_MAX_SAMPLE_RATE);
	uint64_t limit = sample_rate_limit_hz(), hz = is_clock ? MIN(limit, timer_hz) : limit;

	if (asked_hz <= hz || asked_hz == HIGHEST_FREQUENCY)
		return MIN(asked_hz, hz);

	struct note *note = notes_add(notes, NOTE_INFO, "lowered rate",
				      "the frequency was lowered from %" PRIu64 " to %" PRIu64
				      " Hz{, the limit of %s}",
				      asked_hz, hz, hz == limit ? setting : "the kernel's timer");

	if (!is_clock || asked_hz <= timer_hz)
		note_hint(note, "to raise the limit, run 'sudo sysctl %s=%" PRIu64 "'", setting,
			  asked_hz);
	return hz;
}

static bool is_round(uint64_t hz)
{
	return hz % 2 == 0 || hz % 5 == 0;
}

/*
 * A timer at a round rate meets a loop that is paced at a round interval at the same few points,
 * over and over. One that is 0.3% slower drifts through the whole interval in some 300 samples.
 */
static void detune_clock(struct perf_event_attr *attr)
{
	uint64_t asked_hz = attr->sample_freq, hz = asked_hz * 9973 / 10000;

	if (!is_round(asked_hz) && asked_hz >= LOWEST_UNROUND_HZ)
		return;
	while (hz && is_round(hz))
		hz--;
	if (hz * 1000 >= asked_hz * 991) {
		attr->sample_freq = hz;
		return;
	}
	/* No whole frequency is near enough. This period is a multiple of no round interval. */
	attr->freq = 0;
	attr->sample_period = UINT64_C(1003819661) / asked_hz;
}

bool sample_rate_is_frequency(const struct event *event, const struct perf_event_attr *attr)
{
	return attr->freq || (event_is_clock(event) && attr->sample_type & PERF_SAMPLE_PERIOD);
}

bool sample_rate_apply(struct sample_rate rate, const struct event *event,
		       struct perf_event_attr *attr, struct notes *notes)
{
	/* By default, every hit of a tracepoint or a breakpoint is sampled. */
	if (!rate.frequency_hz && !rate.period) {
		if (attr->type == PERF_TYPE_TRACEPOINT || attr->type == PERF_TYPE_BREAKPOINT)
			rate.period = 1;
		else
			rate.frequency_hz = DEFAULT_FREQUENCY_HZ;
	}
	if (!attr->sample_period) {
		attr->freq = rate.frequency_hz != 0;
		attr->sample_period = attr->freq ? rate.frequency_hz : rate.period;
	}
	if (attr->freq) {
		attr->sample_freq = allowed_frequency(attr->sample_freq, event_is_clock(event),
						      notes);
		if (event_is_clock(event) && attr->sample_freq)
			detune_clock(attr);
		return true;
	}
	if (event_is_clock(event) && attr->sample_period < SHORTEST_TIMER_NS) {
		notes_add(notes, NOTE_INFO, "lowered rate",
			  "the period of %s was raised from %" PRIu64 " to %" PRIu64
			  " ns{, the kernel's shortest timer}",
			  event->name, (uint64_t)attr->sample_period, SHORTEST_TIMER_NS);
		attr->sample_period = SHORTEST_TIMER_NS;
	}
	return false;
}
