/*
 * The names of output files, even where one command line starts many processes. For the main
 * thread.
 */
#pragma once

#include "base/error.h"

#define DEFAULT_RECORDING "perf.data"

/*
 * Returns `pattern` for free(), with %h as the host's name, %p as pmt's pid, %r as the rank that
 * Open MPI, PMI or Slurm gave it, and %% as %. If the ranks of a job would all get one name, the
 * rank is added to it, and rank 0 says so on stderr.
 */
char *output_path_expand(const char *pattern, struct error *err);
