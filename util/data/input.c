/* Opens a recording for reading, by mmap() or else by read(). */
#include "data/input.h"

#include <fcntl.h>
#include <sys/mman.h>

#include "base/file.h"
#include "base/str.h"
#include "base/unnamed_file.h"

#define READ_SIZE ((size_t)256 * 1024)

/* What cannot be mapped is read instead. */
static bool try_to_map(struct input *input, int fd, uint64_t size)
{
	void *map = mmap(NULL, size, PROT_READ, MAP_PRIVATE, fd, 0);

	if (map == MAP_FAILED)
		return false;
	input->at = input->map = map;
	input->left = input->map_size = size;
	return true;
}

static bool refuse_folder(const struct input *input, const char *path, struct error *err)
{
	error_set(err, 0, "%s is a folder, not a recording", input->name);
	if (faccessat(input->fd, "perf.data", F_OK, 0) == 0)
		return error_hint(err, "it holds one: -i %s%sperf.data", path,
				  str_ends_with(path, "/") ? "" : "/");
	if (faccessat(input->fd, "data.0", F_OK, 0) == 0)
		return error_hint(err,
				  "perf record --threads wrote it; record without that option");
	return error_hint(err, "name a file that 'pmt record' or 'perf record' wrote");
}

static bool explain_open_failure(const struct input *input, const char *path, struct error *err)
{
	struct stat status;

	error_set(err, errno, "cannot open %s", input->name);
	if (err->cause == ENOENT)
		error_hint(err, "make a recording with 'pmt record COMMAND', or name one with -i");
	else if (err->cause == EACCES && stat(path, &status) == 0 && status.st_uid != geteuid())
		error_hint(err, "it belongs to %s: read it as that user, or have them chown it",
			   status.st_uid ? "another user" : "root");
	return false;
}

bool input_open(struct input *input, const char *path, struct error *err)
{
	bool is_stdin = str_equal(path, "-");
	struct stat status;

	*input = (struct input){ .name = is_stdin ? xstrdup("standard input") :
						    xasprintf("'%s'", path) };
	input->fd = is_stdin ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0) :
			       open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY);
	if (input->fd < 0 || fstat(input->fd, &status) != 0)
		return explain_open_failure(input, path, err);
	if (S_ISDIR(status.st_mode))
		return refuse_folder(input, path, err);
	if (S_ISCHR(status.st_mode) && isatty(input->fd)) {
		error_set(err, 0, "%s is a terminal, not a recording", input->name);
		return error_hint(err, "pipe a recording in, or name one with -i");
	}
	if (S_ISREG(status.st_mode) && (!is_stdin || lseek(input->fd, 0, SEEK_CUR) == 0))
		try_to_map(input, input->fd, status.st_size);
	return true;
}

void input_release(struct input *input)
{
	if (input->map)
		munmap((void *)input->map, input->map_size);
	fd_cleanup(&input->fd);
	strbuf_release(&input->buffer);
	free(take(&input->name));
}

bool input_refill(struct input *input, size_t size)
{
	struct strbuf *buffer = &input->buffer;

	if (input->map)
		return false;
	if (input->left)
		memmove(buffer->at, input->at, input->left);
	buffer->len = input->left;
	vector_reserve(buffer, MAX(size, READ_SIZE));
	while (buffer->len < size && input->fd >= 0) {
		ssize_t got = read(input->fd, buffer->at + buffer->len, buffer->cap - buffer->len);

		if (got > 0) {
			buffer->len += got;
		} else if (!got || errno != EINTR) {
			input->failure = got ? errno : 0;
			fd_cleanup(&input->fd);
		}
	}
	input->at = (const uint8_t *)buffer->at;
	input->left = buffer->len;
	return input->left >= size;
}

bool input_skip(struct input *input, uint64_t size)
{
	while (size && input_peek(input, 1)) {
		size_t step = MIN(size, input->left);

		input_advance(input, step);
		size -= step;
	}
	return !size;
}

bool input_copy_to_file(struct input *input, struct error *err)
{
	OWNED_FD int fd = open(temporary_folder(), O_TMPFILE | O_RDWR | O_CLOEXEC, 0600);
	bool copied = true;

	if (fd < 0)
		fd = memfd_create("recording", MFD_CLOEXEC);
	while (copied && input_peek(input, 1)) {
		copied = fd_write_all(fd, input->at, input->left);
		input_advance(input, input->left);
	}
	if (input->failure)
		return error_set(err, input->failure, "cannot read %s", input->name);
	if (!copied || !try_to_map(input, fd, input->offset)) {
		error_set(err, errno, "cannot keep a temporary copy of %s", input->name);
		return error_hint(err,
				  "name the file with -i, or set TMPDIR to a folder with room");
	}
	input->offset = 0;
	return true;
}

void input_select(struct input *input, uint64_t offset, uint64_t size)
{
	input->offset = MIN(offset, input->map_size);
	input->at = input->map + input->offset;
	input->left = MIN(size, input->map_size - input->offset);
}

void input_evict(const struct input *input, const uint8_t *from, const uint8_t *to)
{
	size_t page_size = sysconf(_SC_PAGESIZE);
	size_t start = (size_t)(from - input->map) / page_size * page_size;
	size_t end = (size_t)(to - input->map) / page_size * page_size;

	if (start < end)
		madvise((void *)(input->map + start), end - start, MADV_DONTNEED);
}
