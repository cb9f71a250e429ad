/*
 * Builds the attr of every event that the recorder opens or writes. No other file of the recorder
 * decides which fields a sample has. It owns nothing.
 */
#pragma once

#include "cmd/record/callchain_param.h"
#include "cmd/record/rate.h"

/* The recorder's options that bear on the attr of a sampled event. */
struct attr_options {
	struct sample_rate rate;
	struct callchain_param callchain;
};

/* The attr with which to sample `event`. Notes a rate that had to be lowered. */
struct perf_event_attr attr_for_sampling(const struct attr_options *options,
					 const struct event *event, struct notes *notes);
/* The attr of the tracker, a dummy event that reports mappings, names, forks and exits. */
struct perf_event_attr attr_for_tracker(const struct event *dummy);

/* For leader sampling: the attrs of the leader and of the others, from those for sampling. */
struct perf_event_attr attr_for_leader(struct perf_event_attr attr);
struct perf_event_attr attr_for_member(struct perf_event_attr attr);
/* The attr of either, once the group's counts have become periods (group_samples.h). */
struct perf_event_attr attr_without_group(struct perf_event_attr attr);

static inline bool attr_reads_group(const struct perf_event_attr *attr)
{
	return attr->sample_type & PERF_SAMPLE_READ;
}

static inline bool attr_is_member(const struct perf_event_attr *attr)
{
	return !attr->sample_period;
}

/* The attrs of helper events (helper_events.h), from that of the sampled event they serve. */
struct perf_event_attr attr_for_backup(struct perf_event_attr attr);
struct perf_event_attr attr_without_samples(struct perf_event_attr attr);

/* The attr that a recording holds for an open event: stack copies have become call chains. */
struct perf_event_attr attr_as_recorded(struct perf_event_attr attr);
/* The attr that a recording holds for a simulated event. */
struct perf_event_attr attr_for_simulation(const struct event *event);
