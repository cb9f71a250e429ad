/* Forks a helper process that reports over a socket each signal that it receives. */
#include "pmu/target/signal_watcher.h"

#include <poll.h>
#include <pthread.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "base/file.h"

#define ANSWER_TIMEOUT_MS 1000
/* The watcher sends each signal's number as a byte, and echoes QUESTION after all pending ones. */
#define QUESTION 0

enum { SOCKET_FD, SIGNAL_FD };

static bool send_byte(int fd, uint8_t byte)
{
	return send(fd, &byte, 1, MSG_NOSIGNAL | MSG_DONTWAIT) == 1;
}

static void *report_signals(void *unused)
{
	struct pollfd fds[] = { { SOCKET_FD, POLLIN, 0 }, { SIGNAL_FD, POLLIN, 0 } };
	struct signalfd_siginfo info;
	uint8_t question;

	while (poll(fds, ARRAY_SIZE(fds), -1) > 0) {
		while (read(SIGNAL_FD, &info, sizeof(info)) == sizeof(info))
			send_byte(SOCKET_FD, (uint8_t)info.ssi_signo);
		if (!fds[0].revents)
			continue;
		if (read(SOCKET_FD, &question, 1) != 1)
			break;
		send_byte(SOCKET_FD, question);
	}
	_exit(0);
	return unused;
}

/*
 * pkill, killall and pidof must not take this process for pmt, or a signal meant for pmt would
 * seem to have gone to all. Once its first thread has exited, /proc shows neither its command line
 * nor its executable.
 */
static _Noreturn void run_watcher(int socket_fd, const sigset_t *watched)
{
	pthread_t thread;
	sigset_t all;

	sigfillset(&all);
	pthread_sigmask(SIG_BLOCK, &all, NULL);
	prctl(PR_SET_NAME, "signal-watcher");
	dup2(socket_fd, SOCKET_FD);
	closefrom(SIGNAL_FD);
	if (signalfd(-1, watched, SFD_NONBLOCK) == SIGNAL_FD &&
	    pthread_create(&thread, NULL, report_signals, NULL) == 0)
		syscall(SYS_exit, 0);
	_exit(0);
}

struct signal_watcher signal_watcher_start(const sigset_t *watched)
{
	int ends[2];

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
		return (struct signal_watcher){ .fd = -1 };

	pid_t pid = fork();

	if (pid == 0)
		run_watcher(ends[1], watched);
	close(ends[1]);
	if (pid < 0)
		fd_cleanup(&ends[0]);
	return (struct signal_watcher){ MAX(pid, 0), ends[0] };
}

bool signal_watcher_ask(const struct signal_watcher *watcher, sigset_t *received)
{
	struct pollfd answer = { watcher->fd, POLLIN, 0 };
	uint8_t byte;

	if (!watcher->pid || !send_byte(watcher->fd, QUESTION))
		return false;
	/* Its group may have been stopped, and pmt alone continued. */
	kill(watcher->pid, SIGCONT);
	while (TEMP_FAILURE_RETRY(poll(&answer, 1, ANSWER_TIMEOUT_MS)) > 0 &&
	       read(watcher->fd, &byte, 1) == 1) {
		if (byte == QUESTION)
			return true;
		sigaddset(received, byte);
	}
	return false;
}

void signal_watcher_release(struct signal_watcher *watcher)
{
	if (!watcher->pid)
		return;
	kill(watcher->pid, SIGKILL);
	fd_cleanup(&watcher->fd);
	TEMP_FAILURE_RETRY(waitpid(watcher->pid, NULL, 0));
	watcher->pid = 0;
}
