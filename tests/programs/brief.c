/* Nearly all time is in spins. The other functions run only briefly. */
#define NOINLINE __attribute__((noinline))

static NOINLINE void spins(void)
{
	volatile long room[8] = { 0 };

	while (room[0] < 1000000)
		room[0] = room[0] + 1;
}

static NOINLINE void returns(void)
{
	__asm__ volatile("");
}

static NOINLINE void by_pointer(void)
{
	__asm__ volatile("nop");
}

static NOINLINE void calls_both(void)
{
	returns();
	spins();
}

int main(void)
{
	void (*volatile callee)(void) = by_pointer;

	for (int i = 0; i < 60; i++) {
		callee();
		calls_both();
	}
	return 0;
}
