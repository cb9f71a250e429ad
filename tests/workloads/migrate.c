/* migrate ROUNDS...: spins for the first number of rounds on CPU 0, the next on CPU 1, and so on.
 */
#include <sched.h>
#include <stdlib.h>

#include "spin.h"

#define ROUND 10000000UL

int main(int argc, char **argv)
{
	for (int cpu = 0; cpu + 1 < argc; cpu++) {
		unsigned long rounds = strtoul(argv[cpu + 1], NULL, 10);
		cpu_set_t set;

		CPU_ZERO(&set);
		CPU_SET(cpu, &set);
		if (rounds && sched_setaffinity(0, sizeof(set), &set) != 0)
			return 1;
		SPIN(rounds * ROUND);
	}
	return 0;
}
