/* Spends its time in one static function, whose name -DHOT= may set. */
#include "../workloads/spin.h"

#ifndef HOT
#define HOT hot_leaf
#endif

static NOINLINE void HOT(void)
{
	SPIN(15000000);
}

int main(void)
{
	HOT();
	return 0;
}
