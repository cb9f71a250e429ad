// Templates and a lambda, inlined many levels deep.
#include <algorithm>

static long numbers[100000];

int main(int count, char **)
{
	unsigned long state = count;

	for (int round = 0; round < 20; round++) {
		for (long &number : numbers)
			number = state = state * 6364136223846793005 + 1;
		std::sort(numbers, numbers + 100000, [](long a, long b) { return a > b; });
	}
	return numbers[0] == 1;
}
