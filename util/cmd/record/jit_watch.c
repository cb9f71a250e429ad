/* Watches JIT map files with inotify, reads what is appended, and dates each write. */
#include "cmd/record/jit_watch.h"

#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <sys/eventfd.h>
#include <sys/inotify.h>
#include <sys/resource.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/hashmap.h"
#include "base/str.h"
#include "cmd/record/reader_thread.h"
#include "code/runtime/jit_map.h"

/* inotify misses writes through a mapping, and a user has only so many watches. */
#define SWEEP_MS 50
#define TAIL_BYTES 4096
/* During a burst of writes, sleeping this long leaves the CPU to the runtime. */
#define SHORTEST_SLEEP_NS (100 * NS_PER_US)

/* How far a map has been read. */
struct progress {
	uint64_t inode, size;
	uint64_t tail_hash; /* of the bytes before `size`, which a rewrite changes */
	uint64_t modified_ns;
};

struct watched_map {
	char *path;
	uid_t owner;
	bool is_idle, has_event;
	int failure;
	uint64_t watched_inode;
	struct progress read;
	struct progress listed; /* as it was when the watch began, until the first check */
	uint64_t checked_ns; /* 0 before the first check */
	uint64_t total_bytes;
};

struct watched_folder {
	int fd;
	uint64_t device, inode;
};

/* The earliest time of the writes that a check of the maps finds. */
struct wakeup {
	uint64_t first_ns;
	bool is_exact;
};

struct jit_watch {
	struct hashmap listed_ids; /* by pid, for the maps that /tmp had at the start */
	VECTOR(struct progress) listed;
	struct stat listed_folder;
	uint64_t tick_ns; /* the time of a file may be early by this much */

	pthread_t thread;
	bool is_running, has_stopped;
	int inotify_fd, stop_fd;

	pthread_mutex_t lock; /* protects the fields below */
	VECTOR(struct watched_folder) folders;
	VECTOR(struct watched_map) maps;
	struct hashmap map_ids; /* by folder and pid */
	struct hashmap folder_by_watch, map_by_watch;
	struct jit_pieces pieces;
};

static bool parse_map_name(const char *name, uint32_t *pid)
{
	const char *digits = str_after(name, "perf-");
	uint64_t number;

	if (!digits || !str_ends_with(digits, ".map") ||
	    !parse_digits(digits, strlen(digits) - strlen(".map"), 10, &number))
		return false;
	*pid = number;
	return number == *pid;
}

static uint64_t hash_tail(int fd, uint64_t size)
{
	char tail[TAIL_BYTES];
	size_t wanted = MIN(size, sizeof(tail));
	ssize_t got = pread(fd, tail, wanted, (off_t)(size - wanted));

	return hash_bytes(tail, MAX(got, 0));
}

static void list_maps(struct jit_watch *watch)
{
	SCOPED(arena) arena = { 0 };
	SCOPED(strings) names = { 0 };

	if (stat("/tmp", &watch->listed_folder) != 0 || !dir_list("/tmp", &arena, &names))
		return;
	vector_for_each(const char *, name, &names) {
		struct stat status;
		uint32_t pid;

		if (!parse_map_name(*name, &pid))
			continue;

		OWNED_FD int fd = file_open_regular(arena_printf(&arena, "/tmp/%s", *name),
						    &status);

		if (fd < 0)
			continue;
		hashmap_put(&watch->listed_ids, pid, watch->listed.len);
		vector_push(&watch->listed, (struct progress){ status.st_ino, status.st_size,
							       hash_tail(fd, status.st_size),
							       timespec_ns(status.st_mtim) });
	}
}

struct jit_watch *jit_watch_new(void)
{
	struct jit_watch *watch = xcalloc(1, sizeof(*watch));
	struct timespec tick;

	clock_getres(CLOCK_REALTIME_COARSE, &tick);
	/* File times advance once a tick, and a tick can come late. */
	watch->tick_ns = 2 * timespec_ns(tick);
	watch->inotify_fd = watch->stop_fd = -1;
	pthread_mutex_init(&watch->lock, NULL);
	list_maps(watch);
	return watch;
}

static uint64_t monotonic_ns(uint64_t wall_ns)
{
	uint64_t boot_ns = clock_read_ns(CLOCK_REALTIME) - clock_now_ns();

	return wall_ns - MIN(wall_ns, boot_ns);
}

static bool continues(const struct progress *progress, int fd, const struct stat *status)
{
	return progress->size && progress->inode == status->st_ino &&
	       progress->size <= (uint64_t)status->st_size &&
	       progress->tail_hash == hash_tail(fd, progress->size);
}

