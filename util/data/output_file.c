#include "data/output_file.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>

#include "base/file.h"
#include "base/str.h"
#include "base/unnamed_file.h"
#include "data/format.h"

#define CHOOSE_ANOTHER "choose another file with -o"
#define NAME_ATTEMPTS 100
/* What follows the header is written once, and starts with ids that no other recording has. */
#define COMPARED_SIZE 128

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

static bool open_device(struct output_file *destination, const char *path, struct error *err)
{
	destination->is_device = true;
	destination->fd = safe_path_open(&destination->place, O_WRONLY | O_NONBLOCK, 0, err);
	if (destination->fd < 0)
		return refuse(path, err->cause, err);
	return lseek(destination->fd, 0, SEEK_SET) == 0 || refuse_stream(path, err);
}

/* The errno that renaming onto or away from `name` would give, as far as can be told before. */
static int rename_open_error(int folder_fd, const char *name)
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

static char *make_absolute(const char *path)
{
	OWNED_MEMORY char *folder = *path == '/' ? NULL : getcwd(NULL, 0);

	return folder ? xasprintf("%s/%s", folder, path) : xstrdup(path);
}

static bool open_file(struct output_file *destination, struct error *err)
{
	const struct safe_path *place = &destination->place;
	OWNED_MEMORY char *old = xasprintf("%s.old", place->name);
	int cause = rename_open_error(place->folder_fd, place->name);

	if (cause)
		return refuse(place->path, cause, err);
	cause = place->status.st_size ? rename_open_error(place->folder_fd, old) : 0;
	if (cause)
		return refuse_old(place->path, cause, err);
	destination->fd = unnamed_file_open(place->folder_fd, 0600);
	if (destination->fd < 0)
		return refuse(place->path, errno, err);
	destination->absolute_path = make_absolute(place->path);
	destination->backup_fd = memfd_create("recording", MFD_CLOEXEC);
	if (destination->backup_fd < 0 || fchmod(destination->backup_fd, 0600) != 0)
		fd_cleanup(&destination->backup_fd);
	return true;
}

static void init(struct output_file *destination, int fd)
{
	*destination = (struct output_file){ .fd = fd, .name_fd = -1, .backup_fd = -1 };
}

void output_file_open_stream(struct output_file *destination, int fd)
{
	OWNED_MEMORY char *link = fd_path(fd);
	struct safe_path *place = &destination->place;
	struct error ignored;
	struct stat status;

	init(destination, fd);
	if (fstat(fd, &status) != 0 || !S_ISREG(status.st_mode) ||
	    !safe_path_resolve(place, link, NAME_DESCRIPTOR_FILES, &ignored) ||
	    !file_is_same(&place->status, &status))
		return;
	/* The shell opens a file only for writing, and saving it again means reading it. */
	destination->name_fd = open(link, O_RDONLY | O_CLOEXEC);
	if (destination->name_fd >= 0)
		destination->absolute_path = xstrdup(place->path);
}

bool output_file_open(struct output_file *destination, const char *path, struct error *err)
{
	init(destination, -1);
	if (!safe_path_resolve(&destination->place, path, NAME_DESCRIPTOR_FILES, err))
		return err->cause && refuse(path, err->cause, err);

	mode_t kind = destination->place.status.st_mode;

	if (S_ISCHR(kind))
		return open_device(destination, path, err);
	if (kind && !S_ISREG(kind))
		return S_ISDIR(kind) ? refuse(path, EISDIR, err) : refuse_stream(path, err);
	return open_file(destination, err);
}

/* When in doubt, it does. */
static bool holds_something(const struct safe_path *place)
{
	struct stat status;

	if (fstatat(place->folder_fd, place->name, &status, AT_SYMLINK_NOFOLLOW) != 0)
		return errno != ENOENT;
	return status.st_size > 0;
}

static bool move(const struct safe_path *place, const char *from, const char *to)
{
	return renameat(place->folder_fd, from, place->folder_fd, to) == 0;
}

