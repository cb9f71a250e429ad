/* What the other stages may ask of the stage of --follow-exec. For the main thread. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct follow_exec;

/* Whether the process now runs a program that matches. True if `follow_exec` is NULL. */
bool follow_exec_keeps(const struct follow_exec *follow_exec, uint32_t pid);
/* Whether any program has matched so far. True if `follow_exec` is NULL. */
bool follow_exec_has_matched(const struct follow_exec *follow_exec);
