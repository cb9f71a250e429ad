#include "data/destination.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/memory.h"

#define CHOOSE_ANOTHER "choose another file with -o"
#define NAME_ATTEMPTS 100

static bool refuse(const char *path, int cause, struct error *err)
{
	error_set(err, cause, "cannot write '%s'", path);
	return error_hint(err, file_lacks_folder(path) ? "create its folder, or " CHOOSE_ANOTHER :
							 CHOOSE_ANOTHER);
}

static bool refuse_stream(const char *path, struct error *err)
{
	error_set(err, 0, "cannot write a recording to '%s': it is not a file", path);
	return error_hint(err, CHOOSE_ANOTHER ", or stream to standard output with '-o -'");
}

static bool refuse_old(const char *path, int cause, struct error *err)
{
	error_set(err, cause, "cannot keep the earlier '%s' as '%s.old'", path, path);
	return error_hint(err, "move it away, or " CHOOSE_ANOTHER);
}

static bool open_device(struct destination *destination, const char *path, struct error *err)
{
	destination->is_device = true;
	destination->fd = output_place_open(&destination->place, O_WRONLY | O_NONBLOCK, 0, err);
	if (destination->fd < 0)
		return refuse(path, err->cause, err);
	return lseek(destination->fd, 0, SEEK_SET) == 0 || refuse_stream(path, err);
}

/* The errno that renaming onto or away from `name` would give, as far as can be told before. */
static int rename_obstacle(int folder_fd, const char *name)
{
	struct stat file, folder;
	uid_t user = geteuid();

	if (fstatat(folder_fd, name, &file, AT_SYMLINK_NOFOLLOW) != 0 ||
	    fstat(folder_fd, &folder) != 0)
		return errno == ENOENT ? 0 : errno;
	if (S_ISDIR(file.st_mode))
		return EISDIR;
	return folder.st_mode & S_ISVTX && user && user != file.st_uid && user != folder.st_uid ?
		       EPERM :
		       0;
}

static bool create_temporary(struct destination *destination)
{
	for (int attempt = 0; attempt < NAME_ATTEMPTS; attempt++) {
		OWNED_MEMORY char *name = xasprintf(".pmt-%d-%" PRIx64, getpid(), clock_now_ns());

		destination->fd = openat(destination->place.folder_fd, name,
					 O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
		if (destination->fd >= 0)
			destination->temporary = take(&name);
		if (destination->fd >= 0 || errno != EEXIST)
			break;
	}
	return destination->fd >= 0;
}

static bool open_temporary(struct destination *destination, struct error *err)
{
	const struct output_place *place = &destination->place;
	OWNED_MEMORY char *old = xasprintf("%s.old", place->name);
	int cause = rename_obstacle(place->folder_fd, place->name);

	if (cause)
		return refuse(place->path, cause, err);
	cause = place->status.st_size ? rename_obstacle(place->folder_fd, old) : 0;
	if (cause)
		return refuse_old(place->path, cause, err);
	return create_temporary(destination) || refuse(place->path, errno, err);
}

bool destination_open(struct destination *destination, const char *path, struct error *err)
{
	*destination = (struct destination){ .fd = -1 };
	if (!output_place_find(&destination->place, path, NAME_DESCRIPTOR_FILES, err))
		return err->cause && refuse(path, err->cause, err);

	mode_t kind = destination->place.status.st_mode;

	if (S_ISCHR(kind))
		return open_device(destination, path, err);
	if (kind && !S_ISREG(kind))
		return S_ISDIR(kind) ? refuse(path, EISDIR, err) : refuse_stream(path, err);
	return open_temporary(destination, err);
}

/* When in doubt, it does. */
static bool holds_something(const struct output_place *place)
{
	struct stat status;

	if (fstatat(place->folder_fd, place->name, &status, AT_SYMLINK_NOFOLLOW) != 0)
		return errno != ENOENT;
	return status.st_size > 0;
}

static bool move(const struct output_place *place, const char *from, const char *to)
{
	return renameat(place->folder_fd, from, place->folder_fd, to) == 0;
}

bool destination_install(struct destination *destination, struct error *err)
{
	if (!destination->temporary)
		return true;

	const struct output_place *place = &destination->place;
	OWNED_MEMORY char *old = xasprintf("%s.old", place->name);
	bool has_earlier = holds_something(place);
	bool moved_earlier = has_earlier && move(place, place->name, old);

	if (has_earlier && !moved_earlier && errno != ENOENT)
		return refuse_old(place->path, errno, err);
	if (move(place, destination->temporary, place->name)) {
		free(take(&destination->temporary));
		return true;
	}
	refuse(place->path, errno, err);
	if (moved_earlier && !move(place, old, place->name))
		error_hint(err, "the earlier recording is now '%s.old'", place->path);
	return false;
}

void destination_release(struct destination *destination)
{
	if (destination->temporary)
		unlinkat(destination->place.folder_fd, destination->temporary, 0);
	fd_cleanup(&destination->fd);
	free(take(&destination->temporary));
	output_place_release(&destination->place);
}