static bool is_file(const struct output_file *destination)
{
	return destination->absolute_path;
}

bool output_file_install(struct output_file *destination, struct error *err)
{
	if (!is_file(destination))
		return true;

	const struct safe_path *place = &destination->place;
	OWNED_MEMORY char *old = xasprintf("%s.old", place->name);
	bool moved_earlier = false;

	/* Another recorder may take the name between the two steps. */
	for (int attempt = 0; attempt < NAME_ATTEMPTS; attempt++) {
		if (unnamed_file_link(&destination->fd, place->folder_fd, place->name)) {
			destination->name_fd = openat(place->folder_fd, place->name,
						      O_PATH | O_NOFOLLOW | O_CLOEXEC);
			return true;
		}
		/* A simulated workload may have removed the folder. Settle that at the end. */
		if (errno == ENOENT)
			return true;
		if (errno != EEXIST)
			break;
		if (!holds_something(place))
			unlinkat(place->folder_fd, place->name, 0);
		else if (move(place, place->name, old))
			moved_earlier = true;
		else if (errno != ENOENT)
			return refuse_old(place->path, errno, err);
	}
	refuse(place->path, errno, err);
	if (moved_earlier && (holds_something(place) || !move(place, old, place->name)))
		error_hint(err, "the earlier recording is now '%s.old'", place->path);
	return false;
}

void output_file_back_up(struct output_file *destination, const void *bytes, size_t size,
			 uint64_t offset)
{
	destination->backup_is_partial =
		destination->backup_is_partial || destination->backup_fd < 0 ||
		offset + size > BACKUP_SIZE ||
		pwrite(destination->backup_fd, bytes, size, (off_t)offset) != (ssize_t)size;
}

/* When in doubt, it is. What another program has appended harms no record. */
static bool is_intact(const struct output_file *destination, uint64_t size)
{
	char written[COMPARED_SIZE], found[COMPARED_SIZE];
	const off_t offset = sizeof(struct file_header);
	struct stat status;

	if (fstat(destination->fd, &status) == 0 && (uint64_t)status.st_size < size)
		return false;
	return pread(destination->backup_fd, written, COMPARED_SIZE, offset) != COMPARED_SIZE ||
	       pread(destination->fd, found, COMPARED_SIZE, offset) != COMPARED_SIZE ||
	       memcmp(written, found, COMPARED_SIZE) == 0;
}

bool output_file_repair(struct output_file *destination, uint64_t size)
{
	if (!is_file(destination) || is_intact(destination, size))
		return true;
	fd_cleanup(&destination->name_fd);
	fd_cleanup(&destination->fd);
	destination->was_overwritten = true;
	destination->lacks_end = destination->backup_is_partial;
	destination->fd = unnamed_file_open(destination->place.folder_fd, 0600);
	/* If the folder is gone or full, the recording goes on in memory. */
	if (destination->fd < 0 || !fd_copy(destination->backup_fd, destination->fd)) {
		fd_cleanup(&destination->fd);
		destination->fd = take_fd(&destination->backup_fd);
	}
	return !destination->lacks_end;
}

static bool is_at(const struct output_file *destination, const char *path)
{
	struct stat own, found;

	return fstat(destination->fd, &own) == 0 && lstat(path, &found) == 0 &&
	       file_is_same(&own, &found);
}

/* Takes `path` over, and drops the current folder from its start. */
static void set_moved_path(struct output_file *destination, char *path)
{
	OWNED_MEMORY char *here = make_absolute("");
	const char *rest = str_after(path, here);

	destination->moved_path = xstrdup(rest && *rest != '-' ? rest : path);
	free(path);
}

static bool follow_rename(struct output_file *destination)
{
	OWNED_MEMORY char *link = fd_path(destination->name_fd);
	OWNED_MEMORY char *path = realpath(link, NULL);

	/* NFS and FUSE give these names to a file that was removed, until it is closed. */
	if (!path || !is_at(destination, path) || str_after(str_basename(path), ".nfs") ||
	    str_after(str_basename(path), ".fuse_hidden"))
		return false;
	set_moved_path(destination, take(&path));
	return true;
}

