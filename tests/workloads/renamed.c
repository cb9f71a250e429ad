/* renamed [MILLIONS]: spins in a function that -DHOT=NAME names, after making "started". */
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "spin.h"

#ifndef HOT
#define HOT hot_leaf
#endif

static NOINLINE void HOT(unsigned long millions)
{
	SPIN(millions * 1000000);
}

int main(int argc, char **argv)
{
	close(creat("started", 0600));
	HOT(argc > 1 ? strtoul(argv[1], NULL, 10) : 150);
	return 0;
}
