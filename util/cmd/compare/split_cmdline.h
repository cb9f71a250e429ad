/* A command line in one string, split as a shell would but without running one. Any thread. */
#pragma once

#include "base/error.h"
#include "base/memory.h"

/*
 * Returns at least one word and then NULL, all in `arena`. Quotes and backslashes work as in sh.
 * What only a shell could do, such as a pipe or a variable, is an error that suggests --shell.
 */
char **split_cmdline(const char *text, struct arena *arena, struct error *err);
/* The argv that makes /bin/sh run `text`. */
char **shell_argv(const char *text, struct arena *arena);
