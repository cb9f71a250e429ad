#include "unit.h"

#include "base/cli/help.h"
#include "base/str.h"
#include "cmd/complete/complete.h"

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

static bool parse_max(void *options, const char *value, struct error *err)
{
	((struct shared_options *)options)->frequency = UINT32_MAX;
	return str_equal(value, "yes") || error_set(err, 0, "'%s' is not yes", value);
}

static const struct option_spec shared_specs[] = {
	{ 0, "max-rate", "WORD", OPT_CALLBACK(parse_max) },
	{ 'F', "freq", "HZ", "", OPT_FIELD(struct shared_options, frequency), .min = 1 },
	{ 0 },
};

#define FIELD(name) OPT_FIELD(struct demo_options, name)

static const struct option_spec specs[] = {
	{ 'q', "quiet", NULL, "", FIELD(quiet) },
	{ 'i', "no-inherit", NULL, "", FIELD(no_inherit) },
	{ 'v', "verbose", NULL, "", FIELD(verbose) },
	{ 'l', "loud", OPT_ALIAS },
	{ 0, "format", "NAME", "", FIELD(format), .choices = formats },
	{ 0, "limit", "N", "", FIELD(limit), .max = 100 },
	{ 'o', "output", "FILE", "", FIELD(output), .preset = "perf.data" },
	{ 'z', "level", "N", "", FIELD(level), .implied = "1" },
	{ 'e', "event", "LIST", "", FIELD(events) },
	{ OPT_GROUP(struct demo_options, shared, shared_specs) },
	OPT_REFUSED('b', "quietly"),
	OPT_REFUSED(0, "out", .instead = "use -o"),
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
	const struct command command = { "demo", .takes_workload = takes_workload };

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
		{ "--out x", "does not have perf's option --out", "use -o" },
		{ "--quietly=1", "does not have perf's option --quietly", "-h" },
		{ "--max-rate no", "'no' is not yes", "" },
		{ "--max-rtae", "unknown option", "-h" },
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

TEST(hidden_rows_parse)
{
	SCOPED(parsed) parsed = { 0 };

	assert_int_equal(parse(&parsed, "--loud -lv --max-rate=yes --qui", false), PARSE_OK);
	assert_true(parsed.options.verbose == 3 && parsed.options.quiet);
	assert_int_equal(parsed.options.shared.frequency, UINT32_MAX);
}

static const struct command leaf = { "mem record", "sample loads", .usage = "", .options = specs };
static const struct command *const leaves[] = { &leaf, NULL };
static const struct command branch = { "mem", "memory", .usage = "COMMAND", .subcommands = leaves };
static const struct command *const branches[] = { &branch, NULL };
static const struct command root = { "", .subcommands = branches };

TEST(subcommands_nest)
{
	char mem[] = "mem", record[] = "record", typo[] = "recrod", flag[] = "-q";
	char *right[] = { mem, record, flag, NULL }, *wrong[] = { mem, typo, NULL };
	char **words = right;
	struct error err = { 0 };

	assert_ptr_equal(command_descend(&root, &words, &err), &leaf);
	assert_ptr_equal(words, right + 2);
	words = wrong;
	assert_null(command_descend(&root, &words, &err));
	assert_string_equal(err.message, "unknown command 'mem recrod'");
	assert_non_null(strstr(err.hints, "'record'"));
}

TEST(help_and_completion_follow_subcommands)
{
	char mem[] = "mem", record[] = "record", start[] = "re", option[] = "--ve";
	OWNED_MEMORY char *text = NULL;
	size_t size;
	FILE *file = open_memstream(&text, &size);

	complete_write(&root, (char *[]){ mem, start, NULL }, file);
	complete_write(&root, (char *[]){ mem, record, option, NULL }, file);
	help_write_command(&branch, &(struct text_output){ file });
	fclose(file);
	assert_non_null(str_after(
		text, "words\t\nrecord\tsample loads\nwords\t\n--verbose\t\n"
		      "pmt mem: memory\n\nusage: pmt mem COMMAND\n\n  record    sample loads\n"));
}

RUN_TESTS(cmocka_unit_test(hidden_rows_parse), cmocka_unit_test(subcommands_nest),
	  cmocka_unit_test(help_and_completion_follow_subcommands),
	  cmocka_unit_test(every_form_parses), cmocka_unit_test(a_workload_keeps_its_options),
	  cmocka_unit_test(mistakes_are_named))
