/* What the fuzzers share. */
#pragma once

#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>

#include "base/file.h"
#include "base/str.h"

int LLVMFuzzerInitialize(int *count, char ***arguments);
int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

#define REQUIRE(condition) \
	((condition) ? (void)0 : (fprintf(stderr, "%s: not %s\n", __func__, #condition), abort()))

/* NAME.seeds runs its harness with this flag, to have it write seeds and exit. */
static inline bool wants_seeds(int count, char **arguments)
{
	return count == 2 && str_equal(arguments[1], "--seeds");
}

static inline void write_seed(unsigned number, const struct strbuf *bytes)
{
	OWNED_MEMORY char *path = xasprintf("invented-%u", number);
	OWNED_FD int fd = creat(path, 0600);

	REQUIRE(fd_write_all(fd, bytes->at, bytes->len));
}

/* Bytes that have a path. */
struct memory_file {
	int fd;
	char path[32];
};

/* A pipe takes what its buffer holds. */
static inline struct memory_file memory_file_of(const void *bytes, size_t size, bool is_pipe)
{
	struct memory_file file;
	int ends[2];

	if (is_pipe) {
		REQUIRE(pipe2(ends, O_NONBLOCK) == 0);
		REQUIRE(write(ends[1], bytes, size) >= 0 && close(ends[1]) == 0);
		file.fd = ends[0];
	} else {
		file.fd = memfd_create("input", 0);
		REQUIRE(fd_write_all(file.fd, bytes, size));
	}
	snprintf(file.path, sizeof(file.path), "/proc/self/fd/%d", file.fd);
	return file;
}

static inline void memory_file_release(struct memory_file *file)
{
	close(file->fd);
}
