/* Reads, writes and copies whole files, and lists directories. */
#include "base/file.h"

#include <ctype.h>
#include <dirent.h>
#include <fcntl.h>
#include <sys/sendfile.h>

#include "base/str.h"

static bool is_regular(const struct stat *status)
{
	if (S_ISREG(status->st_mode))
		return true;
	errno = S_ISDIR(status->st_mode) ? EISDIR : EINVAL;
	return false;
}

int file_open_regular(const char *path, struct stat *status)
{
	/* Merely opening a device can act on it, so look first, and again in case of a swap. */
	if (stat(path, status) != 0 || !is_regular(status))
		return -1;

	OWNED_FD int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);

	if (fd < 0 || fstat(fd, status) != 0 || !is_regular(status))
		return -1;
	return take_fd(&fd);
}

bool fd_read_all(int fd, struct strbuf *content)
{
	for (;;) {
		vector_reserve(content, 4096 + 1);

		ssize_t size = read(fd, content->at + content->len,
				    content->cap - content->len - 1);

		strbuf_extend(content, (size_t)MAX(size, 0));
		if (size == 0 || (size < 0 && errno != EINTR))
			return size == 0;
	}
}

bool fd_write_all(int fd, const void *bytes, size_t size)
{
	for (const char *at = bytes; size > 0;) {
		ssize_t written = write(fd, at, size);

		if (written < 0 && errno == EINTR)
			continue;
		if (written < 0)
			return false;
		at += written;
		size -= (size_t)written;
	}
	return true;
}

bool fd_copy(int from_fd, int to_fd)
{
	for (off_t offset = 0;;) {
		ssize_t copied = sendfile(to_fd, from_fd, &offset, 1 << 30);

		if (copied == 0 || (copied < 0 && errno != EINTR))
			return copied == 0 && fd_check_writes(to_fd);
	}
}

bool fd_check_writes(int fd)
{
	int copy_fd = fcntl(fd, F_DUPFD_CLOEXEC, 0);

	return copy_fd >= 0 && close(copy_fd) == 0;
}

char *fd_path(int fd)
{
	return xasprintf("/proc/self/fd/%d", fd);
}

bool file_read(const char *path, struct strbuf *content)
{
	OWNED_FD int fd = open(path, O_RDONLY | O_CLOEXEC);

	strbuf_truncate(content, 0);
	return fd >= 0 && fd_read_all(fd, content);
}

bool file_read_value(const char *path, struct strbuf *value)
{
	if (!file_read(path, value))
		return false;

	size_t length = strlen(value->at);

	while (length && isspace((unsigned char)value->at[length - 1]))
		length--;
	strbuf_truncate(value, length);
	return true;
}

bool file_read_number(const char *path, int64_t *number)
{
	SCOPED(strbuf) value = { 0 };
	uint64_t magnitude;

	if (!file_read_value(path, &value))
		return false;

	bool negative = value.at[0] == '-';

	if (!parse_u64(value.at + negative, &magnitude) || magnitude > INT64_MAX) {
		errno = EINVAL;
		return false;
	}
	*number = negative ? -(int64_t)magnitude : (int64_t)magnitude;
	return true;
}

bool errno_is_transient(int cause)
{
	return cause == EMFILE || cause == ENFILE || cause == ENOMEM || cause == EIO;
}

bool file_lacks_folder(const char *path)
{
	OWNED_MEMORY char *folder = xasprintf("%.*s.", (int)(str_basename(path) - path), path);

	return access(folder, F_OK) != 0 && errno == ENOENT;
}

static int compare_names(const void *a, const void *b)
{
	return strcmp(*(const char *const *)a, *(const char *const *)b);
}

bool dir_list(const char *path, struct arena *arena, struct strings *names)
{
	DIR *dir = opendir(path);
	size_t first = names->len;

	if (!dir)
		return false;
	for (const struct dirent *entry; (errno = 0, entry = readdir(dir));)
		if (!str_equal(entry->d_name, ".") && !str_equal(entry->d_name, ".."))
			vector_push(names, arena_strdup(arena, entry->d_name));

	int cause = errno;

	closedir(dir);
	if (names->len > first)
		qsort(names->at + first, names->len - first, sizeof(*names->at), compare_names);
	errno = cause;
	return !cause;
}
