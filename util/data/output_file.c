/* Creates the file of a recording, keeps the earlier one as .old, and rescues it if removed. */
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
/* The bytes after the header never change, and start with ids that no other recording has. */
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

static bool open_device(struct output_file *file, const char *path, struct error *err)
{
	file->is_device = true;
	file->fd = safe_path_open(&file->place, O_WRONLY | O_NONBLOCK, 0, err);
	if (file->fd < 0)
		return refuse(path, err->cause, err);
	return lseek(file->fd, 0, SEEK_SET) == 0 || refuse_stream(path, err);
}

/* The errno that a rename from or to `name` would give, as far as stat() can tell. */
static int predict_rename_errno(int folder_fd, const char *name)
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

static bool open_file(struct output_file *file, struct error *err)
{
	const struct safe_path *place = &file->place;
	OWNED_MEMORY char *old = xasprintf("%s.old", place->name);
	int cause = predict_rename_errno(place->folder_fd, place->name);

	if (cause)
		return refuse(place->path, cause, err);
	cause = place->status.st_size ? predict_rename_errno(place->folder_fd, old) : 0;
	if (cause)
		return refuse_old(place->path, cause, err);
	file->fd = unnamed_file_open(place->folder_fd, 0600);
	if (file->fd < 0)
		return refuse(place->path, errno, err);
	file->absolute_path = make_absolute(place->path);
	file->backup_fd = memfd_create("recording", MFD_CLOEXEC);
	if (file->backup_fd < 0 || fchmod(file->backup_fd, 0600) != 0)
		fd_cleanup(&file->backup_fd);
	return true;
}

static void init(struct output_file *file, int fd)
{
	*file = (struct output_file){ .fd = fd, .name_fd = -1, .backup_fd = -1 };
}

void output_file_open_stream(struct output_file *file, int fd)
{
	OWNED_MEMORY char *link = fd_path(fd);
	struct safe_path *place = &file->place;
	struct error ignored;
	struct stat status;

	init(file, fd);
	if (fstat(fd, &status) != 0 || !S_ISREG(status.st_mode) ||
	    !safe_path_resolve(place, link, NAME_DESCRIPTOR_FILES, &ignored) ||
	    !file_is_same(&place->status, &status))
		return;
	/* The shell opens a file only for writing, and saving it again means reading it. */
	file->name_fd = open(link, O_RDONLY | O_CLOEXEC);
	if (file->name_fd >= 0)
		file->absolute_path = xstrdup(place->path);
}

bool output_file_open(struct output_file *file, const char *path, struct error *err)
{
	init(file, -1);
	if (!safe_path_resolve(&file->place, path, NAME_DESCRIPTOR_FILES, err))
		return err->cause && refuse(path, err->cause, err);

	mode_t kind = file->place.status.st_mode;

	if (S_ISCHR(kind))
		return open_device(file, path, err);
	if (kind && !S_ISREG(kind))
		return S_ISDIR(kind) ? refuse(path, EISDIR, err) : refuse_stream(path, err);
	return open_file(file, err);
}

/* Whether a file that is not empty is at the path. True if that cannot be told. */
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

static bool is_file(const struct output_file *file)
{
	return file->absolute_path;
}

