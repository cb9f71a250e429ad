/* Warnings about the counts of a finished run. The counts own the notes. One thread. */
#pragma once

#include "cmd/stat/counts.h"

/* Notes the names that were scaled or never ran, and a workload that a signal cut short. */
void counts_add_warnings(struct counts *counts);
/* Fails if any name lacks a count. */
bool counts_check_complete(const struct counts *counts, struct error *err);
