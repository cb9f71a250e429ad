/* Whether standard input holds a recording, found out without consuming any of it. Main thread. */
#pragma once

enum stdin_content {
	STDIN_NONE, /* a terminal, another device or a closed descriptor */
	STDIN_RECORDING,
	STDIN_EMPTY, /* it has ended */
	STDIN_SILENT, /* it is open, and nothing came in time */
	STDIN_OTHER,
};

/* Waits less than a second, and only for a pipe or a socket that is still open. */
enum stdin_content stdin_peek(void);
