/*
 * Built twice: with -DLIBRARY, and as a program that links that library. The program spins in it,
 * cuts the library's file off after its code, so that its unwind tables go, and spins elsewhere.
 */
#include <dlfcn.h>
#include <unistd.h>

#include "../workloads/spin.h"

void before(void);
void after(void);
const char *constants(void);

#ifdef LIBRARY
void before(void)
{
	SPIN(100000000);
}

void after(void)
{
	SPIN(100000001);
}

const char *constants(void)
{
	return "these precede the unwind tables";
}
#else
int main(void)
{
	const char *end = constants();
	Dl_info library;

	before();
	/* The recorder unwinds a little after the fact. */
	usleep(500000);
	if (!dladdr(end, &library) ||
	    truncate(library.dli_fname, (end - (char *)library.dli_fbase) & -getpagesize()) != 0)
		return 1;
	after();
	/* The library's destructors went with its data. */
	_exit(0);
}
#endif
