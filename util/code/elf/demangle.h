/* From the linker's name for a function to the programmer's. Any thread. */
#pragma once

#include <stdbool.h>

#include "base/memory.h"

/*
 * Decodes C++ and Rust, and drops a symbol version. C++ keeps its parameters, so that overloads
 * differ. Returns text in `arena`, or `name` itself if there is nothing to change.
 */
const char *demangle(const char *name, struct arena *arena);
/* Whether it has the form of a name of C++ or Rust. */
bool is_mangled(const char *name);
