#include "profile/sample_extent.h"

#include <inttypes.h>

#include "base/clock.h"

/* Only a damaged file has a higher number, and each new one costs time. */
#define HIGHEST_CPU UINT16_MAX

void sample_extent_add(struct sample_extent *extent, const struct record *sample)
{
	extent->first_ns = extent->samples++ ? MIN(extent->first_ns, sample->time_ns) :
					       sample->time_ns;
	extent->last_ns = MAX(extent->last_ns, sample->time_ns);
	extent->has_unsampled |= record_is_unsampled(sample);
	if (sample->cpu <= HIGHEST_CPU && !cpuset_has(&extent->cpus, (int)sample->cpu))
		cpuset_add(&extent->cpus, (int)sample->cpu);
}

static void add_seconds(struct strbuf *text, uint64_t time_us)
{
	const uint64_t us_per_second = NS_PER_SECOND / NS_PER_US;

	strbuf_printf(text, "%" PRIu64 ".%06" PRIu64, time_us / us_per_second,
		      time_us % us_per_second);
}

/* The range is rounded outwards, so that it holds every sample if it is typed in. */
static void add_times(const struct sample_extent *extent, struct strbuf *text)
{
	if (!extent->last_ns) {
		strbuf_add_text(text, "they were recorded without times");
		return;
	}
	strbuf_add_text(text, "they run from ");
	add_seconds(text, extent->first_ns / NS_PER_US);
	strbuf_add_text(text, " to ");
	add_seconds(text, (extent->last_ns - 1) / NS_PER_US + 1);
	strbuf_add_text(text, " s");
}

static void add_cpus(const struct sample_extent *extent, struct strbuf *text)
{
	if (!extent->cpus.len) {
		strbuf_add_text(text, "they were recorded without their CPU");
		return;
	}
	strbuf_printf(text, "they are on CPU%s ", extent->cpus.len > 1 ? "s" : "");
	cpuset_format(&extent->cpus, text);
}

void sample_extent_add_notes(const struct sample_extent *extent, const struct filter *filter,
			     struct notes *notes)
{
	bool by_time = filter->times.len, by_cpu = filter->cpus.len;
	SCOPED(strbuf) text = { 0 };

	if (by_time)
		add_times(extent, &text);
	strbuf_add_text(&text, by_time && by_cpu ? ", and " : "");
	if (by_cpu)
		add_cpus(extent, &text);

	struct note *note = notes_add(notes, NOTE_WRONG, "no samples",
				      "the recording has no samples %s%s: %s",
				      by_time ? "at those times" : "on those CPUs",
				      by_time && by_cpu ? " and CPUs" : "", text.at);

	if (by_time && extent->last_ns)
		note_hint(note,
			  "--time takes seconds as 'pmt script' prints them, or a share of the "
			  "recording such as 10%%-30%%");
	else if (!by_time && !extent->cpus.len)
		note_hint(note, "record again with pmt record, or perf record --sample-cpu");
}

void sample_extent_note_unsampled(const struct sample_extent *extent, const struct filter *filter,
				  struct notes *notes)
{
	if (!extent->has_unsampled)
		return;
	if (filter->cpus.len)
		notes_add(notes, NOTE_PARTIAL, "filters",
			  "-C leaves out " UNSAMPLED_NAME ", whose CPUs are not known");
	else
		notes_add(
			notes, NOTE_DETAIL, "unsampled time",
			UNSAMPLED_NAME
			" counts at the time when it was found, which is at the end of its task or "
			"later");
}

void sample_extent_release(struct sample_extent *extent)
{
	cpuset_release(&extent->cpus);
}
