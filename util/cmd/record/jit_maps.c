/*
 * The stage that follows the JIT maps (/tmp/perf-PID.map) of sampled processes. As the records go
 * by, it gives each process the lines that it has written, with the times at which it wrote them.
 */
#include <fcntl.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/hashmap.h"
#include "base/str.h"
#include "cmd/record/jit_watch.h"
#include "cmd/record/stage.h"
#include "code/runtime/jit_map.h"
#include "pmu/host/process.h"

/* stdio writes a full buffer, which is a multiple of this, wherever in a line that ends. */
#define STDIO_BUFFER_BYTES 4096
/* Full buffers that follow each other within this time are one write, as of a whole map. */
#define BURST_NS (50 * NS_PER_MS)
/* A line that comes this long after its code first ran was held back by the runtime. */
#define LATE_NS (5 * NS_PER_MS)
/* For this long after an exit, lines may turn out to be those of the next process with the pid. */
#define SUCCESSOR_NS NS_PER_SECOND

/* Where the process with some pid writes its map. */
struct map_location {
	uint32_t map, folder;
	struct jit_origin origin;
	uint64_t born_ns; /* as /proc has it, or 0 */
	bool is_current; /* no fork or exec has been seen since it was looked up */
	struct jit_process *writer; /* the process that had the pid at the last record */
};

struct followed_map {
	struct jit_pieces waiting; /* oldest first */
	int failure;
	bool is_listed; /* in `with_pieces` */

	struct jit_process *writer; /* or NULL */
	struct jit_origin origin;
	uint64_t started_ns, ended_ns; /* of the writer; it ends at UINT64_MAX if alive */
	size_t delivered; /* how many waiting pieces it has, which may be the next writer's too */
	bool has_execed;
	bool has_lines, writes_late;
	uint64_t written_ns; /* the latest time of the last write */
	struct strbuf unfinished; /* the start of a line */
	struct jit_line unfinished_dates;
};

struct jit_maps {
	struct tasks *tasks;
	struct jit_watch *watch;
	int64_t clock_offset_ns;
	struct hashmap location_ids; /* by pid */
	VECTOR(struct map_location) locations;
	VECTOR(struct followed_map) all; /* by the number that the watch gives */
	struct ids with_pieces;
	uint64_t due_ns; /* when a map in `with_pieces` next has one to deliver */
};

/* In a time namespace, pmt's monotonic clock is this far ahead of the one that dates samples. */
static int64_t read_clock_offset_ns(void)
{
	SCOPED(strbuf) text = { 0 };
	const char *numbers = file_read("/proc/self/timens_offsets", &text) ?
				      str_after(strbuf_text(&text), "monotonic") :
				      NULL;
	char *rest;

	if (!numbers)
		return 0;

	int64_t seconds = strtoll(numbers, &rest, 10);

	return seconds * (int64_t)NS_PER_SECOND + strtoll(rest, NULL, 10);
}

/* 0 stands for a time that is not known, or is before the boot. */
static uint64_t sample_time_ns(const struct jit_maps *maps, uint64_t own_ns)
{
	return own_ns ? (uint64_t)MAX((int64_t)own_ns - maps->clock_offset_ns, 0) : 0;
}

static void *jit_maps_create(struct stage_context *context)
{
	struct jit_maps *maps = xcalloc(1, sizeof(*maps));

	maps->tasks = context->tasks;
	maps->watch = jit_watch_new();
	maps->clock_offset_ns = read_clock_offset_ns();
	return maps;
}

static void jit_maps_destroy(void *state)
{
	struct jit_maps *maps = state;

	jit_watch_free(maps->watch);
	vector_for_each(struct followed_map, map, &maps->all) {
		vector_for_each(struct jit_piece, piece, &map->waiting)
			strbuf_release(&piece->text);
		vector_release(&map->waiting);
		strbuf_release(&map->unfinished);
	}
	vector_release(&maps->all);
	vector_release(&maps->locations);
	hashmap_release(&maps->location_ids);
	ids_release(&maps->with_pieces);
	free(maps);
}

