/* Replaces, overwrites or appends to the file of -o, and keeps its content on failure. */
#include "base/cli/result_file.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/xattr.h>

#include "base/file.h"
#include "base/safe_open.h"
#include "base/str.h"
#include "base/unnamed_file.h"

#define SELINUX_LABEL "security.selinux"

static bool fail(const struct result_file *file, struct error *err)
{
	return error_set(err, errno, "cannot write '%s'", file->path);
}

/* The descriptor that /dev/stdout or /dev/fd/N stands for, if pmt may write to it, or -1. */
static int own_descriptor(const struct safe_path *dest)
{
	struct stat status;
	uint64_t fd;

	if (!dest->is_descriptor || !parse_u64(dest->name, &fd) || fd > INT_MAX ||
	    fstat((int)fd, &status) != 0 || !file_is_same(&status, &dest->status))
		return -1;
	return (fcntl((int)fd, F_GETFL) & O_ACCMODE) == O_RDONLY ? -1 : (int)fd;
}

/* Creates the file if there is none. */
static int open_dest(const struct result_file *file, struct safe_path *dest, int flags,
		     struct error *err)
{
	int fd = safe_path_open(dest, flags, 0666, err);

	/* Another pmt may have been creating it too. */
	if (fd >= 0 || err->cause != EEXIST)
		return fd;
	error_clear(err);
	safe_path_release(dest);
	if (!safe_path_resolve(dest, file->path, KEEP_DESCRIPTOR_LINKS, err))
		return -1;
	return safe_path_open(dest, flags, 0666, err);
}

static int write_flags(const struct result_file *file)
{
	return O_WRONLY | (file->mode & RESULT_APPEND ? O_APPEND : 0);
}

bool result_file_open(struct result_file *file, const char *path, enum result_mode mode,
		      int *stream_fd, struct error *err)
{
	SCOPED(safe_path) dest = { 0 };

	*file = (struct result_file){ path, mode, .fd = -1 };
	*stream_fd = -1;
	if (!safe_path_resolve(&dest, path, KEEP_DESCRIPTOR_LINKS, err))
		return false;

	/* Opening it again would write over what the shell and the workload have put there. */
	int own_fd = S_ISREG(dest.status.st_mode) ? own_descriptor(&dest) : -1;

	if (own_fd >= 0)
		return (*stream_fd = fcntl(own_fd, F_DUPFD_CLOEXEC, 0)) >= 0 || fail(file, err);
	if (!dest.status.st_mode && !(mode & RESULT_LIVE)) {
		OWNED_FD int trial_fd = unnamed_file_open(dest.folder_fd, 0600);

		return trial_fd >= 0 || fail(file, err);
	}

	OWNED_FD int fd = open_dest(file, &dest, write_flags(file), err);

	if (fd < 0)
		return false;
	file->is_placeholder = !dest.status.st_mode;
	if (file->is_placeholder)
		file->fd = take_fd(&fd);
	else if (!S_ISREG(dest.status.st_mode))
		*stream_fd = take_fd(&fd);
	return true;
}

/* Truncates the file, and keeps errno. */
static void truncate_quietly(int fd, off_t size)
{
	int cause = errno;

	while (ftruncate(fd, size) != 0 && errno == EINTR)
		continue;
	errno = cause;
}

static bool append(int fd, const char *text, size_t size)
{
	off_t start = lseek(fd, 0, SEEK_END);

	if (start >= 0 && fd_write_all(fd, text, size) && fd_check_writes(fd))
		return true;

	int cause = errno;
	off_t end = lseek(fd, 0, SEEK_CUR);

	/* Remove the partial write, unless another pmt has appended since. */
	if (start >= 0 && end > start && end == lseek(fd, 0, SEEK_END))
		truncate_quietly(fd, start);
	errno = cause;
	return false;
}

static bool write_from_start(int fd, const char *text, size_t size)
{
	return lseek(fd, 0, SEEK_SET) == 0 && fd_write_all(fd, text, size);
}

/*
 * The part that needs more room goes first. Writing over the rest fails only on a file system that
 * copies on write, or a broken one, and then the earlier content is put back as far as it can be.
 */
static bool overwrite(int fd, const struct strbuf *text)
{
	OWNED_MEMORY char *path = fd_path(fd);
	SCOPED(strbuf) earlier = { 0 };
	struct rlimit limit;
	struct stat status;

	if (fstat(fd, &status) != 0 || getrlimit(RLIMIT_FSIZE, &limit) != 0)
		return false;
	if (text->len > limit.rlim_cur) {
		errno = EFBIG;
		return false;
	}

	size_t shared = (size_t)MIN((uint64_t)status.st_size, text->len);
	OWNED_FD int read_fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	ssize_t kept = read(read_fd, strbuf_extend(&earlier, shared), shared);

	if (!append(fd, strbuf_text(text) + shared, text->len - shared))
		return false;
	if (write_from_start(fd, text->at, shared) && fd_check_writes(fd) &&
	    ftruncate(fd, (off_t)text->len) == 0)
		return true;

	int cause = errno;

	truncate_quietly(fd, status.st_size);
	write_from_start(fd, earlier.at, (size_t)MAX(kept, 0));
	errno = cause;
	return false;
}

