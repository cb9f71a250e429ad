/* Counts lost, throttled and unsampled periods, and adds the notes about them. */
#include "profile/lost.h"

#include "base/clock.h"
#include "base/str.h"

/* In LOST_SAMPLES: the user's own BPF filter dropped these, so they are not missing. */
#define MISC_FILTERED (1 << 15)
#define NOTABLE_SKID_PERCENT 1.0
/* A throttle ends at the next tick. A longer one means that the thread left the CPU. */
#define LONGEST_TICK_NS (10 * NS_PER_MS)

struct event_lost {
	uint64_t lost_records, lost_samples; /* from LOST and from LOST_SAMPLES */
	uint64_t throttles, throttled_ns;
	uint64_t unsampled;
};

static struct event_lost *lost_of(struct lost_stats *stats, uint32_t event)
{
	while (stats->events.len <= event)
		vector_push(&stats->events, (struct event_lost){ 0 });
	return &stats->events.at[event];
}

static void follow_throttle(struct lost_stats *stats, const struct record *record)
{
	struct event_lost *event = lost_of(stats, record->event);
	uint32_t place = record->cpu != NO_ID ? record->cpu : record->tid;
	uint32_t counter = hashmap_intern(&stats->counters, hashmap_key(record->event, place),
					  stats->throttled_at_ns.len);

	if (counter == stats->throttled_at_ns.len)
		vector_push(&stats->throttled_at_ns, 0);

	uint64_t *since_ns = &stats->throttled_at_ns.at[counter];
	if (record->type == PERF_RECORD_THROTTLE) {
		event->throttles++;
		*since_ns = record->time_ns;
	} else if (*since_ns && record->time_ns >= *since_ns) {
		event->throttled_ns += MIN(record->time_ns - *since_ns, LONGEST_TICK_NS);
		*since_ns = 0;
	}
}

void lost_stats_apply(struct lost_stats *stats, const struct record *record)
{
	struct event_lost *event = lost_of(stats, record->event);

	if (record_is_unsampled(record))
		event->unsampled = add_saturating(event->unsampled, record->sample.period);
	else if (record->type == PERF_RECORD_LOST)
		event->lost_records = add_saturating(event->lost_records, record->lost);
	else if (record->type == PERF_RECORD_LOST_SAMPLES && !(record->misc & MISC_FILTERED))
		event->lost_samples = add_saturating(event->lost_samples, record->lost);
	else if (record->type == PERF_RECORD_THROTTLE || record->type == PERF_RECORD_UNTHROTTLE)
		follow_throttle(stats, record);
}

/*
 * A recorder may close with LOST_SAMPLES records that repeat what the LOST ones said. They are the
 * better source, for LOST blames whichever event wrote to the ring next. The kernel writes
 * LOST_SAMPLES too, but only for precise events, whose hardware may drop samples of its own.
 */
static bool has_closing_totals(struct lost_stats *stats, const struct evlist *evlist)
{
	uint64_t announced = 0, closing = 0;

	for (uint32_t i = 0; i < evlist->events.len; i++) {
		const struct perf_event_attr *attr = &evlist->events.at[i].attr;

		announced = add_saturating(announced, lost_of(stats, i)->lost_records);
		if (!attr->precise_ip || attr->read_format & PERF_FORMAT_LOST)
			closing = add_saturating(closing, lost_of(stats, i)->lost_samples);
	}
	return closing >= announced;
}

static void note_lost(const struct profile_event *event, const struct perf_event_attr *attr,
		      bool has_unsampled, struct notes *notes)
{
	SCOPED(strbuf) count = { 0 };
	double share = percent_of(event->lost, add_saturating(event->samples, event->lost));
	struct note *note;

	strbuf_add_grouped(&count, event->lost);
	if (event->tracking && attr->context_switch && !attr->mmap)
		note = notes_add(notes, NOTE_WRONG, "lost waits",
				 "lost %s record%s of context switches, so off-CPU time is too low",
				 count.at, plural(event->lost));
	else if (event->tracking)
		note = notes_add(
			notes, NOTE_WRONG, "lost mappings",
			"lost %s record%s of processes and mappings, so {some samples may have "
			"no name or a wrong one|names may be wrong}",
			count.at, plural(event->lost));
	else
		note = notes_add(notes, NOTE_WRONG, "lost samples",
				 "lost %s sample%s of %s (%.*f%%){, which %s}", count.at,
				 plural(event->lost), event->name, share < 1 ? 2 : 1, share,
				 has_unsampled ? UNSAMPLED_NAME " stands for" :
						 "the totals leave out");
	note->percent = share;
	note_hint(note, "record again with larger buffers (-m) or fewer samples (-F or -c)");
}

