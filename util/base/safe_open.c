/* Resolves an output path one component at a time, checking who owns each symbolic link. */
#include "base/safe_open.h"

#include <fcntl.h>
#include <limits.h>
#include <linux/magic.h>
#include <sys/vfs.h>

#include "base/file.h"
#include "base/str.h"
#include "base/strbuf.h"

#define MAX_LINKS 40
#define FOLDER_FLAGS (O_PATH | O_DIRECTORY | O_CLOEXEC)

struct walk {
	const char *given;
	enum descriptor_links descriptor_links;
	int folder_fd;
	struct strbuf path; /* of the folder, and then of the name being looked at */
	size_t folder_length;
	char *text; /* what holds `rest` */
	const char *rest; /* the steps still to take; NULL at the end */
	struct stat status;
	unsigned links;
	bool is_descriptor;
	char *foreign_link; /* another user's link; allowed if it leads to that user's directory */
	uid_t foreign_user;
};

static void walk_release(struct walk *walk)
{
	fd_cleanup(&walk->folder_fd);
	strbuf_release(&walk->path);
	free(walk->text);
	free(walk->foreign_link);
}

static bool is_trusted(uid_t user)
{
	const char *invoker = geteuid() == 0 ? secure_getenv("SUDO_UID") : NULL;
	uint64_t number;

	return user == 0 || user == geteuid() ||
	       (invoker && parse_u64(invoker, &number) && user == number);
}

static bool fail(const char *path, int cause, struct error *err)
{
	return error_set(err, cause, "cannot write '%s'", path);
}

static bool refuse(const char *path, const char *what, struct error *err)
{
	error_set(err, 0, "will not write through '%s': it is %s", path, what);
	return error_hint(err, "remove it, or choose another file with -o");
}

static bool refuse_link(const char *path, struct error *err)
{
	return refuse(path, "another user's symbolic link", err);
}

static const char *walk_name(const struct walk *walk)
{
	return walk->path.at + walk->folder_length;
}

/* Takes `fd` over. */
static bool enter(struct walk *walk, int fd, struct error *err)
{
	if (fd < 0)
		return fail(walk->given, errno, err);
	fd_cleanup(&walk->folder_fd);
	walk->folder_fd = fd;
	strbuf_add_char(&walk->path, '/');
	walk->folder_length = walk->path.len;
	return true;
}

/* Puts `dest` before the steps that are left. */
static bool walk_prepend(struct walk *walk, const char *dest, struct error *err)
{
	char *before = walk->text;

	walk->rest = walk->text = walk->rest ? xasprintf("%s/%s", dest, walk->rest) : xstrdup(dest);
	free(before);
	if (*dest != '/')
		return true;
	strbuf_truncate(&walk->path, 0);
	return enter(walk, open("/", FOLDER_FLAGS), err);
}

/* The text of a link in /proc may not name what it leads to: a pipe, or another mount namespace. */
static bool follow_in_proc(struct walk *walk, struct error *err)
{
	if (walk->rest)
		return enter(walk, openat(walk->folder_fd, walk_name(walk), FOLDER_FLAGS), err);
	walk->is_descriptor = true;
	return fstatat(walk->folder_fd, walk_name(walk), &walk->status, 0) == 0 ||
	       fail(walk->given, errno, err);
}

static bool follow(struct walk *walk, int link_fd, struct error *err)
{
	uid_t owner = walk->status.st_uid;
	char dest[PATH_MAX] = "";
	struct statfs system;

	if (++walk->links > MAX_LINKS)
		return fail(walk->given, ELOOP, err);
	if (!is_trusted(owner) && (!walk->rest || geteuid() == 0)) {
		if (!walk->rest || (walk->foreign_link && owner != walk->foreign_user))
			return refuse_link(walk->path.at, err);
		free(walk->foreign_link);
		walk->foreign_link = xstrdup(walk->path.at);
		walk->foreign_user = owner;
	}
	if (fstatfs(link_fd, &system) == 0 && system.f_type == PROC_SUPER_MAGIC) {
		if (!follow_in_proc(walk, err))
			return false;
		if (walk->rest || walk->descriptor_links == KEEP_DESCRIPTOR_LINKS ||
		    !S_ISREG(walk->status.st_mode))
			return true;
		walk->is_descriptor = false;
	}
	if (readlinkat(link_fd, "", dest, sizeof(dest) - 1) < 0)
		return fail(walk->given, errno, err);
	return walk_prepend(walk, dest, err);
}

