/* Whole-file reads and complete writes. These set errno and leave the wording to the caller. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/stat.h>

#include "base/strbuf.h"

/* Opens for reading, for a path that is not trusted: a FIFO or a device gives EINVAL at once. */
int file_open_regular(const char *path, struct stat *status);
/* Appends all that is left to read. */
bool fd_read_all(int fd, struct strbuf *content);
bool fd_write_all(int fd, const void *bytes, size_t size);
/* Writes all of the file `from_fd`, from its start. */
bool fd_copy(int from_fd, int to_fd);
/* Closes a duplicate of `fd`, since NFS reports a failed write only on close(). */
bool fd_check_writes(int fd);
/* The path in /proc that leads to the open file, for free(). */
char *fd_path(int fd);
/* Replaces `content` with the file's. */
bool file_read(const char *path, struct strbuf *content);
/* As file_read(), less trailing white space and NULs: for the values in /sys and /proc. */
bool file_read_value(const char *path, struct strbuf *value);
bool file_read_number(const char *path, int64_t *number);
/* True for a lack of descriptors or memory, or an I/O error: the file may be readable later. */
bool errno_is_transient(int cause);
/* Whether `path` could not be created because the folder that would hold it does not exist. */
bool file_lacks_folder(const char *path);
/* Appends the names in a folder, sorted, without "." and "..". */
bool dir_list(const char *path, struct arena *arena, struct strings *names);

static inline bool file_is_same(const struct stat *a, const struct stat *b)
{
	return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}
