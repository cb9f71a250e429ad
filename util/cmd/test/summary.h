/* What the trials of a self-test add up to. It owns nothing. */
#pragma once

#include "cmd/test/selftest.h"

struct trust_tally {
	size_t tried, opened, ticking;
	size_t right, wrong; /* against a known answer */
	size_t flat; /* ticking, but no more than under a quiet workload */
	const char *first_wrong; /* its name */
};

struct trust {
	struct trust_tally hardware, software;
};

struct trust trust_of(const struct selftest *selftest, const struct event_list *events);
/* Fails if a known answer is wrong. */
bool trust_check(const struct trust *trust, struct error *err);
