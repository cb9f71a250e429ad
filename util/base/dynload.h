/*
 * Libraries that are loaded on need. Each one that is linked slows the start of every command by
 * a tenth of a millisecond or more, and `pmt stat true` takes about three.
 *
 *	#define FUNCTIONS(X) X(pfm_initialize) X(pfm_strerror)
 *	struct { FUNCTIONS(LIBRARY_POINTER) } pfm;
 *	dynload("libpfm.so.4", FUNCTIONS(LIBRARY_NAME), &pfm);
 */
#pragma once

#include <stdbool.h>

/* NOLINTNEXTLINE(bugprone-macro-parentheses): it declares a member */
#define LIBRARY_POINTER(function) __typeof__(function) *function;
#define LIBRARY_NAME(function) #function "\0"

/* Fills `pointers`, unless the library or a function is missing. It stays loaded. Any thread. */
bool dynload(const char *soname, const char *names, void *pointers);
