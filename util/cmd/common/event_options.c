#include "cmd/common/event_options.h"

#include "pmu/event/slots.h"

#define FIELD(name) OPT_FIELD(struct event_options, name)

const struct option_spec event_option_specs[] = {
	{ 'e', "event", "EVENTS", "measure these events; see 'pmt list'", FIELD(lists) },
	{ 0, "filter", "TEST", "keep those hits of the last -e's tracepoints that pass",
	  FIELD(filters), .after = offsetof(struct event_options, lists) },
	{ 0, "model", "MODEL", "use the event names of this CPU, such as haswell", FIELD(model) },
	{ 0 },
};

/* Applies the filters that follow list number `mark`, whose events start at `first`. */
static bool apply_filters(const struct event_options *options, size_t mark,
			  struct event_list *events, size_t first, struct error *err)
{
	vector_for_each(const struct marked_string, filter, &options->filters)
		if (filter->mark == mark &&
		    !event_list_set_filter(events, first, filter->text, err))
			return false;
	return true;
}

bool event_options_resolve(const struct event_options *options, const char *defaults,
			   struct host *host, struct event_list *events, struct error *err)
{
	if (options->model && !host_set_model(host, options->model, &events->notes, err))
		return false;
	if (options->filters.len && options->filters.at[0].mark == 0) {
		error_set(err, 0, "--filter must follow the -e that it applies to");
		return error_hint(err, "as in: -e syscalls:sys_enter_write --filter 'fd == 1'");
	}
	if (!options->lists.len)
		return !defaults || event_list_parse(events, host, defaults, err);
	for (size_t i = 0; i < options->lists.len; i++) {
		size_t first = events->events.len;

		if (!event_list_parse(events, host, options->lists.at[i], err) ||
		    !apply_filters(options, i + 1, events, first, err))
			return false;
	}
	if (!events->sampling && !events->simulated)
		event_list_lead_with_slots(events, 0, host);
	return true;
}
