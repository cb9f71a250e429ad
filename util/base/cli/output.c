/* Opens, flushes and closes the output of a command: a standard stream, a pager or a file. */
#include "base/cli/output.h"

#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <sys/ioctl.h>
#include <sys/wait.h>

#include "base/file.h"
#include "base/str.h"

/* A command has one stderr, so all its notes share the lines there. */
static bool shows_all_notes, wrote_early_note;
static struct notes held_notes;

void terminal_show_all_notes(void)
{
	shows_all_notes = true;
}

bool terminal_parse_verbose(void *options, const char *value, struct error *err)
{
	(void)options, (void)value, (void)err;
	terminal_show_all_notes();
	return true;
}

static bool is_set(const char *variable)
{
	const char *value = getenv(variable);

	return value && *value;
}

bool terminal_is_capable(void)
{
	const char *term = getenv("TERM");

	return term && !str_equal(term, "dumb");
}

struct text_output terminal_output(FILE *file)
{
	struct text_output out = { .file = file };
	const char *columns = getenv("COLUMNS"), *notes = getenv("PMT_NOTES");
	struct winsize size;
	uint64_t width;

	if (!shows_all_notes && !(notes && str_equal(notes, "all")))
		out.note_lines = NOTE_LINES;
	if (!isatty(fileno(file)))
		return out;
	out.colour = !is_set("NO_COLOR") && terminal_is_capable();
	if (columns && parse_u64(columns, &width) && width > 0 && width <= USHRT_MAX)
		out.width = width;
	else if (ioctl(fileno(file), TIOCGWINSZ, &size) == 0 && size.ws_col)
		out.width = size.ws_col;
	else
		out.width = 80;
	return out;
}

void terminal_write_early_notes(const struct notes *notes)
{
	struct text_output out = terminal_output(stderr);
	const struct note *worst = NULL;

	if (!out.note_lines) {
		text_write_notes(&out, notes);
		return;
	}
	vector_for_each(const struct note, note, notes)
		if (!wrote_early_note && note->rank > (worst ? worst->rank : NOTE_INFO))
			worst = note;
	vector_for_each(const struct note, note, notes) {
		if (note != worst)
			notes_add_copy(&held_notes, "", note);
		else if (!text_write_brief_note(&out, note))
			notes_add_copy(&held_notes, "", note)->rank = NOTE_DETAIL;
	}
	wrote_early_note |= worst != NULL;
}

/* Writes the held notes and `notes`. Returns whether there were any. */
static bool write_with_held_notes(struct text_output out, const struct notes *notes)
{
	SCOPED(notes) all = held_notes;

	notes_append(&all, notes);
	out.note_lines -= wrote_early_note;
	held_notes = (struct notes){ 0 };
	wrote_early_note = false;
	text_write_notes(&out, &all);
	return all.len;
}

void terminal_write_notes(const struct notes *notes)
{
	write_with_held_notes(terminal_output(stderr), notes);
}

bool terminal_refuse_binary(struct error *err)
{
	error_set(err, 0, "will not write binary data to a terminal");
	return error_hint(err, "pipe it into a program, or name a file with -o");
}

static bool refuse(const struct output *output, int cause, struct error *err)
{
	if (output->path)
		error_set(err, cause, "cannot write '%s'", output->path);
	else
		error_set(err, cause, "cannot write to standard %s",
			  output->text.file == stderr ? "error" : "output");
	if (cause == ENOSPC || cause == EDQUOT)
		return error_hint(err, "free some space, or write somewhere else");
	if (cause == ENOENT && output->path && file_lacks_folder(output->path))
		return error_hint(err, "its folder does not exist: create it first");
	return output->path ? error_hint(err, "name another file with -o") : false;
}

/* Rewords a failed write's errno for this output. An error without one is kept as it is. */
static bool explain(const struct output *output, struct error *err)
{
	return err->cause && refuse(output, err->cause, err);
}

static ssize_t collect(void *unwritten, const char *bytes, size_t size)
{
	strbuf_add(unwritten, bytes, size);
	return (ssize_t)size;
}

bool output_open(struct output *output, const char *path, FILE *standard, enum result_mode mode,
		 struct error *err)
{
	OWNED_FD int stream_fd = -1;

	*output = (struct output){ 0 };
	if (!path || str_equal(path, "-")) {
		output->text = terminal_output(path ? stdout : standard);
		return true;
	}
	output->path = path;
	if (!result_file_open(&output->file, path, mode, &stream_fd, err))
		return explain(output, err);
	if (stream_fd >= 0)
		result_file_release(&output->file);

	FILE *file = stream_fd >= 0 ? fdopen(stream_fd, "w") :
				      fopencookie(&output->unwritten, "w",
						  (cookie_io_functions_t){ .write = collect });

