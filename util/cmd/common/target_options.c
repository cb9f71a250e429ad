/* Turns -a, -C, -p, -t and -i into a target. */
#include "cmd/common/target_options.h"

#include "base/str.h"

#define FIELD(name) OPT_FIELD(struct target_options, name)

const struct option_spec target_option_specs[] = {
	{ 'a', "all-cpus", NULL, "measure the whole system", FIELD(all_cpus) },
	{ 'C', "cpu", "LIST", "measure all that runs on these CPUs, such as 0-3,8", FIELD(cpus) },
	{ 'p', "pid", "PIDS", "attach to these processes", FIELD(pids) },
	{ 't', "tid", "TIDS", "attach to these threads", FIELD(tids) },
	{ 'i', "no-inherit", NULL, "leave out the threads and children that start later",
	  FIELD(no_inherit) },
	{ 0 },
};

static bool check_conflicts(const struct target_options *options, struct error *err)
{
	if (options->pids.len && options->tids.len)
		return options_conflict("-p", "-t",
					"-p measures whole processes, and -t single threads", err);
	if ((options->pids.len || options->tids.len) && (options->all_cpus || options->cpus.len))
		return options_conflict(options->pids.len ? "-p" : "-t",
					options->all_cpus ? "-a" : "-C",
					"measure either tasks, wherever they run, or CPUs", err);
	return true;
}

static bool parse_id_list(const char *list, struct ids *ids)
{
	SCOPED(arena) arena = { 0 };
	SCOPED(strings) words = { 0 };

	/* Also splits at white space, which pidof and pgrep print between ids. */
	str_split(list, ", \n", &arena, &words);
	vector_for_each(const char *, word, &words) {
		uint64_t id;

		if (!parse_digits(*word, strlen(*word), 10, &id) || !id || id > INT32_MAX)
			return false;
		vector_push(ids, (uint32_t)id);
	}
	return words.len;
}

static bool parse_ids(const struct strings *lists, bool of_threads, struct ids *ids,
		      struct error *err)
{
	vector_for_each(const char *, list, lists) {
		if (parse_id_list(*list, ids))
			continue;
		error_set(err, 0, "'%s' is not a list of %s ids", *list,
			  of_threads ? "thread" : "process");
		return error_hint(err, "give numbers, such as 1200,1207; '%s' finds them",
				  of_threads ? "ps -T -p PID" : "pgrep -d, NAME");
	}
	return true;
}

static bool parse_cpus(const struct strings *lists, struct cpuset *cpus, struct error *err)
{
	vector_for_each(const char *, list, lists)
		if (!cpuset_parse(cpus, *list, err))
			return false;
	return true;
}

bool target_options_require(const struct target_options *options, char *const *argv,
			    const char *command, struct error *err)
{
	if (argv[0] || target_options_given(options))
		return true;
	error_set(err, 0, "no command to measure");
	return error_hint(
		err, "name one, as in 'pmt %s ./app', or choose a target with -p, -t, -a or -C",
		command);
}

bool target_options_resolve(const struct target_options *options, char *const *argv,
			    struct target_request *request, struct error *err)
{
	*request = (struct target_request){ .argv = argv && argv[0] ? argv : NULL,
					    .no_inherit = options->no_inherit };
	if (!check_conflicts(options, err) || !parse_cpus(&options->cpus, &request->cpus, err) ||
	    !parse_ids(&options->pids, false, &request->ids, err) ||
	    !parse_ids(&options->tids, true, &request->ids, err))
		return false;
	if (request->ids.len)
		request->kind = options->tids.len ? TARGET_THREADS : TARGET_PROCESSES;
	else if (target_options_given(options))
		request->kind = TARGET_CPUS;
	return true;
}

struct target *target_options_open(const struct target_options *options, char *const *argv,
				   struct host *host, struct error *err)
{
	SCOPED(target_request) request = { 0 };

	if (!target_options_resolve(options, argv, &request, err))
		return NULL;
	return target_new(&request, host, err);
}
