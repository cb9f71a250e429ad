/* Spawns a program and captures its stdout and stderr. */
#include "base/run_command.h"

#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include "base/file.h"

/* Returns an errno value. The program inherits no signal that pmt blocks or ignores. */
static int spawn(const char *const *argv, int output_fd, int errors_fd, pid_t *pid)
{
	posix_spawn_file_actions_t actions;
	posix_spawnattr_t attributes;
	sigset_t none, all;

	sigemptyset(&none);
	sigfillset(&all);
	posix_spawnattr_init(&attributes);
	posix_spawnattr_setsigmask(&attributes, &none);
	posix_spawnattr_setsigdefault(&attributes, &all);
	posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF |
						      POSIX_SPAWN_RESETIDS);
	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_adddup2(&actions, output_fd, STDOUT_FILENO);
	posix_spawn_file_actions_adddup2(&actions, errors_fd, STDERR_FILENO);
	posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);

	int cause = posix_spawnp(pid, argv[0], &actions, &attributes,
				 (char *const *)(uintptr_t)argv, environ);

	posix_spawn_file_actions_destroy(&actions);
	posix_spawnattr_destroy(&attributes);
	return cause;
}

static bool read_back(int fd, struct strbuf *text)
{
	return lseek(fd, 0, SEEK_SET) == 0 && fd_read_all(fd, text);
}

bool run_command(const char *const *argv, struct command_result *result, struct error *err)
{
	/* Unlike two pipes, files in memory never fill up while the other is being read. */
	OWNED_FD int output_fd = memfd_create("stdout", MFD_CLOEXEC);
	OWNED_FD int errors_fd = memfd_create("stderr", MFD_CLOEXEC);
	pid_t pid = 0;
	int status;

	if (output_fd < 0 || errors_fd < 0)
		return error_set(err, errno, "cannot run '%s'", argv[0]);
	/* While SIGCHLD is ignored, as it may be from the start, the child's status is lost. */
	signal(SIGCHLD, SIG_DFL);

	int cause = spawn(argv, output_fd, errors_fd, &pid);

	if (cause)
		return error_set(err, cause, "cannot run '%s'", argv[0]);
	while (waitpid(pid, &status, 0) < 0) {
		if (errno != EINTR)
			return error_set(err, errno, "cannot wait for '%s'", argv[0]);
	}
	result->status = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
	if (!read_back(output_fd, &result->output) || !read_back(errors_fd, &result->errors))
		return error_set(err, errno, "cannot read the output of '%s'", argv[0]);
	return true;
}

void command_result_release(struct command_result *result)
{
	strbuf_release(&result->output);
	strbuf_release(&result->errors);
}