static bool walk_component(struct walk *walk, struct error *err)
{
	const char *name = walk->rest + strspn(walk->rest, "/");
	size_t length = strcspn(name, "/");

	walk->rest = name[length] ? name + length : NULL;
	strbuf_truncate(&walk->path, walk->folder_length);
	strbuf_add(&walk->path, length ? name : ".", MAX(length, 1));
	walk->status = (struct stat){ 0 };

	/* O_DIRECTORY sets off an automounter, and fails on a link. */
	int flags = O_PATH | O_NOFOLLOW | O_CLOEXEC;
	OWNED_FD int fd = openat(walk->folder_fd, walk_name(walk),
				 flags | (walk->rest ? O_DIRECTORY : 0));

	if (fd < 0 && errno == ENOTDIR)
		fd = openat(walk->folder_fd, walk_name(walk), flags);
	if (fd < 0 || fstat(fd, &walk->status) != 0)
		return (errno == ENOENT && !walk->rest) || fail(walk->given, errno, err);
	if (S_ISLNK(walk->status.st_mode))
		return follow(walk, fd, err);
	return !walk->rest || enter(walk, take_fd(&fd), err);
}

bool safe_path_resolve(struct safe_path *dest, const char *path, enum descriptor_links links,
		       struct error *err)
{
	SCOPED(walk) walk = { path, links, .folder_fd = -1 };
	struct stat folder;

	*dest = (struct safe_path){ .folder_fd = -1 };
	if (!*path)
		return fail(path, ENOENT, err);
	if (*path != '/' && (walk.folder_fd = open(".", FOLDER_FLAGS)) < 0)
		return fail(path, errno, err);
	if (!walk_prepend(&walk, path, err))
		return false;
	while (walk.rest)
		if (!walk_component(&walk, err))
			return false;
	if (walk.foreign_link && fstat(walk.folder_fd, &folder) != 0)
		return fail(path, errno, err);
	if (walk.foreign_link && folder.st_uid != walk.foreign_user)
		return refuse_link(walk.foreign_link, err);
	*dest = (struct safe_path){ take_fd(&walk.folder_fd), strbuf_take(&walk.path),
				    .status = walk.status, .is_descriptor = walk.is_descriptor };
	dest->name = dest->path + walk.folder_length;
	return true;
}

/* Describes the file if root must not write to it because another user may have put it there. */
static const char *untrusted_kind(const struct safe_path *dest)
{
	const struct stat *file = &dest->status;
	struct stat folder;

	if (geteuid() != 0 || dest->is_descriptor)
		return NULL;
	if (S_ISFIFO(file->st_mode) && !is_trusted(file->st_uid))
		return "another user's FIFO";
	if (!S_ISREG(file->st_mode) || file->st_nlink < 2)
		return NULL;
	if (fstat(dest->folder_fd, &folder) == 0 && is_trusted(folder.st_uid) &&
	    !(folder.st_mode & (S_IWGRP | S_IWOTH)))
		return NULL;
	return "a hard link in a folder that other users may write";
}

int safe_path_open(const struct safe_path *dest, int flags, mode_t mode, struct error *err)
{
	const struct stat *found = &dest->status;
	const char *untrusted = untrusted_kind(dest);
	struct stat opened;

	if (untrusted) {
		refuse(dest->path, untrusted, err);
		return -1;
	}
	flags |= O_NOCTTY | O_CLOEXEC | (dest->is_descriptor ? 0 : O_NOFOLLOW);
	/* A FIFO may take the file's place at any moment. */
	if (S_ISREG(found->st_mode))
		flags |= O_NONBLOCK;

	OWNED_FD int fd = openat(dest->folder_fd, dest->name,
				 flags | (found->st_mode ? 0 : O_CREAT | O_EXCL), mode);

	if (fd < 0 || (found->st_mode && fstat(fd, &opened) != 0))
		fail(dest->path, errno, err);
	else if (found->st_mode && !file_is_same(&opened, found))
		fail(dest->path, EEXIST, err);
	else
		return take_fd(&fd);
	return -1;
}

void safe_path_release(struct safe_path *dest)
{
	if (dest->path)
		fd_cleanup(&dest->folder_fd);
	free(take(&dest->path));
}