	if (!file)
		return refuse(output, errno, err);
	take_fd(&stream_fd);
	output->text = terminal_output(file);
	return true;
}

int output_take_stdout(struct error *err)
{
	if (isatty(STDOUT_FILENO)) {
		terminal_refuse_binary(err);
		return -1;
	}

	OWNED_FD int fd = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);

	if (fd >= 0 && dup2(STDERR_FILENO, STDOUT_FILENO) >= 0)
		return take_fd(&fd);
	error_set(err, errno, "cannot take over standard output");
	return -1;
}

/* Returns the command that pages, or NULL if the user wants none or has none. */
static const char *pager_command(void)
{
	const char *pager = getenv("PMT_PAGER");

	if (!pager)
		pager = getenv("PAGER");
	if (pager)
		return *pager && !str_equal(pager, "cat") ? pager : NULL;
	return terminal_is_capable() ? "less" : NULL;
}

static pid_t spawn_pager(const char *pager, int input_fd)
{
	/* As git does: quit if it fits on a screen, pass colour, and leave the screen as it is. */
	OWNED_MEMORY char *script = xasprintf("export LESS=\"${LESS-FRX}\"\n"
					      "%s\n"
					      "[ $? -ne 127 ] || exec cat",
					      str_equal(pager, "less") ? "less 2>/dev/null" :
									 pager);
	char *argv[] = { (char[]){ "sh" }, (char[]){ "-c" }, script, NULL };
	posix_spawn_file_actions_t actions;
	posix_spawnattr_t attributes;
	pid_t pid;

	posix_spawnattr_init(&attributes);
	posix_spawnattr_setflags(&attributes, POSIX_SPAWN_RESETIDS);
	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_adddup2(&actions, input_fd, STDIN_FILENO);
	if (posix_spawn(&pid, "/bin/sh", &actions, &attributes, argv, environ) != 0)
		pid = 0;
	posix_spawn_file_actions_destroy(&actions);
	posix_spawnattr_destroy(&attributes);
	return pid;
}

void output_open_paged(struct output *output)
{
	const char *pager = pager_command();
	int ends[2];

	*output = (struct output){ .text = terminal_output(stdout) };
	if (!output->text.width || !pager || pipe2(ends, O_CLOEXEC) != 0)
		return;

	OWNED_FD int input_fd = ends[0];
	FILE *file = fdopen(ends[1], "w");

	if (!file) {
		close(ends[1]);
		return;
	}
	output->pager = spawn_pager(pager, input_fd);
	if (!output->pager) {
		fclose(file);
		return;
	}
	output->text.file = file;
	/* The pager has the terminal until the user leaves it, and that is no failure. */
	signal(SIGPIPE, SIG_IGN);
	signal(SIGINT, SIG_IGN);
}

void output_write_notes(const struct output *output, const struct notes *notes)
{
	struct text_output out = output->pager && isatty(STDERR_FILENO) ? output->text :
									  terminal_output(stderr);

	if (write_with_held_notes(out, notes) && out.width && output->text.width)
		fputc('\n', out.file);
}

static bool write_file(struct output *output, struct error *err)
{
	bool written = result_file_write(&output->file, &output->unwritten, err);

	if (!written && !output->can_be_remade)
		fputs(strbuf_text(&output->unwritten), stderr);
	strbuf_truncate(&output->unwritten, 0);
	return written || explain(output, err);
}

bool output_flush(struct output *output, struct error *err)
{
	FILE *file = output->text.file;

	/* A write that failed earlier has left its cause in errno, unless this one fails too. */
	if ((fflush(file) != 0 || ferror(file)) && !output->pager)
		return refuse(output, errno, err);
	return !output->file.path || !(output->file.mode & RESULT_LIVE) || write_file(output, err);
}

/* Returns false if the last of the data did not reach the file. */
static bool close_file(struct output *output)
{
	FILE *file = take(&output->text.file);
	bool closed = !file || file == stdout || file == stderr || fclose(file) == 0;

	if (!output->pager)
		return closed;
	while (waitpid(output->pager, NULL, 0) < 0 && errno == EINTR)
		continue;
	output->pager = 0;
	return true;
}

bool output_close(struct output *output, struct error *err)
{
	bool flushed = output_flush(output, err);

	if (!close_file(output) && flushed)
		return refuse(output, errno, err);
	return flushed &&
	       (!output->file.path || output->file.mode & RESULT_LIVE || write_file(output, err));
}

void output_release(struct output *output)
{
	close_file(output);
	result_file_release(&output->file);
	strbuf_release(&output->unwritten);
}
