/*
 * The /tmp/perf-PID.map of a runtime: lines of "START SIZE NAME", with numbers in hexadecimal.
 * It keeps no state, and any thread may call it.
 */
#pragma once

#include <sys/stat.h>

#include "base/notes.h"
#include "data/embedded_jit.h"

#define JIT_MAP_MAX_BYTES (UINT64_C(1) << 30)

/*
 * Opens a map that belongs to `owner` or to root. Otherwise it returns -1 and sets errno, to EPERM
 * for another user's.
 */
int jit_map_open(const char *path, uid_t owner, struct stat *status);
/* Says why the map of `pid` was not read. `cause` is an errno value: ESTALE if it is too old. */
void jit_map_explain(uint32_t pid, int cause, struct notes *problems);
/*
 * Appends the well-formed lines, undated and with names in `arena`. One that lacks its end gets
 * "...".
 */
void jit_map_parse(const char *text, size_t size, struct arena *arena, struct jit_lines *lines);
