/* The totals of pmt test's results, for hardware and for software events. */
#pragma once

#include "cmd/test/selftest.h"

struct test_totals {
	size_t tried, opened, ticking;
	size_t right, wrong; /* against an expected count */
	size_t flat; /* ticking, but no more than under a quiet workload */
	const char *first_wrong; /* the event's name */
};

struct test_summary {
	struct test_totals hardware, software;
};

struct test_summary test_summary_of(const struct selftest *selftest,
				    const struct event_list *events);
/* Fails if an event missed its expected count. */
bool test_summary_check(const struct test_summary *summary, struct error *err);
