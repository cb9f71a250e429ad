/* Spends its time in a function that is always inlined. */
#include "../workloads/spin.h"

/* clang-format off */
static inline __attribute__((always_inline)) void inlined_leaf(void) { SPIN(15000000); }
/* clang-format on */

static NOINLINE void outer(void)
{
	inlined_leaf();
	__asm__ volatile("nop");
}

int main(void)
{
	outer();
	return 0;
}
