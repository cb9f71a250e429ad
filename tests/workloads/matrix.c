/*
 * matrix SIDE: sums a square matrix of ints by rows, and again by columns. With 64-byte lines and
 * a cache that holds less than a column, the first misses once in 16 reads and the second always.
 */
#include <stdlib.h>

#define KEEP __attribute__((noinline))

KEEP static int by_rows(const volatile int *cells, size_t side)
{
	int sum = 0;

	for (size_t row = 0; row < side; row++)
		for (size_t column = 0; column < side; column++)
			sum += cells[row * side + column];
	return sum;
}

KEEP static int by_columns(const volatile int *cells, size_t side)
{
	int sum = 0;

	for (size_t column = 0; column < side; column++)
		for (size_t row = 0; row < side; row++)
			sum += cells[row * side + column];
	return sum;
}

int main(int argc, char **argv)
{
	size_t side = argc > 1 ? strtoul(argv[1], NULL, 10) : 1024;
	int *cells = calloc(side * side, sizeof(*cells));

	if (!cells)
		return 1;

	int sum = by_rows(cells, side) + by_columns(cells, side);

	free(cells);
	return sum;
}
