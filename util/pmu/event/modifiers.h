/* perf's modifier letters, as in cycles:upp. They start as { 0 }. It owns nothing. */
#pragma once

#include "pmu/event/event.h"
#include "pmu/event/spec.h"

struct modifiers {
	bool user, kernel, hypervisor, guest, host;
	bool precise_max, pinned, exclusive, weak_group, not_idle, reads_group;
	unsigned precise;
};

/* Parses the modifiers of a spec and of its group. Skips qualifier N if `consumed` has bit N. */
bool modifiers_parse(struct modifiers *modifiers, const struct event_spec *spec, uint64_t consumed,
		     struct error *err);
void modifiers_apply(const struct modifiers *modifiers, struct event *event);
