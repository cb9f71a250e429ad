/*
 * Reading a mapped file past its end raises SIGBUS, and anyone may truncate a binary or a recording
 * while pmt has it mapped. sigbus_make_fatal() and sigbus_make_zeros() replace each other. Any
 * thread.
 */
#pragma once

#include <stdbool.h>

/* A read of the truncated part prints an error, and exits with status 1. */
void sigbus_make_fatal(void);
/* The truncated part reads as zeros, so that a recorder loses only symbols and not its samples. */
void sigbus_make_zeros(void);
/* What to call in the signal handler before pmt ends, or NULL. */
void sigbus_set_cleanup(void (*cleanup)(void));
/* Whether a truncated part has been read as zeros. */
bool sigbus_has_read_zeros(void);
