/* Parses /proc/PID: stat, maps, children and the list of threads. */
#include "pmu/host/process.h"

#include <inttypes.h>
#include <limits.h>
#include <signal.h>
#include <sys/sysmacros.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/str.h"

#define ESCAPED_NEWLINE "\\012"

/* Indexes of the fields of /proc/PID/stat, counted from the one after the comm. */
enum { STAT_STATE, STAT_PARENT, STAT_FLAGS = 6, STAT_STARTED = 19, STAT_PENDING = 28 };
enum { STAT_USER = 11, STAT_SYSTEM, STAT_CHILDREN_USER, STAT_CHILDREN_SYSTEM, STAT_TIMES_END };
/* The kernel's flags of a task. */
enum { PF_EXITING = 0x4, PF_SIGNALED = 0x400 };

static bool malformed(void)
{
	errno = EINVAL;
	return false;
}

/* /proc/TID exists for every thread, though it is not listed, and outlives the main thread. */
static bool read_task_file(uint32_t tid, const char *name, struct strbuf *content)
{
	OWNED_MEMORY char *path = xasprintf("/proc/%u/task/%u/%s", tid, tid, name);

	return file_read(path, content);
}

static void add_numbers(const struct strings *words, struct ids *ids)
{
	uint64_t id;

	for (size_t i = 0; i < words->len; i++)
		if (parse_u64(words->at[i], &id))
			vector_push(ids, (uint32_t)id);
}

static bool list_numbers(const char *folder, struct ids *ids)
{
	SCOPED(arena) arena = { 0 };
	SCOPED(strings) names = { 0 };

	if (!dir_list(folder, &arena, &names))
		return false;
	add_numbers(&names, ids);
	return true;
}

bool process_list_all(struct ids *pids)
{
	return list_numbers("/proc", pids);
}

bool process_list_threads(uint32_t pid, struct ids *tids)
{
	OWNED_MEMORY char *folder = xasprintf("/proc/%u/task", pid);

	return list_numbers(folder, tids);
}

bool task_list_children(uint32_t tid, struct ids *pids)
{
	SCOPED(strbuf) text = { 0 };
	SCOPED(arena) arena = { 0 };
	SCOPED(strings) words = { 0 };

	if (!read_task_file(tid, "children", &text))
		return false;
	str_split(strbuf_text(&text), " ", &arena, &words);
	add_numbers(&words, pids);
	return true;
}

/* Splits the text of a stat file into the name and the fields after it. */
static bool split_stat(const char *text, char comm[static COMM_SIZE], struct arena *arena,
		       struct strings *fields)
{
	/* The name is not escaped, and may hold brackets itself. */
	const char *open = strchr(text, '(');
	const char *close = open ? strrchr(open, ')') : NULL;

	if (!close)
		return false;
	memset(comm, 0, COMM_SIZE);
	memcpy(comm, open + 1, (size_t)MIN(close - open - 1, COMM_SIZE - 1));
	str_split(close + 1, " ", arena, fields);
	return true;
}

bool task_read_stat(uint32_t tid, struct task_stat *info)
{
	SCOPED(strbuf) text = { 0 };
	SCOPED(arena) arena = { 0 };
	SCOPED(strings) fields = { 0 };
	uint64_t parent, flags, pending;

	if (!read_task_file(tid, "stat", &text))
		return false;
	if (!split_stat(strbuf_text(&text), info->comm, &arena, &fields) ||
	    fields.len <= STAT_PENDING || !parse_u64(fields.at[STAT_PARENT], &parent) ||
	    !parse_u64(fields.at[STAT_FLAGS], &flags) ||
	    !parse_u64(fields.at[STAT_PENDING], &pending) ||
	    !parse_u64(fields.at[STAT_STARTED], &info->started_ticks))
		return malformed();
	info->parent_pid = (uint32_t)parent;
	info->is_runnable = strpbrk(fields.at[STAT_STATE], "RD");
	info->is_zombie = str_equal(fields.at[STAT_STATE], "Z");
	/* Any fatal signal shows as a pending SIGKILL. */
	info->is_exiting = flags & (PF_EXITING | PF_SIGNALED) || pending >> (SIGKILL - 1) & 1;
	return true;
}

bool process_read_times(uint32_t pid, struct cpu_times *times)
{
	OWNED_MEMORY char *path = xasprintf("/proc/%u/stat", pid);
	SCOPED(strbuf) text = { 0 };
	SCOPED(arena) arena = { 0 };
	SCOPED(strings) fields = { 0 };
	uint64_t ticks[STAT_TIMES_END], tick_ns = NS_PER_SECOND / (uint64_t)sysconf(_SC_CLK_TCK);
	char comm[COMM_SIZE];

	if (!file_read(path, &text))
		return false;
	if (!split_stat(strbuf_text(&text), comm, &arena, &fields))
		return malformed();
	for (size_t i = STAT_USER; i < STAT_TIMES_END; i++)
		if (i >= fields.len || !parse_u64(fields.at[i], &ticks[i]))
			return malformed();
	times->user_ns = (ticks[STAT_USER] + ticks[STAT_CHILDREN_USER]) * tick_ns;
	times->system_ns = (ticks[STAT_SYSTEM] + ticks[STAT_CHILDREN_SYSTEM]) * tick_ns;
	return true;
}

char *code_range_link(const struct code_range *range, uint32_t tid)
{
	return xasprintf("/proc/%u/map_files/%" PRIx64 "-%" PRIx64, tid, range->start, range->end);
}

static const char *spell_path(const char *listed, const struct code_range *range, uint32_t tid,
			      struct arena *arena)
{
	if (!*listed || str_after(listed, "[anon:"))
		return "//anon";
	/* A backslash is not escaped, so only the link can tell whether this was a newline. */
	if (strstr(listed, ESCAPED_NEWLINE)) {
		OWNED_MEMORY char *link = code_range_link(range, tid);
		char path[PATH_MAX];
		ssize_t length = readlink(link, path, sizeof(path));

		if (length > 0 && length < PATH_MAX)
			return arena_printf(arena, "%.*s", (int)length, path);
	}
	return strlen(listed) < PATH_MAX ? arena_strdup(arena, listed) : "//toolong";
}

/* Also steps over the separator that follows. */
static uint64_t next_number(char **text, int base)
{
	uint64_t number = strtoull(*text, text, base);

	*text += **text != '\0';
	return number;
}

/* A line is: start-end rwxp offset major:minor inode path. Returns the path, if it is code. */
static const char *parse_code_range(char *line, struct code_range *range)
{
	range->start = next_number(&line, 16);
	range->end = next_number(&line, 16);
	if (strnlen(line, strlen("rwxp")) < strlen("rwxp") || line[2] != 'x')
		return NULL;
	line += strlen("rwxp");
	range->file_offset = next_number(&line, 16);

	unsigned device_major = (unsigned)next_number(&line, 16);
	unsigned device_minor = (unsigned)next_number(&line, 16);

	range->device = makedev(device_major, device_minor);
	range->inode = next_number(&line, 10);
	return line + strspn(line, " ");
}

bool task_read_code(uint32_t tid, struct arena *arena, struct code_ranges *ranges)
{
	SCOPED(strbuf) text = { 0 };

	if (!read_task_file(tid, "maps", &text))
		return false;
	for (char *rest = text.at, *line; (line = strsep(&rest, "\n"));) {
		struct code_range range;
		const char *listed = parse_code_range(line, &range);

		if (!listed)
			continue;
		range.path = spell_path(listed, &range, tid, arena);
		vector_push(ranges, range);
	}
	return true;
}
