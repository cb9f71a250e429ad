/* Blocks the signals that stop pmt and reads them from a signalfd. */
#include "pmu/target/signals.h"

#include <sys/signalfd.h>

#include "base/cleanup.h"

static const int stopping[] = { SIGINT, SIGQUIT, SIGTERM, SIGHUP };

static const struct {
	int signal;
	void (*handler)(int);
} overrides[SIGNALS_OVERRIDDEN] = {
	{ SIGPIPE, SIG_IGN },
	{ SIGXFSZ, SIG_IGN },
	{ SIGCHLD, SIG_DFL }, /* while it is ignored, the kernel discards exit statuses */
};

static sigset_t stopping_signals(void)
{
	sigset_t set;

	sigemptyset(&set);
	for (size_t i = 0; i < ARRAY_SIZE(stopping); i++)
		sigaddset(&set, stopping[i]);
	return set;
}

bool signals_capture_unwatched(struct signals *signals, struct error *err)
{
	sigset_t set = stopping_signals();

	sigaddset(&set, SIGCHLD);
	signals->watcher = (struct signal_watcher){ .fd = -1 };
	signals->fd = signalfd(-1, &set, SFD_CLOEXEC | SFD_NONBLOCK);
	if (signals->fd < 0)
		return error_set(err, errno, "cannot watch for signals");

	pthread_sigmask(SIG_BLOCK, &set, &signals->mask);
	for (size_t i = 0; i < ARRAY_SIZE(overrides); i++) {
		struct sigaction action = { .sa_handler = overrides[i].handler };

		sigaction(overrides[i].signal, &action, &signals->actions[i]);
	}
	return true;
}

bool signals_capture(struct signals *signals, struct error *err)
{
	sigset_t set = stopping_signals();

	if (!signals_capture_unwatched(signals, err))
		return false;
	signals->watcher = signal_watcher_start(&set);
	return true;
}

static bool went_to_group(const struct signalfd_siginfo *info)
{
	/* A terminal that hangs up tells the session's leader alone. */
	if (info->ssi_signo == SIGHUP && getsid(0) == getpid())
		return false;
	return info->ssi_code == SI_KERNEL;
}

bool signals_next(const struct signals *signals, struct stop_request *request)
{
	struct signalfd_siginfo info;

	while (read(signals->fd, &info, sizeof(info)) == sizeof(info)) {
		if (info.ssi_signo == SIGCHLD)
			continue;
		*request = (struct stop_request){ (int)info.ssi_signo, went_to_group(&info),
						  info.ssi_pid };
		return true;
	}
	return false;
}

bool signals_is_muted(const struct signals *signals, int signal)
{
	struct sigaction action;

	return sigismember(&signals->mask, signal) ||
	       (sigaction(signal, NULL, &action) == 0 && action.sa_handler == SIG_IGN);
}

void signals_restore(const struct signals *signals)
{
	for (size_t i = 0; i < ARRAY_SIZE(overrides); i++)
		sigaction(overrides[i].signal, &signals->actions[i], NULL);
	pthread_sigmask(SIG_SETMASK, &signals->mask, NULL);
}

void signals_release(struct signals *signals)
{
	struct stop_request request;

	if (signals->fd < 0)
		return;
	signal_watcher_release(&signals->watcher);
	while (signals_next(signals, &request))
		continue;
	signals_restore(signals);
	fd_cleanup(&signals->fd);
}
