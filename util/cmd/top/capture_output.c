/* Holds a command's output in a memfd while the browser has the terminal. */
#include "cmd/top/capture_output.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/cleanup.h"

#define KEPT_BYTES (1 << 20)

bool capture_open(struct capture *capture, struct error *err)
{
	capture->is_open = true;
	capture->store_fd = memfd_create("output", MFD_CLOEXEC);
	capture->null_fd = open("/dev/null", O_RDONLY | O_CLOEXEC);
	if (capture->store_fd < 0 || capture->null_fd < 0 ||
	    fcntl(capture->store_fd, F_SETFL, O_APPEND) != 0) {
		error_set(err, errno, "cannot keep the command's output off the screen");
		return error_hint(err, "--stdio leaves it on the terminal");
	}
	capture->streams[STDIN_FILENO] = capture->null_fd;
	capture->streams[STDOUT_FILENO] = capture->store_fd;
	capture->streams[STDERR_FILENO] = isatty(STDERR_FILENO) ? capture->store_fd : STDERR_FILENO;
	return true;
}

void capture_release(struct capture *capture)
{
	if (!capture->is_open)
		return;
	fd_cleanup(&capture->store_fd);
	fd_cleanup(&capture->null_fd);
}

void capture_trim(struct capture *capture)
{
	struct stat status;

	if (!capture->is_open || fstat(capture->store_fd, &status) != 0)
		return;
	capture->dropped_bytes = MAX(status.st_size - KEPT_BYTES, 0);
	if (capture->dropped_bytes)
		fallocate(capture->store_fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, 0,
			  (off_t)capture->dropped_bytes);
}

static void note_dropped(const struct capture *capture, const struct text_output *out)
{
	SCOPED(notes) notes = { 0 };
	SCOPED(strbuf) size = { 0 };

	strbuf_add_size(&size, capture->dropped_bytes);
	note_hint(notes_add(&notes, NOTE_PARTIAL, "dropped output",
			    "the first %s of the command's output was not kept", size.at),
		  "redirect it, as in pmt top sh -c 'exec ./app >log', or use --stdio");
	text_write_notes(out, &notes);
}

void capture_replay(struct capture *capture, const struct text_output *out)
{
	if (!capture->is_open)
		return;
	capture_trim(capture);

	OWNED_MEMORY char *text = xmalloc(KEPT_BYTES);
	ssize_t size = pread(capture->store_fd, text, KEPT_BYTES, (off_t)capture->dropped_bytes);

	if (size <= 0)
		return;
	fwrite(text, 1, (size_t)size, out->file);
	fputs(text[size - 1] == '\n' ? "\n" : "\n\n", out->file);
	if (capture->dropped_bytes)
		note_dropped(capture, out);
}