/* Takes `path` over. */
static bool save_as(struct output_file *destination, char *path, struct error *err)
{
	OWNED_MEMORY char *owned = path;
	SCOPED(safe_path) place = { 0 };

	if (!safe_path_resolve(&place, path, NAME_DESCRIPTOR_FILES, err))
		return false;
	if (!unnamed_file_link(&destination->fd, place.folder_fd, place.name))
		return error_set(err, errno, "cannot write '%s'", path);
	set_moved_path(destination, take(&owned));
	return true;
}

/* As STEM.PID, or STEM.PID.2 and so on if that exists. Takes `stem` over. */
static bool save_beside(struct output_file *destination, char *stem, struct error *err)
{
	OWNED_MEMORY char *owned = stem;
	bool saved = save_as(destination, xasprintf("%s.%d", owned, getpid()), err);

	for (int number = 2; !saved && err->cause == EEXIST && number < NAME_ATTEMPTS; number++)
		saved = save_as(destination, xasprintf("%s.%d.%d", owned, getpid(), number), err);
	return saved;
}

static bool save_anywhere(struct output_file *destination, struct error *err)
{
	const char *path = destination->absolute_path, *name = destination->place.name;
	struct error attempt;
	struct stat status;

	if ((lstat(path, &status) != 0 && save_as(destination, xstrdup(path), &attempt)) ||
	    save_beside(destination, xstrdup(path), &attempt) ||
	    save_beside(destination, make_absolute(name), &attempt) ||
	    save_beside(destination, xasprintf("%s/%s", temporary_folder(), name), &attempt))
		return true;
	error_set(err, attempt.cause, "'%s' is gone, and the recording cannot be saved in '%s'",
		  destination->place.path, temporary_folder());
	return error_hint(err, "record again, with -o in a folder that the command leaves alone");
}

static bool refuse_overwritten(const struct output_file *destination, struct error *err)
{
	error_set(err, 0, "'%s' was overwritten while it was recorded, so samples are lost",
		  destination->place.path);
	if (destination->moved_path)
		error_hint(err, "the start of the recording is in '%s'", destination->moved_path);
	return error_hint(err, "record again, with -o in a folder that the command leaves alone");
}

bool output_file_settle(struct output_file *destination, struct error *err)
{
	const char *path = destination->place.path, *fate = "moved";
	struct stat status;

	if (!is_file(destination) || is_at(destination, path))
		return true;

	bool has_name = follow_rename(destination);

	if (!has_name) {
		fate = destination->was_overwritten ? "overwritten" :
		       lstat(path, &status) == 0    ? "replaced" :
						      "removed";

		bool saved = save_anywhere(destination, err);

		if (destination->lacks_end)
			return refuse_overwritten(destination, err);
		if (!saved)
			return false;
	}
	if (!is_at(destination, path)) {
		notes_add(&destination->notes, NOTE_WRONG, "moved file",
			  "{'%s' was %s while it was recorded, so }the recording is in '%s'", path,
			  fate, destination->moved_path);
		return true;
	}
	free(take(&destination->moved_path));
	if (!has_name)
		notes_add(&destination->notes, NOTE_INFO, "moved file",
			  "'%s' was removed while it was recorded, and has been saved again", path);
	return true;
}

bool output_file_settle_stream(struct output_file *destination, struct error *err)
{
	if (!is_file(destination))
		return true;
	destination->fd = fcntl(destination->name_fd, F_DUPFD_CLOEXEC, 0);
	return destination->fd < 0 || output_file_settle(destination, err);
}

void output_file_release(struct output_file *destination)
{
	fd_cleanup(&destination->fd);
	fd_cleanup(&destination->name_fd);
	fd_cleanup(&destination->backup_fd);
	free(take(&destination->absolute_path));
	free(take(&destination->moved_path));
	notes_release(&destination->notes);
	safe_path_release(&destination->place);
}