/* Reads on up to `size`. `changed_ns` is the time of the file's last change, on the wall clock. */
static void read_piece(struct jit_watch *watch, uint32_t id, int fd, uint64_t size,
		       uint64_t changed_ns, struct wakeup wakeup)
{
	struct watched_map *map = &watch->maps.at[id];
	struct jit_piece piece = { id, .offset = map->read.size,
				   .modified_ns = map->read.modified_ns };
	uint64_t now_ns = clock_now_ns(), stamp_ns = MIN(monotonic_ns(changed_ns), now_ns);
	size_t wanted = size - piece.offset;
	ssize_t got = pread(fd, strbuf_extend(&piece.text, wanted), wanted, (off_t)piece.offset);

	strbuf_truncate(&piece.text, MAX(got, 0));
	map->read.size += piece.text.len;
	map->read.tail_hash = hash_tail(fd, map->read.size);
	map->total_bytes += piece.text.len;
	piece.last_by_ns = MAX(MIN(stamp_ns + watch->tick_ns, now_ns), map->checked_ns);
	if (wakeup.first_ns > piece.last_by_ns || !map->checked_ns)
		wakeup = (struct wakeup){ 0 };
	piece.first_ns = MAX(wakeup.first_ns, map->checked_ns);
	piece.first_is_exact = wakeup.is_exact;
	piece.last_since_ns = MAX(stamp_ns, piece.first_ns);
	vector_push(&watch->pieces, piece);
}

/* A write changes the time before the size, so only a time that has settled shows a rewrite. */
static bool is_rewritten_alike(const struct jit_watch *watch, const struct watched_map *map,
			       const struct stat *status)
{
	uint64_t modified_ns = timespec_ns(status->st_mtim);

	return (uint64_t)status->st_size == map->read.size &&
	       modified_ns != map->read.modified_ns &&
	       (!watch->is_running || modified_ns + watch->tick_ns < clock_read_ns(CLOCK_REALTIME));
}

static void read_changes(struct jit_watch *watch, uint32_t id, int fd, const struct stat *status,
			 struct wakeup wakeup)
{
	struct watched_map *map = &watch->maps.at[id];
	uint64_t size = status->st_size;

	if (continues(&map->listed, fd, status) && map->listed.size < size) {
		map->read = map->listed;
		map->read.size = 0;
		read_piece(watch, id, fd, map->listed.size, map->listed.modified_ns, wakeup);
	}
	map->listed.size = 0;
	if (!continues(&map->read, fd, status) || is_rewritten_alike(watch, map, status)) {
		/* What ended the wait may have emptied or created the file, and written nothing. */
		wakeup.is_exact &= !map->read.size && !map->failure;
		map->read = (struct progress){ status->st_ino };
	}
	if (size == map->read.size && !map->failure && map->checked_ns)
		return;
	map->read.modified_ns = timespec_ns(status->st_mtim);
	/* A map that was renamed into place is dated from the rename. */
	read_piece(watch, id, fd, size,
		   timespec_ns(map->checked_ns ? status->st_ctim : status->st_mtim), wakeup);
}

static int open_map(struct jit_watch *watch, uint32_t id, struct stat *status)
{
	struct watched_map *map = &watch->maps.at[id];
	int fd = jit_map_open(map->path, map->owner, status);

	if (fd >= 0 && map->watched_inode != status->st_ino) {
		map->watched_inode = status->st_ino;
		hashmap_put(&watch->map_by_watch,
			    inotify_add_watch(watch->inotify_fd, map->path, IN_MODIFY), id);
		fstat(fd, status);
	}
	return fd;
}

static void check_map(struct jit_watch *watch, uint32_t id, struct wakeup wakeup)
{
	struct watched_map *map = &watch->maps.at[id];
	uint64_t began_ns = clock_now_ns();
	struct stat status;
	OWNED_FD int fd = open_map(watch, id, &status);
	int failure = fd < 0 ? errno : map->total_bytes > JIT_MAP_MAX_BYTES ? EFBIG : 0;

	if (!failure)
		read_changes(watch, id, fd, &status, wakeup);
	else if (failure != map->failure)
		vector_push(&watch->pieces, (struct jit_piece){ id, failure, .first_ns = began_ns,
								.last_by_ns = began_ns });
	if (failure == ENOENT)
		map->watched_inode = map->read.size = 0;
	map->failure = failure;
	map->checked_ns = began_ns;
}

