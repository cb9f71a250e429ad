/* Expands %h, %p and %r in the name of an output file. */
#include "cmd/common/output_path.h"

#include <inttypes.h>
#include <sys/stat.h>
#include <sys/utsname.h>

#include "base/cli/output.h"
#include "base/str.h"

/* A launcher inside a Slurm job inherits Slurm's variables, so its own come first. */
static const struct launcher {
	const char *rank, *size;
} launchers[] = {
	{ "OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE" },
	{ "PMI_RANK", "PMI_SIZE" },
	{ "PMIX_RANK", "SLURM_STEP_NUM_TASKS" },
	{ "SLURM_PROCID", "SLURM_STEP_NUM_TASKS" },
};

struct rank {
	bool is_known;
	uint64_t number, job_size;
};

static bool read_number(const char *variable, uint64_t *number)
{
	const char *text = getenv(variable);

	return text && parse_u64(text, number);
}

static struct rank find_rank(void)
{
	struct rank rank = { 0 };

	for (size_t i = 0; i < ARRAY_SIZE(launchers) && !rank.is_known; i++) {
		rank.is_known = read_number(launchers[i].rank, &rank.number);
		if (rank.is_known)
			read_number(launchers[i].size, &rank.job_size);
	}
	return rank;
}

static bool refuse_rank(const char *pattern, struct error *err)
{
	error_set(err, 0, "'%s' has %%r, but no launcher has given this process a rank", pattern);
	return error_hint(err, "run pmt under mpirun or srun, or use %%p for its pid");
}

static bool is_shared_safely(const char *path)
{
	struct stat status;

	return str_equal(path, "-") || (stat(path, &status) == 0 && !S_ISREG(status.st_mode));
}

static void announce_suffix(const char *pattern)
{
	SCOPED(notes) notes = { 0 };

	note_hint(notes_add(&notes, NOTE_INFO, "rank in file name",
			    "each rank adds its number to '%s'{, so that none overwrites another}",
			    pattern),
		  "place it yourself with %%r, as in -o 'run.%%r.data'");
	terminal_write_early_notes(&notes);
}

char *output_path_expand(const char *pattern, struct error *err)
{
	struct rank rank = find_rank();
	SCOPED(strbuf) path = { 0 };
	bool is_unique = false;
	struct utsname host;

	for (const char *at = pattern; *at; at++) {
		char field = at[0] == '%' ? at[1] : '\0';

		if (field == 'r' && !rank.is_known) {
			refuse_rank(pattern, err);
			return NULL;
		}
		if (field == 'r' || field == 'p')
			strbuf_printf(&path, "%" PRIu64,
				      field == 'r' ? rank.number : (uint64_t)getpid());
		else if (field == 'h')
			strbuf_add_text(&path, uname(&host) == 0 ? host.nodename : "");
		else
			strbuf_add_char(&path, *at);
		is_unique |= field == 'r' || field == 'p';
		at += field && strchr("rph%", field);
	}
	if (!is_unique && (rank.job_size > 1 || rank.number > 0) &&
	    !is_shared_safely(strbuf_text(&path))) {
		strbuf_printf(&path, ".%" PRIu64, rank.number);
		if (rank.number == 0)
			announce_suffix(pattern);
	}
	return strbuf_take(&path);
}
