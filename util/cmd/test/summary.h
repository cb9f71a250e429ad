/* What the trials of a self-test add up to. It owns nothing. */
#pragma once

#include "cmd/test/selftest.h"

struct trust_tally {
	size_t tried, opened, ticking;
	size_t right, wrong; /* against a known answer */
	size_t flat; /* ticking, but no more than under a quiet workload */
	const char *first_wrong; /* its name */
};

struct test_summary {
	struct trust_tally hardware, software;
};

struct test_summary test_summary_of(const struct selftest *selftest,
				    const struct event_list *events);
/* Fails if a known answer is wrong. */
bool test_summary_check(const struct test_summary *trust, struct error *err);