static uint32_t map_of_event(struct jit_watch *watch, const struct inotify_event *event)
{
	uint32_t folder = hashmap_get(&watch->folder_by_watch, event->wd), pid;

	if (folder == HASHMAP_ABSENT)
		return hashmap_get(&watch->map_by_watch, event->wd);
	if (!event->len || !parse_map_name(event->name, &pid))
		return HASHMAP_ABSENT;

	uint32_t id = hashmap_get(&watch->map_ids, hashmap_key(folder, pid));

	/* A new file may have the number of the inode that it replaces. */
	if (id != HASHMAP_ABSENT)
		watch->maps.at[id].watched_inode = 0;
	return id;
}

static void check_changed(struct jit_watch *watch, struct wakeup wakeup)
{
	_Alignas(struct inotify_event) char events[16384];
	ssize_t size = read(watch->inotify_fd, events, sizeof(events));
	SCOPED(ids) changed = { 0 };

	for (ssize_t at = 0; at < size;) {
		const struct inotify_event *event = (const struct inotify_event *)(events + at);
		uint32_t id = map_of_event(watch, event);

		/* Only the first event is the one that ended the wait. */
		wakeup.is_exact &= at || id != HASHMAP_ABSENT;
		if (id != HASHMAP_ABSENT && !watch->maps.at[id].has_event) {
			watch->maps.at[id].has_event = true;
			vector_push(&changed, id);
		}
		at += (ssize_t)(sizeof(*event) + event->len);
	}
	vector_for_each(const uint32_t, id, &changed) {
		watch->maps.at[*id].has_event = false;
		check_map(watch, *id, wakeup);
		wakeup.is_exact = false;
	}
}

/* How long the thread has waited for a CPU so far, or 0 if the kernel does not say. */
static uint64_t run_delay_ns(int schedstat_fd)
{
	char text[128] = "";
	const char *second = pread(schedstat_fd, text, sizeof(text) - 1, 0) > 0 ?
				     strchr(text, ' ') :
				     NULL;

	return second ? strtoull(second, NULL, 10) : 0;
}

static long count_preemptions(void)
{
	struct rusage usage;

	getrusage(RUSAGE_THREAD, &usage);
	return usage.ru_nivcsw;
}

/*
 * A write wakes the thread at once, though on a busy machine it runs later. Taking off that delay
 * dates the write to some microseconds, where the time of a file is good to a tick.
 */
static struct wakeup wait_for_write(struct jit_watch *watch, struct pollfd fds[2], int schedstat_fd)
{
	long preemptions = count_preemptions();
	uint64_t delay_ns = run_delay_ns(schedstat_fd), began_ns = clock_now_ns();

	if (poll(fds, 2, 0) != 0) {
		nanosleep(&(struct timespec){ .tv_nsec = SHORTEST_SLEEP_NS }, NULL);
		return (struct wakeup){ 0 };
	}
	poll(fds, 2, SWEEP_MS);

	uint64_t waited_ns = clock_now_ns() - began_ns;

	waited_ns -= MIN(run_delay_ns(schedstat_fd) - delay_ns, waited_ns);
	/* Only a thread that was stopped overruns its timeout. */
	if (waited_ns > SWEEP_MS * NS_PER_MS + watch->tick_ns)
		return (struct wakeup){ began_ns };

	/* After a timeout or a preemption, the write may have come at any time during the delay. */
	bool is_exact = waited_ns < (SWEEP_MS - 1) * NS_PER_MS &&
			count_preemptions() == preemptions;

	return (struct wakeup){ began_ns + waited_ns, is_exact };
}

static void *run(void *argument)
{
	struct jit_watch *watch = argument;
	struct pollfd fds[] = { { watch->stop_fd, POLLIN }, { watch->inotify_fd, POLLIN } };
	OWNED_FD int schedstat_fd = open("/proc/thread-self/schedstat", O_RDONLY | O_CLOEXEC);
	uint64_t sweep_due_ns = 0;

	ask_for_prompt_wakeups();
	while (!fds[0].revents) {
		struct wakeup wakeup = wait_for_write(watch, fds, schedstat_fd);

		pthread_mutex_lock(&watch->lock);
		if (fds[1].revents)
			check_changed(watch, wakeup);
		if (clock_now_ns() >= sweep_due_ns) {
			for (uint32_t id = 0; id < watch->maps.len; id++) {
				if (!watch->maps.at[id].is_idle)
					check_map(watch, id, (struct wakeup){ 0 });
			}
			sweep_due_ns = clock_now_ns() + SWEEP_MS * NS_PER_MS;
		}
		pthread_mutex_unlock(&watch->lock);
	}
	return NULL;
}

