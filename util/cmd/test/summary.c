/* Adds up the results of pmt test. */
#include "cmd/test/summary.h"

struct test_summary test_summary_of(const struct selftest *selftest,
				    const struct event_list *events)
{
	struct test_summary summary = { 0 };

	vector_for_each(const struct test_result, result, &selftest->results) {
		bool is_hardware = event_is_hardware(&events->events.at[result->name->first]);
		struct test_totals *totals = is_hardware ? &summary.hardware : &summary.software;

		totals->tried++;
		totals->opened += result->status == TEST_ACTIVE || result->status == TEST_INACTIVE;
		totals->ticking += result->status == TEST_ACTIVE;
		totals->right += result->verdict == VERDICT_RIGHT;
		totals->flat += result->verdict == VERDICT_FLAT && result->status == TEST_ACTIVE;
		if (result->verdict == VERDICT_WRONG && !totals->wrong++)
			totals->first_wrong = result->name->text;
	}
	return summary;
}

bool test_summary_check(const struct test_summary *summary, struct error *err)
{
	size_t wrong = summary->hardware.wrong + summary->software.wrong;
	const char *name =
		(summary->hardware.wrong ? summary->hardware : summary->software).first_wrong;

	if (wrong > 1)
		return error_set(err, 0, "'%s' and %zu more miss their known answers", name,
				 wrong - 1);
	return !wrong || error_set(err, 0, "'%s' misses its known answer", name);
}
