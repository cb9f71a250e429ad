/* Decides whether a group fits the counters and extra registers that the script gives its events.
 */
#include "pmu.h"

struct claim claim_of(const struct fact *facts, uint64_t config1)
{
	const struct rule *usable = script_match("usable", facts);

	return (struct claim){ usable ? usable->numbers[0] : 0, script_match("registers", facts),
			       config1 };
}

/* Tries every assignment, so as to share no method with pmt. */
static bool counters_fit(const struct claim *claims, size_t count, uint64_t taken)
{
	if (!count)
		return true;
	if (!claims->counters)
		return counters_fit(claims + 1, count - 1, taken);
	for (uint64_t left = claims->counters & ~taken; left; left &= left - 1)
		if (counters_fit(claims + 1, count - 1, taken | (left & -left)))
			return true;
	return false;
}

/* Events that want the same value share a register. */
static bool registers_fit(const struct claim *claims, size_t count, const struct rule *registers)
{
	int64_t values = 0;

	for (size_t i = 0; i < count; i++) {
		bool is_new = claims[i].registers == registers;

		for (size_t j = 0; is_new && j < i; j++)
			is_new = claims[j].registers != registers ||
				 claims[j].config1 != claims[i].config1;
		values += is_new;
	}
	return values <= registers->numbers[0];
}

bool claims_fit(const struct claim *claims, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (claims[i].registers && !registers_fit(claims, count, claims[i].registers))
			return false;
	return counters_fit(claims, count, 0);
}
