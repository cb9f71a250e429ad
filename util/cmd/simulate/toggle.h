/*
 * callgrind obeys a program's CALLGRIND_TOGGLE_COLLECT without a trace in its log or its dumps, so
 * the request can be found only in the program's code. Any thread.
 */
#pragma once

#include <stdbool.h>

/* False if the file cannot be read. */
bool file_holds_toggle_request(const char *path);
