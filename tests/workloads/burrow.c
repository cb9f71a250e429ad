/* burrow BYTES DEPTH MILLIONS: spins beneath DEPTH frames, each with BYTES of a marked stack. */
#include <alloca.h>
#include <stdlib.h>
#include <string.h>

#include "spin.h"

#define MARK 0x5a

static NOINLINE void bottom(unsigned long turns)
{
	SPIN(turns);
}

/* NOLINTNEXTLINE(misc-no-recursion) */
static NOINLINE void dig(size_t bytes, long depth, unsigned long turns)
{
	char *room = memset(alloca(bytes), MARK, bytes);

	if (depth > 1)
		dig(bytes, depth - 1, turns);
	else
		bottom(turns);
	__asm__ volatile("" : : "r"(room) : "memory");
}

int main(int argc, char **argv)
{
	if (argc != 4)
		return 2;
	dig(strtoul(argv[1], NULL, 10), strtol(argv[2], NULL, 10),
	    strtoul(argv[3], NULL, 10) * 1000000);
	return 0;
}
