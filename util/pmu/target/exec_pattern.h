/* Chooses processes by the program that they run. A pattern owns its text. Any thread. */
#pragma once

#include "base/error.h"
#include "pmu/target/exec_name.h"

/* An extended regular expression. */
struct pattern *pattern_compile(const char *text, struct error *err);
void pattern_free(struct pattern *pattern);
DEFINE_OWNED(pattern);

const char *pattern_text(const struct pattern *pattern);
/* Whether the pattern occurs in the executable's path, name or script. */
bool pattern_matches(const struct pattern *pattern, const struct exec_name *exec);
