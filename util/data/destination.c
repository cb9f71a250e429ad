#include "data/destination.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/memory.h"
#include "base/str.h"

#define MAX_LINKS 40
#define CHOOSE_ANOTHER "choose another file with -o"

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

/* The path of `name` in the folder that holds `path`. */
static char *sibling(const char *path, const char *name)
{
	const char *slash = strrchr(path, '/');

	return xasprintf("%.*s%s", slash ? (int)(slash + 1 - path) : 0, path, name);
}

/* A link that another user made could aim the recording at any file of ours. */
static bool follow_own_links(struct destination *destination, struct error *err)
{
	for (int links = 0; links < MAX_LINKS; links++) {
		OWNED_FD int fd = open(destination->path, O_PATH | O_NOFOLLOW | O_CLOEXEC);
		char target[PATH_MAX] = "";
		struct stat status;

		if (fd < 0 || fstat(fd, &status) != 0)
			return errno == ENOENT || refuse(destination->path, errno, err);
		if (!S_ISLNK(status.st_mode))
			return true;
		if (status.st_uid != geteuid() && status.st_uid != 0) {
			error_set(err, 0,
				  "will not write through '%s': it is another user's symbolic link",
				  destination->path);
			return error_hint(err, "remove it, or " CHOOSE_ANOTHER);
		}
		if (readlinkat(fd, "", target, sizeof(target) - 1) < 0)
			return refuse(destination->path, errno, err);

		OWNED_MEMORY char *link = destination->path;

		destination->path = sibling(target[0] == '/' ? "" : link, target);
	}
	return refuse(destination->path, ELOOP, err);
}

static bool open_device(struct destination *destination, struct error *err)
{
	destination->is_device = true;
	destination->fd = open(destination->path,
			       O_WRONLY | O_NOFOLLOW | O_NOCTTY | O_NONBLOCK | O_CLOEXEC);
	if (destination->fd < 0)
		return refuse(destination->path, errno, err);
	return lseek(destination->fd, 0, SEEK_SET) == 0 || refuse_stream(destination->path, err);
}

/* The errno that renaming onto or away from `path` would give, as far as can be told before. */
static int rename_obstacle(const char *path)
{
	OWNED_MEMORY char *folder_path = sibling(path, ".");
	struct stat file, folder;
	uid_t user = geteuid();

	if (lstat(path, &file) != 0 || stat(folder_path, &folder) != 0)
		return errno == ENOENT ? 0 : errno;
	if (S_ISDIR(file.st_mode))
		return EISDIR;
	return folder.st_mode & S_ISVTX && user && user != file.st_uid && user != folder.st_uid ?
		       EPERM :
		       0;
}

static bool holds_something(const char *path)
{
	struct stat status;

	return lstat(path, &status) == 0 && status.st_size > 0;
}

static bool refuse_old(const char *path, int cause, struct error *err)
{
	error_set(err, cause, "cannot keep the earlier '%s' as '%s.old'", path, path);
	return error_hint(err, "move it away, or " CHOOSE_ANOTHER);
}

static bool open_temporary(struct destination *destination, struct error *err)
{
	const char *path = destination->path;
	OWNED_MEMORY char *old = xasprintf("%s.old", path);
	OWNED_MEMORY char *temporary = sibling(path, ".pmt-XXXXXX");
	int cause = *path ? rename_obstacle(path) : ENOENT;

	if (cause)
		return refuse(path, cause, err);
	cause = holds_something(path) ? rename_obstacle(old) : 0;
	if (cause)
		return refuse_old(path, cause, err);
	destination->fd = mkostemp(temporary, O_CLOEXEC);
	if (destination->fd < 0)
		return refuse(path, errno, err);
	destination->temporary = take(&temporary);
	return true;
}

bool destination_open(struct destination *destination, const char *path, struct error *err)
{
	struct stat status;
	mode_t kind = stat(path, &status) == 0 ? status.st_mode & S_IFMT : S_IFREG;

	*destination = (struct destination){ .fd = -1, .path = xstrdup(path) };
	if (kind == S_IFIFO || kind == S_IFSOCK || kind == S_IFBLK)
		return refuse_stream(path, err);
	if (!follow_own_links(destination, err))
		return false;
	return kind == S_IFCHR ? open_device(destination, err) : open_temporary(destination, err);
}

bool destination_install(struct destination *destination, struct error *err)
{
	if (!destination->temporary)
		return true;

	const char *path = destination->path;
	OWNED_MEMORY char *old = xasprintf("%s.old", path);

	if (holds_something(path) && rename(path, old) != 0)
		return refuse_old(path, errno, err);
	if (rename(destination->temporary, path) != 0)
		return refuse(path, errno, err);
	free(take(&destination->temporary));
	return true;
}

void destination_release(struct destination *destination)
{
	if (destination->temporary)
		unlink(destination->temporary);
	fd_cleanup(&destination->fd);
	free(take(&destination->temporary));
	free(take(&destination->path));
}
