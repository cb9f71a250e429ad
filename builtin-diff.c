/* pmt diff: shows what changed between two recordings. */
#include "base/cli/output.h"
#include "base/str.h"
#include "cmd/common/recordings.h"
#include "cmd/diff/print.h"

struct diff_options {
	struct recording_options recordings;
	struct strings bases;
	const char *sort;
	struct optional_real percent_limit;
	bool children, sum, json;
};

#define FIELD(name) OPT_FIELD(struct diff_options, name)

static const struct option_spec diff_option_specs[] = {
	{ 0, "base", "OLD", "an old run; every other file is then a new one", FIELD(bases) },
	{ 0, "sum", NULL, "add up each side's files, as for the ranks of one job", FIELD(sum) },
	{ 's', "sort", "KEYS", "pair rows by", FIELD(sort), .add_names = sort_key_add_names,
	  .preset = "sym" },
	{ 0, "children", NULL, "compare totals, with all that each function calls",
	  FIELD(children) },
	{ 0, "percent-limit", "PERCENT",
	  "leave out rows that are smaller on both sides; 0 shows every row", FIELD(percent_limit),
	  .max = 100 },
	{ 0, "json", NULL, "print one JSON document", FIELD(json) },
	{ OPT_GROUP(struct diff_options, recordings, recording_option_specs) },
	{ 0, "stdio", OPT_IGNORED },
	OPT_VERBOSE,
	/* clang-format off */
	OPT_REFUSED('t', "field-separator", .instead = "--json prints for programs"),
	OPT_REFUSED('b', "baseline-only"), OPT_REFUSED('D', "dump-raw-trace"),
	OPT_REFUSED('F', "formula"), OPT_REFUSED('m', "modules"), OPT_REFUSED('o', "order"),
	OPT_REFUSED('p', "period"), OPT_REFUSED('q', "quiet"),
	OPT_REFUSED(0, "compute"), OPT_REFUSED(0, "cycles-hist"), OPT_REFUSED(0, "kallsyms"),
	OPT_REFUSED(0, "stream"),
	/* clang-format on */
	{ 0 },
};

struct side {
	struct profile *profile;
	struct query query;
};

static void side_release(struct side *side)
{
	query_release(&side->query);
	profile_free(side->profile);
}

static bool load_side(struct side *side, struct recordings recordings, struct strings paths,
		      const struct query_request *request, bool is_sum, struct error *err)
{
	recordings.paths = paths;
	side->profile = recordings_load(&recordings,
					query_details(request) | (is_sum ? 0 : DETAIL_INPUT), err);
	if (side->profile)
		query_run(&side->query, side->profile, request);
	return side->profile != NULL;
}

static bool print_diff(const struct diff *diff, const struct diff_options *options,
		       struct error *err)
{
	SCOPED(output) output = { 0 };

	if (options->json) {
		diff_write_json(diff, options->percent_limit.value, stdout);
		return true;
	}
	output_open_paged(&output);
	output_write_notes(&output, &diff->notes);
	diff_write_text(diff, options->percent_limit, &output.text);
	return output_close(&output, err);
}

static int run_diff(const void *parsed, struct operands operands, struct error *err)
{
	const struct diff_options *options = parsed;
	SCOPED(recordings) recordings = { 0 };
	/* What is inlined changes from build to build, so inlined code counts as its host. */
	struct query_request request = { .filter = &recordings.filter,
					 .totals = options->children ? TOTALS_FIRST : TOTALS_NONE,
					 .inlining = INLINE_NEVER };

	if (!recording_options_resolve(&options->recordings, operands, &recordings, err) ||
	    !recordings_check_shared_times(&recordings, err) ||
	    !sort_order_parse(&request.order, options->sort, err))
		return EXIT_USAGE;

	const char *implied;
	struct strings old_paths = options->bases, new_paths = recordings.paths;
	SCOPED(side) old = { 0 };
	SCOPED(side) new = { 0 };
	SCOPED(diff) diff = { .is_sum = options->sum };

	/* As in perf, the first file is the old one, and a pipe or perf.data makes up the number.
	 */
	if (!old_paths.len && !operands.len && !options->recordings.inputs.len) {
		implied = str_equal(new_paths.at[0], "-") ? DEFAULT_RECORDING :
							    DEFAULT_RECORDING ".old";
		old_paths = (struct strings){ &implied, 1 };
	} else if (!old_paths.len && new_paths.len == 1) {
		implied = str_equal(new_paths.at[0], "-") ? DEFAULT_RECORDING :
							    recordings_default_path();
		old_paths = new_paths;
		new_paths = (struct strings){ &implied, 1 };
	} else if (!old_paths.len) {
		old_paths = (struct strings){ new_paths.at, 1 };
		new_paths = (struct strings){ new_paths.at + 1, new_paths.len - 1 };
	}
	if (!load_side(&old, recordings, old_paths, &request, options->sum, err) ||
	    !load_side(&new, recordings, new_paths, &request, options->sum, err) ||
	    !diff_run(&diff, &old.query, &new.query, err) || !print_diff(&diff, options, err))
		return EXIT_FAILURE;
	return EXIT_SUCCESS;
}

const struct command diff_command = {
	.name = "diff",
	.summary = "show what changed between two recordings",
	.usage = "[OPTIONS] [OLD [NEW...]]",
	.operand = "FILE",
	.examples = "pmt diff\n"
		    "pmt diff --children before.data after.data\n"
		    "pmt diff --base old1.data --base old2.data new1.data new2.data",
	.options = diff_option_specs,
	.options_size = sizeof(struct diff_options),
	.usage_status = EXIT_USAGE,
	.run = run_diff,
};
