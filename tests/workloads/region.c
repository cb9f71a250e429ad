/*
 * region CTL ACK PAGES...: touches each number of fresh pages in turn, and sends "enable" and
 * "disable" by turns between them. The second, fourth and so on are what a counter should see.
 */
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "touch.h"

static void command(int command_fd, int ack_fd, const char *text)
{
	char ack[8];

	if (write(command_fd, text, strlen(text)) < 0 || read(ack_fd, ack, sizeof(ack)) != 5 ||
	    memcmp(ack, "ack\n", 5) != 0)
		abort();
}

int main(int argc, char **argv)
{
	if (argc < 4)
		return 2;

	int command_fd = open(argv[1], O_WRONLY), ack_fd = open(argv[2], O_RDONLY);

	/* This faults in the code that will run while counting is enabled. */
	command(command_fd, ack_fd, "ping\n");
	for (int i = 3; i < argc; i++) {
		touch(strtoul(argv[i], NULL, 10));
		if (i + 1 < argc)
			command(command_fd, ack_fd, i % 2 ? "enable\n" : "disable\n");
	}
	return 0;
}
