/* Parses stat's options --per-thread, --per-process, --follow-exec and --ptrace. */
#include "cmd/stat/task_options.h"

#define FIELD(name) OPT_FIELD(struct task_options, name)

const struct option_spec task_option_specs[] = {
	{ 0, "per-thread", NULL, "a row for each thread", FIELD(per_thread) },
	{ 0, "follow-pthreads", OPT_ALIAS },
	{ 0, "per-process", NULL, "a row for each process", FIELD(per_process) },
	{ 0, "follow-exec", "REGEX", "count only processes whose program matches",
	  FIELD(follow_exec) },
	{ 0, "ptrace", NULL, "hold each new task until it has counters, for exact rows",
	  FIELD(ptrace) },
	{ 0 },
};

/* Returns the name of an option that was given, or NULL. */
static const char *task_options_given(const struct task_options *options)
{
	if (options->follow_exec)
		return "--follow-exec";
	if (options->per_process)
		return "--per-process";
	return options->per_thread ? "--per-thread" : NULL;
}

bool task_options_check(const struct task_options *options, const struct target_request *target,
			uint32_t runs, bool has_intervals, struct error *err)
{
	const char *given = task_options_given(options);

	if (given && runs != 1)
		return options_conflict(given, "-r",
					"each run has tasks of its own, so their rows have no mean",
					err);
	if (given && has_intervals && target->kind != TARGET_THREADS && !target->no_inherit) {
		error_set(err, 0,
			  "%s cannot show intervals of new tasks: "
			  "their counts are known only when they exit",
			  given);
		return error_hint(err, "use -p with -i, which counts the threads that run already");
	}
	return true;
}

bool task_options_resolve(const struct task_options *options, const struct target_request *target,
			  struct task_aggr *aggr, struct error *err)
{
	const char *given = task_options_given(options);

	if (options->ptrace && !given) {
		error_set(
			err, 0,
			"--ptrace only makes the rows of tasks exact, and the total is so already");
		return error_hint(err, "add --per-thread, --per-process or --follow-exec");
	}
	if (options->ptrace && target->kind != TARGET_COMMAND) {
		error_set(err, 0, "--ptrace holds only the tasks of a command that pmt starts");
		return error_hint(err, "leave out --ptrace, or launch the program under pmt");
	}
	if (!given)
		return true;
	if (options->per_thread && options->per_process)
		return options_conflict("--per-thread", "--per-process",
					"choose one way to divide the counts", err);
	if (target->kind == TARGET_CPUS) {
		error_set(err, 0, "%s divides the counts of tasks, not of CPUs", given);
		return error_hint(err, "leave out -a and -C to count a command, or attach with -p");
	}
	aggr->uses_ptrace = options->ptrace;
	aggr->mode = options->per_thread ? AGGR_THREAD : AGGR_PROCESS;
	if (!options->follow_exec)
		return true;
	aggr->pattern = pattern_compile(options->follow_exec, err);
	return aggr->pattern || error_prefix(err, "--follow-exec");
}