bool output_file_install(struct output_file *file, struct error *err)
{
	if (!is_file(file))
		return true;

	const struct safe_path *place = &file->place;
	OWNED_MEMORY char *old = xasprintf("%s.old", place->name);
	bool moved_earlier = false;

	/* Another recorder may take the name between the two steps. */
	for (int attempt = 0; attempt < NAME_ATTEMPTS; attempt++) {
		if (unnamed_file_link(&file->fd, place->folder_fd, place->name)) {
			file->name_fd = openat(place->folder_fd, place->name,
					       O_PATH | O_NOFOLLOW | O_CLOEXEC);
			return true;
		}
		/* A simulated workload may have removed the folder: see output_file_finish(). */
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

void output_file_back_up(struct output_file *file, const void *bytes, size_t size, uint64_t offset)
{
	file->backup_is_partial =
		file->backup_is_partial || file->backup_fd < 0 || offset + size > BACKUP_SIZE ||
		pwrite(file->backup_fd, bytes, size, (off_t)offset) != (ssize_t)size;
}

/* Whether the file still holds what pmt wrote. True if that cannot be told. */
static bool is_intact(const struct output_file *file, uint64_t size)
{
	char written[COMPARED_SIZE], found[COMPARED_SIZE];
	const off_t offset = sizeof(struct perf_file_header);
	struct stat status;

	if (fstat(file->fd, &status) == 0 && (uint64_t)status.st_size < size)
		return false;
	return pread(file->backup_fd, written, COMPARED_SIZE, offset) != COMPARED_SIZE ||
	       pread(file->fd, found, COMPARED_SIZE, offset) != COMPARED_SIZE ||
	       memcmp(written, found, COMPARED_SIZE) == 0;
}

bool output_file_repair(struct output_file *file, uint64_t size)
{
	if (!is_file(file) || is_intact(file, size))
		return true;
	fd_cleanup(&file->name_fd);
	fd_cleanup(&file->fd);
	file->was_overwritten = true;
	file->lacks_end = file->backup_is_partial;
	file->fd = unnamed_file_open(file->place.folder_fd, 0600);
	/* If the folder is gone or full, the recording goes on in memory. */
	if (file->fd < 0 || !fd_copy(file->backup_fd, file->fd)) {
		fd_cleanup(&file->fd);
		file->fd = take_fd(&file->backup_fd);
	}
	return !file->lacks_end;
}

static bool is_at(const struct output_file *file, const char *path)
{
	struct stat own, found;

	return fstat(file->fd, &own) == 0 && lstat(path, &found) == 0 && file_is_same(&own, &found);
}

/* Takes `path` over, and drops the current folder from its start. */
static void set_moved_path(struct output_file *file, char *path)
{
	OWNED_MEMORY char *here = make_absolute("");
	const char *rest = str_after(path, here);

	file->moved_path = xstrdup(rest && *rest != '-' ? rest : path);
	free(path);
}

static bool follow_rename(struct output_file *file)
{
	OWNED_MEMORY char *link = fd_path(file->name_fd);
	OWNED_MEMORY char *path = realpath(link, NULL);

	/* NFS and FUSE give these names to a file that was removed, until it is closed. */
	if (!path || !is_at(file, path) || str_after(str_basename(path), ".nfs") ||
	    str_after(str_basename(path), ".fuse_hidden"))
		return false;
	set_moved_path(file, take(&path));
	return true;
}

/* Takes `path` over. */
static bool save_as(struct output_file *file, char *path, struct error *err)
{
	OWNED_MEMORY char *owned = path;
	SCOPED(safe_path) place = { 0 };

	if (!safe_path_resolve(&place, path, NAME_DESCRIPTOR_FILES, err))
		return false;
	if (!unnamed_file_link(&file->fd, place.folder_fd, place.name))
		return error_set(err, errno, "cannot write '%s'", path);
	set_moved_path(file, take(&owned));
	return true;
}

/* As STEM.PID, or STEM.PID.2 and so on if that exists. Takes `stem` over. */
static bool save_beside(struct output_file *file, char *stem, struct error *err)
{
	OWNED_MEMORY char *owned = stem;
	bool saved = save_as(file, xasprintf("%s.%d", owned, getpid()), err);

	for (int number = 2; !saved && err->cause == EEXIST && number < NAME_ATTEMPTS; number++)
		saved = save_as(file, xasprintf("%s.%d.%d", owned, getpid(), number), err);
	return saved;
}

static bool save_anywhere(struct output_file *file, struct error *err)
{
	const char *path = file->absolute_path, *name = file->place.name;
	struct error attempt;
	struct stat status;

	if ((lstat(path, &status) != 0 && save_as(file, xstrdup(path), &attempt)) ||
	    save_beside(file, xstrdup(path), &attempt) ||
	    save_beside(file, make_absolute(name), &attempt) ||
	    save_beside(file, xasprintf("%s/%s", temporary_folder(), name), &attempt))
		return true;
	error_set(err, attempt.cause, "'%s' is gone, and the recording cannot be saved in '%s'",
		  file->place.path, temporary_folder());
	return error_hint(err, "record again, with -o in a folder that the command leaves alone");
}

static bool refuse_overwritten(const struct output_file *file, struct error *err)
{
	error_set(err, 0, "'%s' was overwritten while it was recorded, so samples are lost",
		  file->place.path);
	if (file->moved_path)
		error_hint(err, "the start of the recording is in '%s'", file->moved_path);
	return error_hint(err, "record again, with -o in a folder that the command leaves alone");
}

bool output_file_finish(struct output_file *file, struct error *err)
{
	const char *path = file->place.path, *fate = "moved";
	struct stat status;

	if (!is_file(file) || is_at(file, path))
		return true;

	bool has_name = follow_rename(file);

	if (!has_name) {
		fate = file->was_overwritten	 ? "overwritten" :
		       lstat(path, &status) == 0 ? "replaced" :
						   "removed";

		bool saved = save_anywhere(file, err);

		if (file->lacks_end)
			return refuse_overwritten(file, err);
		if (!saved)
			return false;
	}
	if (!is_at(file, path)) {
		notes_add(&file->notes, NOTE_WRONG, "moved file",
			  "{'%s' was %s while it was recorded, so }the recording is in '%s'", path,
			  fate, file->moved_path);
		return true;
	}
	free(take(&file->moved_path));
	if (!has_name)
		notes_add(&file->notes, NOTE_INFO, "moved file",
			  "'%s' was removed while it was recorded, and has been saved again", path);
	return true;
}

bool output_file_finish_stream(struct output_file *file, struct error *err)
{
	if (!is_file(file))
		return true;
	file->fd = fcntl(file->name_fd, F_DUPFD_CLOEXEC, 0);
	return file->fd < 0 || output_file_finish(file, err);
}

void output_file_release(struct output_file *file)
{
	fd_cleanup(&file->fd);
	fd_cleanup(&file->name_fd);
	fd_cleanup(&file->backup_fd);
	free(take(&file->absolute_path));
	free(take(&file->moved_path));
	notes_release(&file->notes);
	safe_path_release(&file->place);
}