static void note_throttled(const struct profile_event *event, const struct perf_event_attr *attr,
			   const struct event_lost *stats, struct notes *notes)
{
	SCOPED(strbuf) text = { 0 };
	uint64_t interval = attr_sample_interval_ns(attr);
	uint64_t missed = interval ? stats->throttled_ns / interval : 0;

	strbuf_printf(&text, "the kernel throttled %s ", event->name);
	strbuf_add_grouped(&text, stats->throttles);
	strbuf_printf(&text, " time%s", plural(stats->throttles));
	if (stats->throttled_ns)
		strbuf_printf(&text, ", for about %.1f ms",
			      (double)stats->throttled_ns / NS_PER_MS);
	if (missed)
		strbuf_printf(&text, ", so about %.1f%% of its samples were never taken",
			      percent_of(missed, event->samples + missed));
	else
		strbuf_add_text(&text, ", so its busiest moments are undercounted");
	note_hint(notes_add(notes, NOTE_WRONG, "throttling", "%s", text.at),
		  "record again with a %s, or raise kernel.perf_event_max_sample_rate",
		  attr->freq ? "lower -F" : "higher -c");
}

static void drop_unsampled(struct profile *profile, uint32_t event, struct event_lost *stats)
{
	size_t kept = 0;

	vector_for_each(const struct hist_entry, entry, &profile->entries)
		if (entry->samples || profile->keys.at[entry->key].event != event)
			profile->entries.at[kept++] = *entry;
	profile->entries.len = kept;
	profile->events.at[event].period -= stats->unsampled;
	stats->unsampled = 0;
}

/* About what the lost samples would have weighed. */
static uint64_t lost_period(const struct profile_event *event, const struct event_lost *stats)
{
	return (event->period - stats->unsampled) / MAX(event->samples, 1) * event->lost;
}

static void note_unsampled(const struct profile_event *event, const struct perf_event_attr *attr,
			   struct notes *notes)
{
	bool is_estimated = event->counts_time && (attr->exclude_kernel || attr->exclude_user);
	struct note *note = notes_add(notes, NOTE_INFO, "unsampled time",
				      "%s is %sthe part of %s that no sample covers{: %s}",
				      UNSAMPLED_NAME, is_estimated ? "an estimate of " : "",
				      event->name, "mainly what each task did after its last one");

	const char *faster = attr->sample_type & PERF_SAMPLE_PERIOD ? "a higher -F" : "a lower -c";

	/* At the default rate, the recorder already samples short tasks at up to 16 kHz. */
	if (event->counts_time && attr_sample_interval_ns(attr) > 100 * NS_PER_US && attr->freq)
		faster = "-F 30k";
	note_hint(note, "to see more of short tasks, record with %s", faster);
}

/* Kernel code has its own names if the recording maps it, which perf's may. */
static void note_skid(struct profile *profile, uint32_t index)
{
	const struct profile_event *event = &profile->events.at[index];
	uint64_t period = 0;

	vector_for_each(const struct hist_entry, entry, &profile->entries) {
		struct location place = profile->locations.at[profile_leaf(profile, entry)];
		bool in_kernel = dso_in_kernel(dsos_get(profile->dsos, place.dso));

		if (profile->keys.at[entry->key].event == index &&
		    (in_kernel || (!place.dso && place.file_offset == SKID_IP)))
			period = add_saturating(period, entry->period);
	}
	if (percent_of(period, event->period) >= NOTABLE_SKID_PERCENT)
		notes_add(&profile->notes, NOTE_INFO, "skid",
			  "%.1f%% of %s is skid into the kernel{: the event occurred in user "
			  "mode, just before a system call or a fault, and its interrupt came "
			  "after}",
			  percent_of(period, event->period), event->name);
}

void lost_finish(struct lost_stats *stats, const struct evlist *evlist, struct profile *profile)
{
	bool repeated = has_closing_totals(stats, evlist);

	for (uint32_t i = 0; i < profile->events.len; i++) {
		struct profile_event *event = &profile->events.at[i];
		struct event_lost *missing = lost_of(stats, i);

		if (missing->unsampled &&
		    percent_of(missing->unsampled, event->period) < UNSAMPLED_NOTABLE_PERCENT)
			drop_unsampled(profile, i, missing);
		event->lost = add_saturating(missing->lost_samples,
					     repeated ? 0 : missing->lost_records);
		if (event->lost)
			note_lost(event, &evlist->events.at[i].attr, missing->unsampled,
				  &profile->notes);
		if (missing->unsampled && missing->unsampled / 2 > lost_period(event, missing))
			note_unsampled(event, &evlist->events.at[i].attr, &profile->notes);
		if (missing->throttles && !event->tracking)
			note_throttled(event, &evlist->events.at[i].attr, missing, &profile->notes);
		if (event->user_only)
			note_skid(profile, i);
	}
}

void lost_stats_release(struct lost_stats *stats)
{
	vector_release(&stats->events);
	vector_release(&stats->throttled_at_ns);
	hashmap_release(&stats->counters);
}
