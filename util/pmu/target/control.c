/* Opens the FIFOs or descriptors of --control, reads commands and acknowledges them. */
#include "pmu/target/control.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>

#include "base/safe_open.h"
#include "base/str.h"

#define MAX_COMMAND_SIZE 64

struct control {
	int command_fd, ack_fd;
	bool has_ended;
	char pending[MAX_COMMAND_SIZE + 1]; /* ends in NUL, after `pending_size` bytes */
	size_t pending_size;
};

static const char *const command_names[] = {
	[CONTROL_ENABLE] = "enable",
	[CONTROL_DISABLE] = "disable",
	[CONTROL_PING] = "ping",
};

/* perf sends the final NUL too, and clients read five bytes. */
static const char acknowledgement[] = "ack\n";

static bool fifo_error(const char *path, int cause, struct error *err)
{
	error_set(err, cause, "cannot open the FIFO '%s'", path);
	return cause == ENOENT && error_hint(err, "create it first, with mkfifo");
}

/*
 * Opens a FIFO for reading and writing, so that pmt neither waits for a client nor sees EOF when
 * one leaves. The FIFO may be another user's, but a symbolic link to it may not.
 */
static bool open_fifo(const char *path, int *fd, struct error *err)
{
	SCOPED(safe_path) file = { 0 };
	struct stat status;

	if (!safe_path_resolve(&file, path, KEEP_DESCRIPTOR_LINKS, err)) {
		if (err->cause)
			return fifo_error(path, err->cause, err);
		error_set(err, 0, "will not open '%s' through another user's symbolic link", path);
		return error_hint(err, "name the FIFO itself");
	}
	status = file.status;
	if (!status.st_mode || S_ISFIFO(status.st_mode)) {
		*fd = openat(file.folder_fd, file.name,
			     O_RDWR | O_NONBLOCK | O_CLOEXEC |
				     (file.is_descriptor ? 0 : O_NOFOLLOW));
		if (*fd < 0 || fstat(*fd, &status) != 0)
			return fifo_error(path, errno, err);
	}
	if (S_ISFIFO(status.st_mode))
		return true;
	error_set(err, 0, "'%s' is not a FIFO", path);
	return error_hint(err, "name one that mkfifo has made");
}

static bool dup_fd(const char *text, int access, int *fd, struct error *err)
{
	uint64_t number;

	if (!parse_digits(text, strlen(text), 10, &number) || number > INT32_MAX) {
		error_set(err, 0, "'%s' is not the number of a descriptor", text);
		return error_hint(err, "for a path, write --control fifo:CTL[,ACK]");
	}

	int flags = fcntl((int)number, F_GETFL);

	/* An fd with FD_CLOEXEC is pmt's own, not one that it inherited. */
	if (flags < 0 || (fcntl((int)number, F_GETFD) & FD_CLOEXEC) ||
	    ((flags & O_ACCMODE) != O_RDWR && (flags & O_ACCMODE) != access)) {
		error_set(err, 0, "descriptor %s is not open for %s", text,
			  access == O_RDONLY ? "reading" : "writing");
		return error_hint(err, "open it in the shell first, as with 'exec %s<>FIFO'", text);
	}
	*fd = fcntl((int)number, F_DUPFD_CLOEXEC, 0);
	return *fd >= 0 || error_set(err, errno, "cannot use descriptor %s", text);
}

static bool open_end(bool is_fifo, const char *name, int access, int *fd, struct error *err)
{
	return is_fifo ? open_fifo(name, fd, err) : dup_fd(name, access, fd, err);
}

/* pmt would read its own acknowledgements from one FIFO, and answer them for ever. */
static bool check_distinct(const struct control *control, struct error *err)
{
	struct stat commands, acks;

	if (fstat(control->command_fd, &commands) != 0 || fstat(control->ack_fd, &acks) != 0 ||
	    !S_ISFIFO(acks.st_mode) || commands.st_dev != acks.st_dev ||
	    commands.st_ino != acks.st_ino)
		return true;
	error_set(err, 0, "commands and acknowledgements cannot share a FIFO");
	return error_hint(err, "give --control two, or leave the second out");
}

struct control *control_new(const char *spec, struct error *err)
{
	const char *paths = str_after(spec, "fifo:");
	const char *ends = paths ? paths : str_after(spec, "fd:");

	if (!ends || !ends[0] || ends[0] == ',') {
		error_set(err, 0, "'%s' names nothing to take commands from", spec);
		error_hint(err, "--control takes fifo:CTL[,ACK] or fd:CTL[,ACK]");
		return NULL;
	}

	OWNED(control) *control = xcalloc(1, sizeof(*control));
	OWNED_MEMORY char *first = xstrdup(ends);
	char *second = strchr(first, ',');

	control->command_fd = control->ack_fd = -1;
	if (second)
		*second++ = '\0';
	if (!open_end(paths, first, O_RDONLY, &control->command_fd, err) ||
	    (second && second[0] &&
	     (!open_end(paths, second, O_WRONLY, &control->ack_fd, err) ||
	      !check_distinct(control, err))))
		return NULL;
	return take(&control);
}

void control_free(struct control *control)
{
	if (!control)
		return;
	fd_cleanup(&control->command_fd);
	fd_cleanup(&control->ack_fd);
	free(control);
}

int control_fd(const struct control *control)
{
	return control->has_ended ? -1 : control->command_fd;
}

bool control_receive(struct control *control, struct error *err)
{
	ssize_t size = read(control->command_fd, control->pending + control->pending_size,
			    MAX_COMMAND_SIZE - control->pending_size);

	if (size < 0)
		return errno == EAGAIN || errno == EINTR ||
		       error_set(err, errno, "cannot read the commands of --control");
	control->has_ended = size == 0;
	control->pending_size += (size_t)size;
	control->pending[control->pending_size] = '\0';
	return true;
}

static bool find_command(const char *name, enum control_command *command)
{
	for (size_t i = 0; i < ARRAY_SIZE(command_names); i++) {
		if (str_equal(name, command_names[i])) {
			*command = (enum control_command)i;
			return true;
		}
	}
	return false;
}

/* A command ends at a line break or a NUL. As in perf, one that is known needs neither. */
static bool take_line(struct control *control, char *line)
{
	size_t length = strcspn(control->pending, "\n");
	size_t used = MIN(length + 1, control->pending_size);
	enum control_command command;

	memcpy(line, control->pending, length);
	line[length] = '\0';
	if (length == used && length < MAX_COMMAND_SIZE && !find_command(line, &command))
		return false;
	control->pending_size -= used;
	memmove(control->pending, control->pending + used, control->pending_size + 1);
	return true;
}

bool control_next(struct control *control, enum control_command *command, struct notes *notes)
{
	char line[MAX_COMMAND_SIZE + 1];

	while (take_line(control, line)) {
		const char *name = str_trim(line);

		if (!name[0])
			continue;
		if (!find_command(name, command)) {
			note_hint(notes_add(notes, NOTE_PARTIAL, "control commands",
					    "the control command '%s' was ignored", name),
				  "the commands are enable, disable and ping");
			*command = CONTROL_PING;
		}
		return true;
	}
	return false;
}

void control_acknowledge(const struct control *control, struct notes *notes)
{
	struct pollfd room = { control->ack_fd, POLLOUT, 0 };

	if (control->ack_fd >= 0 &&
	    (poll(&room, 1, 0) != 1 ||
	     write(control->ack_fd, acknowledgement, sizeof(acknowledgement)) < 0))
		notes_add(notes, NOTE_INFO, "control commands",
			  "some control commands were not acknowledged{, because nothing reads "
			  "the acknowledgements}");
}
