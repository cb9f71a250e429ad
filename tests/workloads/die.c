/* die segv | die N: ends by SIGSEGV, or with exit status N. */
#include <signal.h>
#include <stdlib.h>
#include <string.h>

int main(int argc, char **argv)
{
	if (argc > 1 && strcmp(argv[1], "segv") == 0)
		raise(SIGSEGV);
	return argc > 1 ? (int)strtol(argv[1], NULL, 10) : 0;
}