/* Whether the file has extended attributes. SELinux's label, which every file gets, is ignored. */
static bool has_attributes(int fd)
{
	char names[sizeof(SELINUX_LABEL)] = "";
	ssize_t size = flistxattr(fd, names, sizeof(names));

	return size < 0 ? errno == ERANGE : size && !str_equal(names, SELINUX_LABEL);
}

static bool copy_permissions(int fd, const struct stat *earlier)
{
	return !has_attributes(fd) && fchown(fd, earlier->st_uid, earlier->st_gid) == 0 &&
	       fchmod(fd, earlier->st_mode & ACCESSPERMS) == 0;
}

enum replacement { REPLACED, WRITE_FAILED, CANNOT_REPLACE };

/* Renames a new file over `*fd` (-1 if none), unless that would lose links or attributes. */
static enum replacement replace(const struct safe_path *dest, int *fd, const struct strbuf *text)
{
	bool has_earlier = *fd >= 0;

	if (has_earlier &&
	    (dest->is_descriptor || dest->status.st_nlink > 1 || has_attributes(*fd)))
		return CANNOT_REPLACE;

	OWNED_FD int new_fd = unnamed_file_open(dest->folder_fd, has_earlier ? 0600 : 0666);

	if (new_fd < 0)
		return CANNOT_REPLACE;
	if (!fd_write_all(new_fd, text->at, text->len) || !fd_check_writes(new_fd))
		return WRITE_FAILED;

	/* A link cannot take a name that is in use, so this one has another until the rename. */
	OWNED_MEMORY char *name = has_earlier ? temporary_name() : xstrdup(dest->name);

	if (!unnamed_file_link(&new_fd, dest->folder_fd, name))
		return CANNOT_REPLACE;
	if (has_earlier && (!copy_permissions(new_fd, &dest->status) ||
			    renameat(dest->folder_fd, name, dest->folder_fd, dest->name) != 0)) {
		unlinkat(dest->folder_fd, name, 0);
		return CANNOT_REPLACE;
	}
	fd_cleanup(fd);
	*fd = take_fd(&new_fd);
	return REPLACED;
}

static bool write_first(struct result_file *file, const struct strbuf *text, struct error *err)
{
	SCOPED(safe_path) dest = { 0 };
	OWNED_FD int fd = -1;

	if (!safe_path_resolve(&dest, file->path, KEEP_DESCRIPTOR_LINKS, err))
		return false;
	if ((dest.status.st_mode || file->mode != RESULT_REPLACE) &&
	    (fd = open_dest(file, &dest, write_flags(file) | O_NONBLOCK, err)) < 0)
		return false;

	enum replacement result = file->mode == RESULT_REPLACE ? replace(&dest, &fd, text) :
								 CANNOT_REPLACE;

	if (result == WRITE_FAILED)
		return fail(file, err);
	if (fd < 0 && (fd = open_dest(file, &dest, write_flags(file), err)) < 0)
		return false;
	file->fd = take_fd(&fd);
	file->is_placeholder = result != REPLACED && !dest.status.st_mode;
	return result == REPLACED ||
	       (file->mode & RESULT_APPEND ? append(file->fd, text->at, text->len) :
					     overwrite(file->fd, text)) ||
	       fail(file, err);
}

/* If the file has been removed, all that it held goes to the path again. */
static bool write_more(struct result_file *file, const struct strbuf *text, struct error *err)
{
	struct stat status;

	if (fstat(file->fd, &status) != 0 || status.st_nlink)
		return append(file->fd, text->at, text->len) || fail(file, err);

	OWNED_MEMORY char *path = fd_path(file->fd);
	SCOPED(strbuf) all = { 0 };

	if (!file_read(path, &all))
		return fail(file, err);
	strbuf_add(&all, text->at, text->len);
	fd_cleanup(&file->fd);
	file->mode |= RESULT_APPEND;
	return write_first(file, &all, err);
}

bool result_file_write(struct result_file *file, const struct strbuf *text, struct error *err)
{
	sigset_t all, before;

	/* Ctrl-C must not leave half a file, or one under its temporary name. */
	sigfillset(&all);
	pthread_sigmask(SIG_BLOCK, &all, &before);

	bool written = file->fd < 0 ? write_first(file, text, err) : write_more(file, text, err);

	file->is_placeholder &= !written;
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	return written;
}

void result_file_release(struct result_file *file)
{
	SCOPED(safe_path) dest = { 0 };
	struct error ignored;
	struct stat status;

	if (!file->path)
		return;
	if (file->is_placeholder && fstat(file->fd, &status) == 0 && !status.st_size &&
	    safe_path_resolve(&dest, file->path, KEEP_DESCRIPTOR_LINKS, &ignored) &&
	    file_is_same(&dest.status, &status))
		unlinkat(dest.folder_fd, dest.name, 0);
	fd_cleanup(&file->fd);
	file->path = NULL;
}
