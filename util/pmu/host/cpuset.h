/* A set of CPU numbers, in rising order and perhaps with gaps. It starts as { 0 }. One thread. */
#pragma once

#include "base/error.h"
#include "base/strbuf.h"

VECTOR_TYPE(cpuset, int);

/* Adds a list such as "0-3,8". */
bool cpuset_parse(struct cpuset *set, const char *list, struct error *err);
void cpuset_add(struct cpuset *set, int cpu);
bool cpuset_has(const struct cpuset *set, int cpu);
void cpuset_format(const struct cpuset *set, struct strbuf *out);
void cpuset_release(struct cpuset *set);
