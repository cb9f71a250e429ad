#include "unit.h"

#include "base/cli/command.h"
#include "base/str.h"

struct shared_options {
	uint32_t frequency;
};

struct demo_options {
	bool quiet, no_inherit;
	int verbose, format;
	double limit;
	const char *output, *level;
	struct strings events;
	struct shared_options shared;
};

static const char *const formats[] = { "text", "html", NULL };

static const struct option_spec shared_specs[] = {
	{ 'F', "freq", "HZ", "", OPT_FIELD(struct shared_options, frequency), .min = 1 },
	{ 0 },
};

#define FIELD(name) OPT_FIELD(struct demo_options, name)

static const struct option_spec specs[] = {
	{ 'q', "quiet", NULL, "", FIELD(quiet) },
	{ 'i', "no-inherit", NULL, "", FIELD(no_inherit) },
	{ 'v', "verbose", NULL, "", FIELD(verbose) },
	{ 0, "format", "NAME", "", FIELD(format), .choices = formats },
	{ 0, "limit", "N", "", FIELD(limit), .max = 100 },
	{ 'o', "output", "FILE", "", FIELD(output), .preset = "perf.data" },
	{ 'z', "level", "N", "", FIELD(level), .implied = "1" },
	{ 'e', "event", "LIST", "", FIELD(events) },
	{ OPT_GROUP(struct demo_options, shared, shared_specs) },
	{ 0 },
};

struct parsed {
	struct demo_options options;
	struct operands operands;
	struct error err;
	struct option_list list;
	struct strings words;
	struct arena arena;
};

static enum parse_result parse(struct parsed *parsed, const char *line, bool takes_workload)
{
	const struct command command = { "demo", .perf_only = "-b --out",
					 .takes_workload = takes_workload };

	str_split(line, " ", &parsed->arena, &parsed->words);
	vector_push(&parsed->words, NULL);
	option_list_add(&parsed->list, specs, 0);
	return command_parse(&command, &parsed->list, (char **)parsed->words.at, &parsed->options,
			     &parsed->operands, &parsed->err);
}

static void parsed_release(struct parsed *parsed)
{
	options_release(&parsed->list, &parsed->options);
	option_list_release(&parsed->list);
	strings_release(&parsed->words);
	arena_release(&parsed->arena);
}

TEST(every_form_parses)
{
	SCOPED(parsed) parsed = { 0 };
	const struct demo_options *options = &parsed.options;

	assert_int_equal(parse(&parsed,
			       "-vqviF10k one --form=HTML -e a --event b -z two --no-quiet "
			       "--inherit --limit 0.5 -- -q",
			       false),
			 PARSE_OK);
	assert_true(options->verbose == 2 && !options->quiet && !options->no_inherit);
	assert_true(options->shared.frequency == 10000 && options->format == 1);
	assert_true(options->limit == 0.5 && options->events.len == 2);
	assert_string_equal(options->output, "perf.data");
	assert_string_equal(options->level, "1");
	assert_int_equal(parsed.operands.len, 3);
	assert_string_equal(parsed.operands.at[1], "two");
	assert_null(parsed.operands.at[3]);
}

TEST(a_workload_keeps_its_options)
{
	SCOPED(parsed) parsed = { 0 };

	assert_int_equal(parse(&parsed, "-v ls -h -- -q", true), PARSE_OK);
	assert_int_equal(parsed.operands.len, 4);
	assert_false(parsed.options.quiet);
}

TEST(mistakes_are_named)
{
	static const char *const cases[][3] = {
		{ "--qiuet", "unknown option '--qiuet'", "'--quiet'" },
		{ "-qb", "does not have perf's option -b", "-h" },
		{ "--out x", "does not have perf's option --out", "-h" },
		{ "-output x", "one dash", "'--output'" },
		{ "--f 1", "unknown option", "" },
		{ "-F", "-F needs a value", "HZ" },
		{ "-F 0", "out of range", "the least is 1" },
		{ "-F 5G", "out of range", "4294967295" },
		{ "-F 10x", "whole number", "10k" },
		{ "--limit 101", "out of range", "100" },
		{ "--format htlm", "does not take 'htlm'", "'html'?" },
		{ "--quiet=1", "takes no value", "-h" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		SCOPED(parsed) parsed = { 0 };

		assert_int_equal(parse(&parsed, cases[i][0], false), PARSE_FAILED);
		assert_non_null(strstr(parsed.err.message, cases[i][1]));
		assert_non_null(strstr(parsed.err.hints, cases[i][2]));
	}
}

RUN_TESTS(cmocka_unit_test(every_form_parses), cmocka_unit_test(a_workload_keeps_its_options),
	  cmocka_unit_test(mistakes_are_named))
