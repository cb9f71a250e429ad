/* Handles the SIGBUS that comes from reading a mapped file that was truncated. */
#include "base/sigbus.h"

#include <signal.h>
#include <stdatomic.h>
#include <stdint.h>
#include <sys/mman.h>

#include "base/file.h"

/* Global, because a signal handler takes no context. */
static atomic_bool has_read_zeros, is_ending;
static void (*_Atomic last_cleanup)(void);

/* Threads that read one file fault together. All but the first wait for it to end the process. */
static void run_cleanup_once(void)
{
	void (*cleanup)(void) = last_cleanup;

	if (atomic_exchange(&is_ending, true))
		for (;;)
			pause();
	if (cleanup)
		cleanup();
}

static void reraise(int number)
{
	run_cleanup_once();
	signal(number, SIG_DFL);
	raise(number);
}

static void explain_and_exit(int number, siginfo_t *info, void *context)
{
	static const char message[] =
		"pmt: a recording or a binary was truncated while pmt was reading it\n"
		"hint: try again once the file is whole\n";

	(void)context;
	if (info->si_code != BUS_ADRERR) {
		reraise(number);
		return;
	}
	run_cleanup_once();
	fd_write_all(STDERR_FILENO, message, sizeof(message) - 1);
	_exit(EXIT_FAILURE);
}

static void fill_with_zeros(int number, siginfo_t *info, void *context)
{
	char *page = (char *)info->si_addr - (uintptr_t)info->si_addr % page_bytes();
	int cause = errno;

	(void)context;
	if (info->si_code == BUS_ADRERR &&
	    mmap(page, page_bytes(), PROT_READ | PROT_WRITE,
		 MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) != MAP_FAILED)
		has_read_zeros = true;
	else
		reraise(number);
	errno = cause;
}

static void handle(void (*handler)(int, siginfo_t *, void *))
{
	struct sigaction action = { .sa_sigaction = handler, .sa_flags = SA_SIGINFO };
	sigset_t bus;

	sigaction(SIGBUS, &action, NULL);
	/* A fault kills a thread that blocks the signal, as pmt's parent may have. */
	sigemptyset(&bus);
	sigaddset(&bus, SIGBUS);
	pthread_sigmask(SIG_UNBLOCK, &bus, NULL);
}

void sigbus_make_fatal(void)
{
	handle(explain_and_exit);
}

void sigbus_make_zeros(void)
{
	handle(fill_with_zeros);
}

void sigbus_set_cleanup(void (*cleanup)(void))
{
	last_cleanup = cleanup;
}

bool sigbus_has_read_zeros(void)
{
	return has_read_zeros;
}
