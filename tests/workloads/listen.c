/* listen [alone]: prints its pid, then each signal and its sender. SIGTERM ends it with status 7.
 */
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

int main(int argc, char **argv)
{
	sigset_t set;
	siginfo_t info = { 0 };

	(void)argv;
	if (argc > 1 && setpgid(0, 0) != 0)
		return 1;
	sigemptyset(&set);
	sigaddset(&set, SIGHUP);
	sigaddset(&set, SIGINT);
	sigaddset(&set, SIGQUIT);
	sigaddset(&set, SIGTERM);
	sigprocmask(SIG_BLOCK, &set, NULL);
	alarm(120); /* so that a failed test leaves nothing behind */

	dprintf(STDOUT_FILENO, "%d\n", getpid());
	while (info.si_signo != SIGTERM)
		if (sigwaitinfo(&set, &info) > 0)
			dprintf(STDOUT_FILENO, "%d from %s\n", info.si_signo,
				info.si_code == SI_KERNEL ? "terminal" : "process");
	return 7;
}
