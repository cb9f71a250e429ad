#include "cmd/test/summary.h"

struct test_summary test_summary_of(const struct selftest *selftest,
				    const struct event_list *events)
{
	struct test_summary trust = { 0 };

	vector_for_each(const struct test_result, trial, &selftest->trials) {
		bool is_hardware = event_is_hardware(&events->events.at[trial->name->first]);
		struct trust_tally *tally = is_hardware ? &trust.hardware : &trust.software;

		tally->tried++;
		tally->opened += trial->status == TRIAL_ACTIVE || trial->status == TRIAL_INACTIVE;
		tally->ticking += trial->status == TRIAL_ACTIVE;
		tally->right += trial->verdict == VERDICT_RIGHT;
		tally->flat += trial->verdict == VERDICT_FLAT && trial->status == TRIAL_ACTIVE;
		if (trial->verdict == VERDICT_WRONG && !tally->wrong++)
			tally->first_wrong = trial->name->text;
	}
	return trust;
}

bool test_summary_check(const struct test_summary *trust, struct error *err)
{
	size_t wrong = trust->hardware.wrong + trust->software.wrong;
	const char *name = (trust->hardware.wrong ? trust->hardware : trust->software).first_wrong;

	if (wrong > 1)
		return error_set(err, 0, "'%s' and %zu more miss their known answers", name,
				 wrong - 1);
	return !wrong || error_set(err, 0, "'%s' misses its known answer", name);
}
