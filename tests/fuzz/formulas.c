/*
 * What follows -M, through planning to values. The low half of the first byte picks the machine,
 * and the high half the tree and the counts. Events for -e may follow a NUL.
 * libFuzzer: -runs=5000 -max_len=512
 */
#include <math.h>

#include "machines.h"
#include "pmu/event/parse_events.h"
#include "pmu/metric/evaluate.h"

struct trial {
	const struct event_list *events;
	size_t turn;
};

static struct metric_count read_count(const void *context, size_t name)
{
	static const struct metric_count counts[] = {
		{ 1e9 }, { 3 }, { 0 }, { 0x1p64, .scaled = true }, { .missing = "not counted" },
	};
	const struct trial *trial = context;

	REQUIRE(name < trial->events->names.len);
	return counts[(name * trial->turn + trial->turn / 2) % ARRAY_SIZE(counts)];
}

static void check_values(const struct metric_plan *plan, const struct event_list *events)
{
	for (struct trial trial = { events }; trial.turn < 8; trial.turn++) {
		struct metric_source source = { read_count, &trial, (double)(trial.turn % 3) };

		vector_for_each(const struct chosen_metric, chosen, &plan->chosen) {
			struct metric_value value = metric_evaluate(plan, chosen, &source);

			REQUIRE(value.is_available ? isfinite(value.value) : value.reason[0]);
		}
	}
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	if (!size)
		return 0;

	struct host *host = host_picked_by(bytes[0] & 0xf);
	const char *text = (const char *)bytes + 1;
	OWNED_MEMORY char *list = xstrndup(text, size - 1);
	size_t used = MIN(strlen(list) + 1, size - 1);
	OWNED_MEMORY char *event_text = xstrndup(text + used, size - 1 - used);
	struct metric_request request = { (const char *[]){ list }, 1,
					  .topdown_level = bytes[0] >> 6,
					  .core_wide = bytes[0] & 0x10 };
	SCOPED(event_list) events = { 0 };
	SCOPED(metric_plan) plan = { 0 };
	struct error err = { 0 };

	if ((*event_text && !event_list_parse(&events, host, event_text, &err)) ||
	    !metric_plan_build(&plan, &request, host, &events, &err)) {
		check_refusal(&err);
		return 0;
	}
	check_event_list(&events);
	check_values(&plan, &events);
	return 0;
}
