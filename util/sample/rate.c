#include "sample/rate.h"

#include <inttypes.h>

#include "base/clock.h"
#include "host/setting.h"

#define DEFAULT_FREQUENCY_HZ 4000
/* The kernel silently lengthens a shorter timer, and samples would then weigh too little. */
#define SHORTEST_TIMER_NS (10 * NS_PER_US)
#define USUAL_MAX_SAMPLE_RATE 100000

static uint64_t allowed_frequency(uint64_t asked_hz, bool is_clock, struct notes *notes)
{
	const uint64_t timer_hz = NS_PER_SECOND / SHORTEST_TIMER_NS;
	const char *setting = setting_name(SETTING_MAX_SAMPLE_RATE);
	int64_t limit = USUAL_MAX_SAMPLE_RATE;

	setting_read(SETTING_MAX_SAMPLE_RATE, &limit);

	uint64_t hz = is_clock ? MIN((uint64_t)limit, timer_hz) : (uint64_t)limit;

	if (asked_hz <= hz || asked_hz == HIGHEST_FREQUENCY)
		return MIN(asked_hz, hz);

	struct note *note = notes_add(notes,
				      "the frequency was lowered from %" PRIu64 " to %" PRIu64
				      " Hz, the limit of %s",
				      asked_hz, hz,
				      hz == (uint64_t)limit ? setting : "the kernel's timer");

	if (!is_clock || asked_hz <= timer_hz)
		note_hint(note, "to raise the limit, run 'sudo sysctl %s=%" PRIu64 "'", setting,
			  asked_hz);
	return hz;
}

void sample_rate_apply(struct sample_rate rate, const struct event *event,
		       struct perf_event_attr *attr, struct notes *notes)
{
	/* Each hit of a tracepoint or a breakpoint is of interest. */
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
		/* With a fixed period, this bit would make a software event sample every time. */
		attr->sample_type |= PERF_SAMPLE_PERIOD;
	} else if (attr->type == PERF_TYPE_TRACEPOINT && attr->sample_period == 1) {
		/* One hit may count many, as of nanoseconds. Each would get a sample of its own. */
		attr->sample_type |= PERF_SAMPLE_PERIOD;
	} else if (event_is_clock(event) && attr->sample_period < SHORTEST_TIMER_NS) {
		notes_add(notes,
			  "the period of %s was raised from %" PRIu64 " to %" PRIu64
			  " ns, the kernel's shortest timer",
			  event->name, (uint64_t)attr->sample_period, SHORTEST_TIMER_NS);
		attr->sample_period = SHORTEST_TIMER_NS;
	}
}
