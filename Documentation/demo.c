/*
 * The program that `make demo` profiles. It adds up one matrix twice: along its rows, in the order
 * of memory, and down its columns, which touches a new cache line at every step.
 */
#include <stdio.h>
#include <stdlib.h>

#define SIDE 2048

static int matrix[SIDE][SIDE];

__attribute__((noinline)) static void fill(int seed)
{
	for (int row = 0; row < SIDE; row++)
		for (int column = 0; column < SIDE; column++)
			matrix[row][column] = (row ^ column) + seed;
}

__attribute__((noinline)) static long sum_by_rows(void)
{
	long sum = 0;

	for (int row = 0; row < SIDE; row++)
		for (int column = 0; column < SIDE; column++)
			sum += ((volatile int *)matrix[row])[column];
	return sum;
}

__attribute__((noinline)) static long sum_by_columns(void)
{
	long sum = 0;

	for (int column = 0; column < SIDE; column++)
		for (int row = 0; row < SIDE; row++)
			sum += ((volatile int *)matrix[row])[column];
	return sum;
}

int main(int argc, char **argv)
{
	int rounds = argc > 1 ? (int)strtol(argv[1], NULL, 10) : 12;
	long by_rows = 0, by_columns = 0;

	for (int round = 0; round < rounds; round++) {
		fill(round);
		by_rows += sum_by_rows();
		by_columns += sum_by_columns();
	}
	printf("by rows %ld, by columns %ld\n", by_rows, by_columns);
	return by_rows != by_columns;
}
