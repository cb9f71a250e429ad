/* The options -e, --filter and --model. */
#include "cmd/common/event_options.h"

#include "base/str.h"
#include "pmu/event/parse_events.h"
#include "pmu/event/slots.h"

static bool parse_filter(void *parsed, const char *text, struct error *err)
{
	struct event_options *options = parsed;

	if (!options->lists.len) {
		error_set(err, 0, "--filter must follow the -e that it applies to");
		return error_hint(err, "as in: -e syscalls:sys_enter_write --filter 'fd == 1'");
	}
	vector_push(&options->filters, (struct event_filter){ text, options->lists.len - 1 });
	return true;
}

static void release_filters(void *options)
{
	vector_release(&((struct event_options *)options)->filters);
}

#define FIELD(name) OPT_FIELD(struct event_options, name)

const struct option_spec event_option_specs[] = {
	{ 'e', "event", "EVENTS", "measure these events; see 'pmt list'", FIELD(lists) },
	{ 0, "filter", "TEST", "keep those hits of the last -e's tracepoints that pass",
	  OPT_CALLBACK(parse_filter), .release = release_filters },
	{ 0, "model", "MODEL", "use the event names of this CPU, such as haswell", FIELD(model) },
	{ 0 },
};

/* As in perf, "atom" will do for "cpu_atom". */
static const struct pmu *find_cputype(const char *name, struct host *host, struct error *err)
{
	OWNED_MEMORY char *prefixed = xasprintf("cpu_%s", name);
	SCOPED(strbuf) names = { 0 };

	vector_for_each(const struct pmu, pmu, host_pmus(host)) {
		if (!pmu->is_core)
			continue;
		if (str_equal_nocase(pmu->name, name) || str_equal_nocase(pmu->name, prefixed))
			return pmu;
		strbuf_add_item(&names, ", ", pmu->name);
	}
	error_set(err, 0, "--cputype: this machine has no kind of core '%s'", name);
	if (names.len)
		error_hint(err, "it has %s", names.at);
	return NULL;
}

bool event_options_resolve(const struct event_options *options, const char *defaults,
			   struct host *host, struct event_list *events, struct error *err)
{
	if (options->model && !host_set_model(host, options->model, &events->notes, err))
		return false;
	host_note_described(host, &events->notes);
	if (options->cputype && !(events->core_pmu = find_cputype(options->cputype, host, err)))
		return false;
	if (!options->lists.len)
		return !defaults || event_list_parse(events, host, defaults, err);
	for (size_t i = 0; i < options->lists.len; i++) {
		size_t first = events->events.len;

		if (!event_list_parse(events, host, options->lists.at[i], err))
			return false;
		vector_for_each(const struct event_filter, filter, &options->filters)
			if (filter->list == i &&
			    !event_list_set_filter(events, first, filter->text, err))
				return false;
	}
	if (!events->sampling && !events->simulated)
		event_list_lead_with_slots(events, 0, host);
	return true;
}
