#include "base/sigbus.h"

#include <signal.h>
#include <stdatomic.h>
#include <stdint.h>
#include <sys/mman.h>

#include "base/file.h"

/* A signal handler has nowhere else to leave word. */
static atomic_bool was_met, is_ending;
static void (*_Atomic last_cleanup)(void);

/* Threads that read one file fault together. All but the first wait for it to end the process. */
static void begin_to_end(void)
{
	void (*cleanup)(void) = last_cleanup;

	if (atomic_exchange(&is_ending, true))
		for (;;)
			pause();
	if (cleanup)
		cleanup();
}

static void die_of(int number)
{
	begin_to_end();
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
		die_of(number);
		return;
	}
	begin_to_end();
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
		was_met = true;
	else
		die_of(number);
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

bool sigbus_was_met(void)
{
	return was_met;
}