/* If the thread cannot start, maps are read only at the start and the end of the run. */
static void start(struct jit_watch *watch)
{
	watch->inotify_fd = inotify_init1(IN_CLOEXEC | IN_NONBLOCK);
	watch->stop_fd = eventfd(0, EFD_CLOEXEC);
	watch->is_running = watch->stop_fd >= 0 &&
			    pthread_create(&watch->thread, NULL, run, watch) == 0;
}

uint32_t jit_watch_folder(struct jit_watch *watch, int fd)
{
	struct stat status = { 0 };

	fstat(fd, &status);
	vector_for_each(const struct watched_folder, folder, &watch->folders) {
		if (folder->device == status.st_dev && folder->inode == status.st_ino) {
			fd_cleanup(&fd);
			return folder - watch->folders.at;
		}
	}

	OWNED_MEMORY char *path = xasprintf("/proc/self/fd/%d", fd);
	uint32_t id = watch->folders.len;

	pthread_mutex_lock(&watch->lock);
	if (!id)
		start(watch);
	vector_push(&watch->folders, (struct watched_folder){ fd, status.st_dev, status.st_ino });
	hashmap_put(&watch->folder_by_watch,
		    inotify_add_watch(watch->inotify_fd, path, IN_CREATE | IN_MOVED_TO), id);
	pthread_mutex_unlock(&watch->lock);
	return id;
}

static struct watched_map new_map(const struct jit_watch *watch,
				  const struct watched_folder *folder, uint32_t pid)
{
	uint32_t listed = hashmap_get(&watch->listed_ids, pid);

	if (folder->device != watch->listed_folder.st_dev ||
	    folder->inode != watch->listed_folder.st_ino)
		return (struct watched_map){ xasprintf("/proc/self/fd/%d/perf-%u.map", folder->fd,
						       pid) };

	struct watched_map map = { xasprintf("/tmp/perf-%u.map", pid) };

	if (listed != HASHMAP_ABSENT)
		map.listed = watch->listed.at[listed];
	return map;
}

uint32_t jit_watch_add(struct jit_watch *watch, uint32_t folder, uint32_t pid, uid_t owner)
{
	pthread_mutex_lock(&watch->lock);

	uint32_t id = hashmap_intern(&watch->map_ids, hashmap_key(folder, pid), watch->maps.len);

	if (id == watch->maps.len)
		vector_push(&watch->maps, new_map(watch, &watch->folders.at[folder], pid));
	watch->maps.at[id].owner = owner;
	if (!watch->maps.at[id].checked_ns || watch->maps.at[id].failure)
		check_map(watch, id, (struct wakeup){ 0 });
	pthread_mutex_unlock(&watch->lock);
	return id;
}

void jit_watch_set_idle(struct jit_watch *watch, uint32_t map, bool is_idle)
{
	pthread_mutex_lock(&watch->lock);
	watch->maps.at[map].is_idle = is_idle;
	pthread_mutex_unlock(&watch->lock);
}

static void end_thread(struct jit_watch *watch)
{
	if (!watch->is_running)
		return;
	eventfd_write(watch->stop_fd, 1);
	pthread_join(watch->thread, NULL);
	watch->is_running = false;
}

void jit_watch_stop(struct jit_watch *watch)
{
	if (watch->has_stopped)
		return;
	watch->has_stopped = true;
	end_thread(watch);
	for (uint32_t id = 0; id < watch->maps.len; id++)
		check_map(watch, id, (struct wakeup){ 0 });
}

void jit_watch_take(struct jit_watch *watch, struct jit_pieces *pieces)
{
	pthread_mutex_lock(&watch->lock);
	vector_for_each(const struct jit_piece, piece, &watch->pieces)
		vector_push(pieces, *piece);
	watch->pieces.len = 0;
	pthread_mutex_unlock(&watch->lock);
}

void jit_watch_free(struct jit_watch *watch)
{
	if (!watch)
		return;
	end_thread(watch);
	fd_cleanup(&watch->inotify_fd);
	fd_cleanup(&watch->stop_fd);
	vector_for_each(struct watched_folder, folder, &watch->folders)
		fd_cleanup(&folder->fd);
	vector_for_each(struct watched_map, map, &watch->maps)
		free(map->path);
	vector_for_each(struct jit_piece, piece, &watch->pieces)
		strbuf_release(&piece->text);
	vector_release(&watch->folders);
	vector_release(&watch->maps);
	vector_release(&watch->pieces);
	vector_release(&watch->listed);
	hashmap_release(&watch->listed_ids);
	hashmap_release(&watch->map_ids);
	hashmap_release(&watch->folder_by_watch);
	hashmap_release(&watch->map_by_watch);
	pthread_mutex_destroy(&watch->lock);
	free(watch);
}
