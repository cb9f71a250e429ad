/*
 * From Ice Lake on, Intel's topdown-* events are shares of the `slots` counter. The kernel opens
 * them only in a group that `slots` leads, and never for sampling. One thread.
 */
#pragma once

#include "pmu/event/event.h"

bool event_is_slots(const struct event *event, struct host *host);
bool event_needs_slots(const struct event *event, struct host *host);
/* The :u or :k of `slots` also applies to its topdown-* members, so theirs must agree. */
bool events_have_same_levels(const struct event *a, const struct event *b);
/* The `slots` that can lead an event which needs it. It borrows nothing from that event. */
struct event event_slots_for(const struct event *member);
/*
 * Puts each topdown-* event, from name `first` on, in a group that `slots` leads, and adds `slots`
 * if needed. Ungrouped ones share one group. This reorders those names.
 */
void event_list_lead_with_slots(struct event_list *list, size_t first, struct host *host);
