/* Peeks at the first bytes of standard input for perf.data's magic. */
#include "cmd/common/stdin_peek.h"

#include <byteswap.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>

#include "base/cleanup.h"
#include "base/clock.h"
#include "data/format.h"

#define LONGEST_WAIT_NS (900 * NS_PER_MS)
#define RETRY_MS 5
#define MAGIC_SIZE ((ssize_t)sizeof(uint64_t))

/* Each of these copies the first bytes and returns how many, which is 0 at the end, or -1. */
static ssize_t peek_pipe(void *bytes)
{
	int ends[2];

	if (pipe2(ends, O_CLOEXEC) != 0)
		return -1;

	OWNED_FD int from = ends[0];
	OWNED_FD int to = ends[1];
	ssize_t size = tee(STDIN_FILENO, to, MAGIC_SIZE, SPLICE_F_NONBLOCK);

	return size > 0 ? read(from, bytes, (size_t)size) : size;
}

static ssize_t peek_socket(void *bytes)
{
	return recv(STDIN_FILENO, bytes, MAGIC_SIZE, MSG_PEEK | MSG_DONTWAIT);
}

static ssize_t peek_file(void *bytes)
{
	return pread(STDIN_FILENO, bytes, MAGIC_SIZE, lseek(STDIN_FILENO, 0, SEEK_CUR));
}

static enum stdin_content classify(const void *bytes, ssize_t size)
{
	const uint64_t native = FILE_MAGIC, swapped = bswap_64(FILE_MAGIC);

	if (size <= 0)
		return !size ? STDIN_EMPTY : errno == EAGAIN ? STDIN_SILENT : STDIN_OTHER;
	if (memcmp(bytes, &native, (size_t)size) != 0 && memcmp(bytes, &swapped, (size_t)size) != 0)
		return STDIN_OTHER;
	return size == MAGIC_SIZE ? STDIN_RECORDING : STDIN_SILENT;
}

static enum stdin_content await_magic(ssize_t (*peek)(void *bytes))
{
	uint64_t deadline_ns = clock_now_ns() + LONGEST_WAIT_NS;
	struct pollfd input = { STDIN_FILENO, POLLIN | POLLRDHUP };

	for (;;) {
		uint64_t bytes, now_ns = clock_now_ns();
		ssize_t size = peek(&bytes);
		enum stdin_content content = classify(&bytes, size);

		if (content != STDIN_SILENT || now_ns >= deadline_ns)
			return content;
		if (input.revents & (POLLHUP | POLLRDHUP))
			return STDIN_OTHER;
		/*
		 * Once a part of the magic is there, POLLIN stays set, so wait only for a hang-up.
		 */
		input.events = size > 0 ? POLLRDHUP : POLLIN | POLLRDHUP;
		poll(&input, 1,
		     size > 0 ? RETRY_MS : (int)((deadline_ns - now_ns) / NS_PER_MS) + 1);
	}
}

enum stdin_content stdin_peek(void)
{
	struct stat status;
	uint64_t bytes;

	if (fstat(STDIN_FILENO, &status) != 0)
		return STDIN_NONE;
	if (S_ISFIFO(status.st_mode))
		return await_magic(peek_pipe);
	if (S_ISSOCK(status.st_mode))
		return await_magic(peek_socket);
	if (!S_ISREG(status.st_mode))
		return STDIN_NONE;

	enum stdin_content content = classify(&bytes, peek_file(&bytes));

	return content == STDIN_SILENT ? STDIN_OTHER : content;
}
