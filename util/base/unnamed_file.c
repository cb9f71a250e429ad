/* Creates temporary files with O_TMPFILE, and links them into a directory. */
#include "base/unnamed_file.h"

#include <fcntl.h>
#include <inttypes.h>

#include "base/clock.h"
#include "base/file.h"

#define CREATE_FLAGS (O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC)

const char *temporary_folder(void)
{
	const char *folder = secure_getenv("TMPDIR");

	return folder && *folder ? folder : "/tmp";
}

char *temporary_name(void)
{
	return xasprintf(".pmt-%d-%" PRIx64, getpid(), clock_now_ns());
}

int unnamed_file_open(int folder_fd, mode_t mode)
{
	int fd = openat(folder_fd, ".", O_TMPFILE | O_RDWR | O_CLOEXEC, mode);

	if (fd >= 0 || errno != EOPNOTSUPP)
		return fd;

	/* NFS and FAT have no O_TMPFILE, nor has overlayfs before Linux 6.10. */
	OWNED_MEMORY char *name = temporary_name();

	fd = openat(folder_fd, name, CREATE_FLAGS, mode);
	if (fd >= 0)
		unlinkat(folder_fd, name, 0);
	return fd;
}

bool unnamed_file_link(int *fd, int folder_fd, const char *name)
{
	OWNED_MEMORY char *path = fd_path(*fd);
	struct stat status;

	if (linkat(AT_FDCWD, path, folder_fd, name, AT_SYMLINK_FOLLOW) == 0)
		return true;
	if (errno == EEXIST || fstat(*fd, &status) != 0)
		return false;

	OWNED_FD int copy_fd = openat(folder_fd, name, CREATE_FLAGS, status.st_mode & ACCESSPERMS);

	if (copy_fd < 0)
		return false;
	if (!fd_copy(*fd, copy_fd)) {
		int cause = errno;

		unlinkat(folder_fd, name, 0);
		errno = cause;
		return false;
	}
	fd_cleanup(fd);
	*fd = take_fd(&copy_fd);
	return true;
}
