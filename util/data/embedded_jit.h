/*
 * The lines of JIT maps (/tmp/perf-PID.map) that a recording embeds, each with the time when it was
 * written, on the clock of the samples. Whoever fills one owns its memory.
 */
#pragma once

#include <stdbool.h>

#include "base/vector.h"

/* The `by_ns` of a line that has no date. */
#define JIT_UNDATED UINT64_MAX

struct jit_line {
	uint64_t start, size;
	const char *name;
	uint64_t since_ns, by_ns; /* its code was put in place between these two times */
	uint32_t number; /* it replaces the lines of its process that have lower ones */
	bool is_embedded;
};

VECTOR_TYPE(jit_lines, struct jit_line);

/* Where a reader looks for lines that were written after the recorder last read the map. */
struct jit_origin {
	uint32_t inner_pid; /* the pid in the map's name if the process has its own /tmp, else 0 */
	uint32_t owner; /* who besides root may have written it */
	uint64_t read_until_ns; /* on the wall clock: a map that is no newer has nothing to add */
};

/* One program in one process: an exec starts another. */
struct embedded_jit {
	uint32_t pid;
	uint64_t started_ns; /* the time of its FORK or exec, or 0 if it was already running */
	uint32_t revision; /* of several for one process, the highest has the origin and problem */
	struct jit_origin origin;
	const char *problem, *hint; /* why its map was not read and what to do, or NULL */
	struct jit_line *lines;
	size_t line_count;
};

VECTOR_TYPE(embedded_jits, struct embedded_jit);
