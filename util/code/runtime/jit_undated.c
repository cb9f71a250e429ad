/*
 * Reads the lines of a JIT map for which no time is known: those that no recorder watched being
 * written, as in perf's recordings, or that were written after the recording ended.
 */
#include "base/clock.h"
#include "base/file.h"
#include "base/str.h"
#include "code/runtime/jit_map.h"
#include "code/runtime/jit_private.h"
#include "code/symbol/dso_private.h"
#include "pmu/host/process.h"

static void add_line(struct jit_process *process, struct jit_line line)
{
	line.number = process->undated.lines.len;
	jit_history_add(&process->undated, line);
}

/* A recording without dated lines may embed one name for each address, as for a binary. */
static bool add_embedded_symbols(struct jit_process *process, const char *path)
{
	bool is_embedded = false;

	vector_for_each(const struct embedded_dso, embedded, &process->dsos->embedded) {
		if (!str_equal(embedded->path, path))
			continue;
		is_embedded = true;
		for (const struct embedded_symbol *symbol = embedded->symbols;
		     symbol < embedded->symbols + embedded->symbol_count; symbol++) {
			if (symbol->name)
				add_line(process,
					 (struct jit_line){ symbol->file_offset, symbol->size,
							    symbol->name, 0, JIT_UNDATED });
		}
		if (embedded->problem)
			notes_add_copy(&process->problems, "",
				       &(struct note){ .text = (char *)embedded->problem,
						       .hint = (char *)embedded->hint });
	}
	return is_embedded;
}

/* When the process that now has this pid started, on the wall clock, or 0 if there is none. */
static uint64_t running_since_ns(uint32_t pid)
{
	struct task_stat facts;

	if (!task_read_stat(pid, &facts))
		return 0;
	return clock_read_ns(CLOCK_REALTIME) - clock_read_ns(CLOCK_BOOTTIME) +
	       facts.started_ticks * (NS_PER_SECOND / (uint64_t)sysconf(_SC_CLK_TCK));
}

/*
 * perf's clock counts from the boot, and drifts. If that puts the start of the process before the
 * end of the recording, the recording is of this boot, and the start is known well enough.
 */
static bool predates(const struct jit_process *process, uint64_t modified_ns, uint64_t recorded_ns)
{
	uint64_t start_ns = clock_read_ns(CLOCK_REALTIME) - clock_now_ns() + process->started_ns;
	uint64_t drift_ns = NS_PER_SECOND + process->started_ns / 2000;

	return process->started_ns && process->started_ns < clock_now_ns() &&
	       start_ns <= recorded_ns + drift_ns && modified_ns + 2 * drift_ns < start_ns;
}

static bool is_of_another_process(const struct jit_process *process, const struct stat *status)
{
	uint64_t recorded_ns = timespec_ns(process->dsos->recording_time);
	uint64_t modified_ns = timespec_ns(status->st_mtim);
	uint64_t successor_ns = recorded_ns ? running_since_ns(process->pid) : 0;

	if (successor_ns > recorded_ns + NS_PER_SECOND &&
	    modified_ns + NS_PER_SECOND > successor_ns)
		return true;
	return !process->has_origin && predates(process, modified_ns, recorded_ns);
}

/* Returns an errno value, which is EALREADY if the recorder has seen all that there is. */
static int read_map(struct jit_process *process, const char *path)
{
	struct stat status;
	OWNED_FD int fd = jit_map_open(path,
				       process->has_origin ? process->origin.owner : geteuid(),
				       &status);
	SCOPED(strbuf) text = { 0 };
	struct jit_lines lines = { 0 };

	if (fd < 0)
		return errno;
	if (process->has_origin && timespec_ns(status.st_mtim) <= process->origin.read_until_ns)
		return EALREADY;
	if (is_of_another_process(process, &status))
		return ESTALE;
	/* Files in /proc claim to be empty, and some never end. */
	if (status.st_size && !fd_read_all(fd, &text))
		return errno;
	jit_map_parse(strbuf_text(&text), text.len, &process->names, &lines);
	vector_for_each(const struct jit_line, line, &lines)
		add_line(process, *line);
	vector_release(&lines);
	return 0;
}

void jit_process_read_map(struct jit_process *process)
{
	if (process->is_followed || process->has_read_map)
		return;
	process->has_read_map = true;

	uint32_t pid = process->pid, inner_pid = process->origin.inner_pid;
	OWNED_MEMORY char *path = inner_pid ? xasprintf("/proc/%u/root/tmp/perf-%u.map", pid,
							inner_pid) :
					      xasprintf("/tmp/perf-%u.map", pid);

	process->has_embedded_symbols = !process->has_origin && add_embedded_symbols(process, path);
	if (process->has_embedded_symbols)
		return;

	int cause = read_map(process, path);

	/* Keep what the recorder found, unless there is a newer map. */
	if (process->has_origin && (cause == ENOENT || cause == EALREADY || inner_pid) && cause) {
		process->failure = process->problems.len ? ENOENT : 0;
		return;
	}
	notes_release(&process->problems);
	jit_process_set_failure(process, cause);
}