/* The last number in a line of /proc/PID/status: the innermost pid, or the user of its files. */
static uint32_t last_number(const char *status, const char *label, uint32_t otherwise)
{
	const char *line = strstr(status, label);
	const char *tab = line ? memrchr(line, '\t', 1 + strcspn(line + 1, "\n")) : NULL;

	return tab ? strtoul(tab, NULL, 10) : otherwise;
}

static bool is_own_tmp(int fd)
{
	struct stat own, other;

	return stat("/tmp", &own) == 0 && fstat(fd, &other) == 0 && own.st_dev == other.st_dev &&
	       own.st_ino == other.st_ino;
}

static uint64_t birth_ns(uint32_t pid)
{
	uint64_t now_ns = clock_now_ns(), asleep_ns = clock_read_ns(CLOCK_BOOTTIME) - now_ns;
	struct task_stat facts;

	if (!task_read_stat(pid, &facts))
		return 0;

	uint64_t born_ns = facts.started_ticks * (NS_PER_SECOND / (uint64_t)sysconf(_SC_CLK_TCK));

	return born_ns - MIN(born_ns, asleep_ns);
}

/*
 * Finds the process's map, and opens its /tmp, which then outlives its mount namespace. Returns
 * false if the process is gone.
 */
static bool look_up(struct jit_maps *maps, uint32_t pid, struct map_location *location)
{
	OWNED_MEMORY char *status_path = xasprintf("/proc/%u/status", pid);
	OWNED_MEMORY char *folder_path = xasprintf("/proc/%u/root/tmp", pid);
	OWNED_FD int fd = open(folder_path, O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
	SCOPED(strbuf) status = { 0 };

	if (fd < 0 || !file_read(status_path, &status))
		return false;

	uint32_t inner_pid = last_number(strbuf_text(&status), "\nNSpid:", pid);

	location->origin.inner_pid = inner_pid == pid && is_own_tmp(fd) ? 0 : inner_pid;
	location->origin.owner = last_number(strbuf_text(&status), "\nUid:", geteuid());
	location->born_ns = sample_time_ns(maps, birth_ns(pid));
	location->folder = jit_watch_folder(maps->watch, take_fd(&fd));
	return true;
}

static struct map_location *known_location(struct jit_maps *maps, uint32_t pid)
{
	uint32_t id = hashmap_get(&maps->location_ids, pid);

	return id == HASHMAP_ABSENT ? NULL : &maps->locations.at[id];
}

/* For a process that has already exited, assumes the /tmp of its parent, or else pmt's. */
static struct map_location guess_location(struct jit_maps *maps, uint32_t parent_pid)
{
	const struct map_location *parent = known_location(maps, parent_pid);
	struct map_location location = { .origin.owner = parent ? parent->origin.owner :
								  geteuid() };

	location.folder = parent ? parent->folder :
				   jit_watch_folder(maps->watch, open("/tmp", O_PATH | O_CLOEXEC));
	return location;
}

/* Starts to follow the process's map. The result is valid until the next call. */
static struct map_location *follow(struct jit_maps *maps, uint32_t pid, uint32_t parent_pid)
{
	struct map_location *location = known_location(maps, pid);

	if (location && location->is_current)
		return location;

	struct map_location found = location ? *location : (struct map_location){ 0 };

	if (!look_up(maps, pid, &found) && !location)
		found = guess_location(maps, parent_pid);
	found.is_current = true;
	found.map = jit_watch_add(maps->watch, found.folder,
				  found.origin.inner_pid ? found.origin.inner_pid : pid,
				  found.origin.owner);
	if (found.map == maps->all.len)
		vector_push(&maps->all, (struct followed_map){ 0 });
	if (!location) {
		hashmap_put(&maps->location_ids, pid, maps->locations.len);
		location = vector_add(&maps->locations);
	}
	*location = found;
	return location;
}

static bool starts_program(const struct record *record)
{
	return record->type == PERF_RECORD_FORK ?
		       record->pid == record->tid && !(record->misc & PERF_RECORD_MISC_FORK_EXEC) :
		       record_is_exec(record);
}

static void jit_maps_preview(void *state, const struct record *record)
{
	struct jit_maps *maps = state;

	if (tasks_maps_jit_code(maps->tasks, record))
		follow(maps, record->pid, NO_ID);
	if (!starts_program(record))
		return;

	struct map_location *location = known_location(maps, record->pid);

	if (location)
		location->is_current = false;
	location = record->type == PERF_RECORD_FORK ? known_location(maps, record->parent.pid) :
						      NULL;
	if (location && location->is_current)
		follow(maps, record->pid, record->parent.pid);
}

static bool ends_full_buffer(uint64_t offset)
{
	return offset && offset % STDIO_BUFFER_BYTES == 0;
}

static void list_map(struct jit_maps *maps, uint32_t id)
{
	if (!maps->all.at[id].is_listed)
		vector_push(&maps->with_pieces, id);
	maps->all.at[id].is_listed = true;
	maps->due_ns = 0;
}

static void add_waiting(struct jit_maps *maps, struct jit_piece *piece)
{
	struct followed_map *map = &maps->all.at[piece->map];
	struct jit_pieces *waiting = &map->waiting;
	struct jit_piece *last = waiting->len > map->delivered ? vector_last(waiting) : NULL;

	list_map(maps, piece->map);
	if (!last || !last->text.len || !ends_full_buffer(piece->offset) ||
	    piece->last_by_ns > last->last_by_ns + BURST_NS) {
		vector_push(waiting, *piece);
		return;
	}
	strbuf_add(&last->text, piece->text.at, piece->text.len);
	strbuf_release(&piece->text);
	last->last_since_ns = piece->last_since_ns;
	last->last_by_ns = piece->last_by_ns;
	last->modified_ns = piece->modified_ns;
}

/* Takes what has been written to the maps since the last call. */
static void jit_maps_poll(void *state, bool has_stopped)
{
	struct jit_maps *maps = state;
	struct jit_pieces pieces = { 0 };

	if (has_stopped)
		jit_watch_stop(maps->watch);
	jit_watch_take(maps->watch, &pieces);
	vector_for_each(struct jit_piece, piece, &pieces) {
		piece->first_ns = sample_time_ns(maps, piece->first_ns);
		piece->last_since_ns = sample_time_ns(maps, piece->last_since_ns);
		piece->last_by_ns = sample_time_ns(maps, piece->last_by_ns);
		add_waiting(maps, piece);
	}
	vector_release(&pieces);
}

/* Parses `unfinished`, which leaves it empty. */
static void add_unfinished(struct followed_map *map)
{
	SCOPED(arena) arena = { 0 };
	struct jit_lines lines = { 0 };

	jit_map_parse(strbuf_text(&map->unfinished), map->unfinished.len, &arena, &lines);
	vector_for_each(struct jit_line, line, &lines) {
		line->since_ns = map->unfinished_dates.since_ns;
		line->by_ns = map->unfinished_dates.by_ns;
	}
	jit_process_add_lines(map->writer, &lines);
	vector_release(&lines);
	strbuf_release(&map->unfinished);
}

/*
 * Most runtimes write a line just before its code runs. One that holds its lines back, in a buffer
 * or until it is asked for them, may have put the code in place at any time since its last write.
 */
static bool was_buffered(struct followed_map *map, const struct jit_piece *piece,
			 const struct jit_lines *lines)
{
	bool is_late = piece->first_ns > LATE_NS &&
		       jit_process_ran_before(map->writer, lines, piece->first_ns - LATE_NS);

	map->writes_late |= is_late && piece->offset == 0;
	return is_late || map->writes_late || ends_full_buffer(piece->offset);
}

static struct jit_line dates_of(const struct jit_piece *piece, bool is_first, bool is_last)
{
	if (is_first && piece->first_is_exact)
		return (struct jit_line){ .since_ns = piece->first_ns, .by_ns = piece->first_ns };
	return (struct jit_line){ .since_ns = is_last ? piece->last_since_ns : piece->first_ns,
				  .by_ns = piece->last_by_ns };
}

/* A line that comes in parts is as old as its first part. */
static void add_text(struct followed_map *map, const struct jit_piece *piece)
{
	const char *text = strbuf_text(&piece->text), *end = text + piece->text.len;
	SCOPED(arena) arena = { 0 };
	struct jit_lines lines = { 0 };

	if (map->unfinished.len && piece->offset) {
		const char *newline = memchr(text, '\n', piece->text.len);
		const char *next = newline ? newline + 1 : end;

		strbuf_add(&map->unfinished, text, (size_t)(next - text));
		if (!newline)
			return;
		text = next;
	}
	add_unfinished(map);

	const char *newline = memrchr(text, '\n', (size_t)(end - text));
	const char *rest = newline ? newline + 1 : text;

	jit_map_parse(text, (size_t)(rest - text), &arena, &lines);
	strbuf_add(&map->unfinished, rest, (size_t)(end - rest));

	bool is_late = was_buffered(map, piece, &lines);
	bool starts_piece = text == strbuf_text(&piece->text);

	for (size_t i = 0; i <= lines.len; i++) {
		struct jit_line dates = dates_of(piece, starts_piece && i == 0,
						 i + (rest == end) >= lines.len);
		struct jit_line *line = i < lines.len ? &lines.at[i] : &map->unfinished_dates;

		line->since_ns = is_late ? MIN(map->written_ns + 1, dates.since_ns) :
					   dates.since_ns;
		line->by_ns = dates.by_ns;
	}
	jit_process_add_lines(map->writer, &lines);
	vector_release(&lines);
}

static void deliver(struct followed_map *map, const struct jit_piece *piece)
{
	bool is_stale = piece->last_by_ns < map->started_ns;
	int failure = piece->failure ? piece->failure : is_stale ? ESTALE : 0;

	map->failure = piece->failure;
	/* ENOENT is no failure if lines were read before the map was removed. */
	if (!map->has_lines || failure != ENOENT)
		jit_process_set_failure(map->writer, failure);
	map->origin.read_until_ns = MAX(map->origin.read_until_ns, piece->modified_ns);
	jit_process_set_origin(map->writer, map->origin);
	if (failure || !piece->text.len)
		return;
	add_text(map, piece);
	map->has_lines = true;
	map->written_ns = piece->last_by_ns;
}

/* When the oldest waiting piece can be given to the writer. */
static uint64_t due_ns(const struct followed_map *map, const struct jit_piece *piece)
{
	if (!map->writer || (piece->first_ns >= map->ended_ns && map->has_execed))
		return UINT64_MAX;
	return piece->first_ns + (piece->last_by_ns < map->ended_ns ? 0 : SUCCESSOR_NS);
}

/* Gives the writer the pieces that are due. Returns the time when the next one is. */
static uint64_t deliver_due(struct followed_map *map, uint64_t now_ns)
{
	struct jit_pieces *waiting = &map->waiting;
	size_t done = 0;

	while (map->delivered < waiting->len && due_ns(map, &waiting->at[map->delivered]) <= now_ns)
		deliver(map, &waiting->at[map->delivered++]);
	while (done < map->delivered && waiting->at[done].last_by_ns < MIN(now_ns, map->ended_ns))
		strbuf_release(&waiting->at[done++].text);
	waiting->len -= done;
	map->delivered -= done;
	if (done)
		memmove(waiting->at, waiting->at + done, waiting->len * sizeof(*waiting->at));
	if (map->delivered < waiting->len)
		return due_ns(map, &waiting->at[map->delivered]);
	return waiting->len && map->ended_ns == UINT64_MAX ? waiting->at->last_by_ns : UINT64_MAX;
}

static void deliver_all_due(struct jit_maps *maps, uint64_t now_ns)
{
	size_t kept = 0;

	maps->due_ns = UINT64_MAX;
	vector_for_each(const uint32_t, id, &maps->with_pieces) {
		uint64_t next_ns = deliver_due(&maps->all.at[*id], now_ns);

		maps->due_ns = MIN(maps->due_ns, next_ns);
		maps->all.at[*id].is_listed = next_ns != UINT64_MAX;
		if (next_ns != UINT64_MAX)
			maps->with_pieces.at[kept++] = *id;
	}
	maps->with_pieces.len = kept;
}

/* Whatever is written to the map after `next_ns` is another program's. */
static void detach_writer(struct followed_map *map, uint64_t next_ns)
{
	while (map->delivered < map->waiting.len &&
	       map->waiting.at[map->delivered].first_ns < MIN(map->ended_ns, next_ns))
		deliver(map, &map->waiting.at[map->delivered++]);
	add_unfinished(map);
	map->origin.read_until_ns = UINT64_MAX;
	jit_process_set_origin(map->writer, map->origin);
}

static void begin_writer(struct jit_maps *maps, struct map_location *location,
			 struct jit_process *writer)
{
	struct followed_map *map = &maps->all.at[location->map];
	uint64_t started_ns = jit_process_started_ns(writer);

	if (map->writer)
		detach_writer(map, started_ns);
	*map = (struct followed_map){ map->waiting,	map->failure,
				      map->is_listed,	writer,
				      location->origin, started_ns ? started_ns : location->born_ns,
				      UINT64_MAX };
	map->origin.read_until_ns = clock_read_ns(CLOCK_REALTIME) -
				    sample_time_ns(maps, clock_now_ns()) + map->started_ns;
	location->writer = writer;
	jit_process_set_origin(writer, map->origin);
	jit_process_set_failure(writer, map->failure ? map->failure : ESTALE);
	jit_watch_set_idle(maps->watch, location->map, false);
	jit_maps_poll(maps, false);
	list_map(maps, location->map);
}

static void end_writer(struct jit_maps *maps, const struct record *record)
{
	const struct map_location *location = known_location(maps, record->pid);
	struct followed_map *map = location ? &maps->all.at[location->map] : NULL;

	if (!map || map->writer != location->writer || map->ended_ns != UINT64_MAX)
		return;
	map->ended_ns = record->time_ns;
	map->has_execed = record->type == PERF_RECORD_COMM;
	jit_watch_set_idle(maps->watch, location->map, true);
}

static bool jit_maps_process(void *state, struct record *record)
{
	struct jit_maps *maps = state;
	bool is_fork = record->type == PERF_RECORD_FORK;

	if (starts_program(record) ||
	    (record->type == PERF_RECORD_EXIT && record->pid == record->tid))
		end_writer(maps, record);
	if (is_fork || record->type == PERF_RECORD_MMAP || record->type == PERF_RECORD_MMAP2) {
		struct jit_process *writer = tasks_jit_process(maps->tasks, record->pid);
		const struct map_location *location = known_location(maps, record->pid);

		if (writer && (!location || location->writer != writer))
			begin_writer(maps,
				     follow(maps, record->pid,
					    is_fork ? record->parent.pid : NO_ID),
				     writer);
	}
	if (record->time_ns >= maps->due_ns)
		deliver_all_due(maps, record->time_ns);
	return true;
}

/* Delivers the lines that were written after the last record. */
static void jit_maps_finish(void *state)
{
	struct jit_maps *maps = state;

	jit_maps_poll(maps, false);
	deliver_all_due(maps, UINT64_MAX - 1);
	vector_for_each(struct followed_map, map, &maps->all) {
		if (!map->writer)
			continue;
		add_unfinished(map);
		if (map->has_execed || (map->ended_ns != UINT64_MAX && map->has_lines))
			detach_writer(map, map->ended_ns);
	}
}

const struct stage_ops jit_maps_stage = {
	.create = jit_maps_create,
	.destroy = jit_maps_destroy,
	.preview = jit_maps_preview,
	.poll = jit_maps_poll,
	.process = jit_maps_process,
	.finish = jit_maps_finish,
};
