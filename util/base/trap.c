#include "base/trap.h"

#include <setjmp.h>
#include <signal.h>
#include <stddef.h>

/* A signal handler has no other way to find these. */
static _Thread_local sigjmp_buf *volatile way_out;
static struct sigaction earlier_segv, earlier_fpe;

static void escape(int number, siginfo_t *info, void *context)
{
	bool was_sent = info->si_code <= 0;

	(void)context;
	if (way_out && !was_sent)
		siglongjmp(*way_out, 1);
	/* A fault comes again by itself. */
	trap_disarm();
	if (was_sent)
		raise(number);
}

void trap_arm(void)
{
	/* The signal stays unblocked, so that no call needs to save the mask. */
	struct sigaction action = { .sa_sigaction = escape, .sa_flags = SA_SIGINFO | SA_NODEFER };

	sigaction(SIGSEGV, &action, &earlier_segv);
	sigaction(SIGFPE, &action, &earlier_fpe);
}

void trap_disarm(void)
{
	sigaction(SIGSEGV, &earlier_segv, NULL);
	sigaction(SIGFPE, &earlier_fpe, NULL);
}

bool trap_call(void (*function)(void *context), void *context)
{
	sigjmp_buf here;

	if (sigsetjmp(here, 0)) {
		way_out = NULL;
		return false;
	}
	way_out = &here;
	function(context);
	way_out = NULL;
	return true;
}
