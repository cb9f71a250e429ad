/* Turns --comms, --dsos, --pid, --time and the like into a filter. */
#include "cmd/common/filter_options.h"

#include "base/str.h"

enum { PERCENTAGE_ABSOLUTE, PERCENTAGE_RELATIVE };

static const char *const percentages[] = { "absolute", "relative", NULL };

#define FIELD(name) OPT_FIELD(struct filter_options, name)

const struct option_spec filter_option_specs[] = {
	{ 'c', "comms", "LIST", "only samples of these commands", FIELD(comms) },
	{ 'd', "dsos", "LIST", "only samples with these modules in their stack", FIELD(dsos) },
	{ 'S', "symbols", "LIST", "only samples with these functions in their stack",
	  FIELD(symbols) },
	{ 0, "pid", "LIST", "only samples of these processes", FIELD(pids) },
	{ 0, "tid", "LIST", "only samples of these threads", FIELD(tids) },
	{ 'C', "cpu", "LIST", "only samples on these CPUs", FIELD(cpus) },
	{ 0, "cputype", "LIST", "only samples on these kinds of core, such as atom",
	  FIELD(cputypes) },
	{ 0, "time", "RANGE", "only samples from START,END in seconds, or 10%-30%", FIELD(times) },
	{ 0, "percentage", "BASE", "shares of the whole, or of what filters keep",
	  FIELD(percentage), .choices = percentages },
	{ 0 },
};

static void parse_names(const struct strings *lists, struct name_list *names)
{
	for (size_t i = 0; i < lists->len; i++)
		name_list_parse(names, lists->at[i]);
}

static bool parse_ids(const struct strings *lists, const char *option, struct arena *arena,
		      struct ids *ids, struct error *err)
{
	SCOPED(strings) words = { 0 };
	uint64_t id;

	for (size_t i = 0; i < lists->len; i++)
		str_split(lists->at[i], ", \n", arena, &words);
	for (size_t i = 0; i < words.len; i++) {
		/* Views show an id that was not recorded as -1. */
		if (str_equal(words.at[i], "-1")) {
			id = NO_ID;
		} else if (!parse_u64(words.at[i], &id) || id >= NO_ID) {
			error_set(err, 0, "%s takes numbers, not '%s'", option, words.at[i]);
			return error_hint(err, "--comms chooses by name");
		}
		vector_push(ids, (uint32_t)id);
	}
	return true;
}

/* An empty list, as from --pid "$(pgrep app)" with no match, would let every sample through. */
static bool check_not_empty(const struct filter_options *options, const struct filter *filter,
			    struct error *err)
{
	const struct {
		const char *name;
		size_t lists, items;
	} given[] = {
		{ "--comms", options->comms.len, filter->comms.patterns.len },
		{ "--cputype", options->cputypes.len, filter->cputypes.patterns.len },
		{ "--dsos", options->dsos.len, filter->dsos.patterns.len },
		{ "--symbols", options->symbols.len, filter->symbols.patterns.len },
		{ "--pid", options->pids.len, filter->pids.len },
		{ "--tid", options->tids.len, filter->tids.len },
		{ "--cpu", options->cpus.len, filter->cpus.len },
	};

	for (size_t i = 0; i < ARRAY_SIZE(given); i++) {
		if (given[i].lists && !given[i].items) {
			error_set(err, 0, "the list after %s is empty", given[i].name);
			return error_hint(err, "leave the option out to see every sample");
		}
	}
	return true;
}

bool filter_options_resolve(const struct filter_options *options, struct filter *filter,
			    struct error *err)
{
	filter->relative = options->percentage == PERCENTAGE_RELATIVE;
	filter->symbols.of_functions = true;
	parse_names(&options->comms, &filter->comms);
	parse_names(&options->cputypes, &filter->cputypes);
	parse_names(&options->dsos, &filter->dsos);
	parse_names(&options->symbols, &filter->symbols);
	for (size_t i = 0; i < options->cpus.len; i++)
		if (!cpuset_parse(&filter->cpus, options->cpus.at[i], err))
			return false;
	return parse_ids(&options->pids, "--pid", &filter->arena, &filter->pids, err) &&
	       parse_ids(&options->tids, "--tid", &filter->arena, &filter->tids, err) &&
	       check_not_empty(options, filter, err) &&
	       (!options->times || filter_parse_times(filter, options->times, err));
}
