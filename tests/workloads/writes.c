/* writes N: stores to address 0x20000000 N times, and calls write() as often: last with 2 bytes. */
#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#define WATCHED 0x20000000UL

int main(int argc, char **argv)
{
	long count = argc > 1 ? strtol(argv[1], NULL, 10) : 1000;
	int fd = open("/dev/null", O_WRONLY);
	volatile long *watched =
		mmap((void *)WATCHED, sizeof(long), PROT_READ | PROT_WRITE,
		     MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE | MAP_POPULATE, -1, 0);

	if (watched == MAP_FAILED)
		return 1;
	for (long i = 1; i <= count; i++) {
		*watched = i;
		if (write(fd, "xx", i == count ? 2 : 1) < 0)
			return 1;
	}
	return 0;
}
