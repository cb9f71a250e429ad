/* Calls one function of a library, which -DLIBRARY builds, through its stub in a tight loop. */
#ifdef LIBRARY
int first(int x)
{
	return x;
}

int wanted(int x)
{
	return x + 1;
}

int last(int x)
{
	return x;
}
#else
int first(int x), wanted(int x), last(int x);

int main(void)
{
	int sum = first(0);

#ifdef TAKE_ADDRESS /* which moves the stub to .plt.got */
	__asm__ volatile("" : : "r"(wanted));
#endif
	for (long i = 0; i < 50000000; i++)
		sum = wanted(sum);
	return last(sum) == 0;
}
#endif
