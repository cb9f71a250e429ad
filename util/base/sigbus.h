/*
 * Reading a mapped file past its end raises SIGBUS, and anyone may truncate a binary or a recording
 * while pmt has it mapped. The later of the first two calls decides what happens then. Any thread.
 */
#pragma once

#include <stdbool.h>

/* pmt says so, and exits with status 1. */
void sigbus_make_fatal(void);
/* For a recorder, which has more to lose than names: the part that is gone reads as zeros. */
void sigbus_make_zeros(void);
/* What to call in the signal handler before pmt ends, or NULL. */
void sigbus_set_cleanup(void (*cleanup)(void));
/* Whether any such zeros have been read. */
bool sigbus_was_met(void);
