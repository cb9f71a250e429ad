/*
 * Outlives a library that divides by, or reads as far as, a number from a file. A fault ends the
 * call where it stands, so it suits only code that reads and formats. One trap, on one thread.
 */
#pragma once

#include <stdbool.h>

/* From then on SIGSEGV and SIGFPE are caught. One outside trap_call() still does what it did. */
void trap_arm(void);
void trap_disarm(void);
/* Returns false if `function` faulted. */
bool trap_call(void (*function)(void *context), void *context);
