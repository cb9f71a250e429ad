/* split [ROUNDS]: spends 60, 30 and 10% of its time in three functions, about 10 ms a round. */
#include <stdlib.h>

#include "spin.h"

#define TENTH 1000000UL

static NOINLINE void sixty(void)
{
	SPIN(6 * TENTH);
}

static NOINLINE void thirty(void)
{
	SPIN(3 * TENTH);
}

static NOINLINE void ten(void)
{
	SPIN(TENTH);
}

int main(int argc, char **argv)
{
	for (long rounds = argc > 1 ? strtol(argv[1], NULL, 10) : 50; rounds > 0; rounds--) {
		sixty();
		thirty();
		ten();
	}
	return 0;
}
