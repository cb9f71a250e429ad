/* The mapfile.csv of Intel's perfmon. It owns nothing. */
#pragma once

#include "cmd/events/import.h"

/* Its columns. Linux's has the first four too. */
enum { PATTERN, VERSION, FILE_NAME, TYPE, ROLE = 6 };

/* Whether pmt reads the file that the row lists. */
bool intel_row_is_needed(const struct csv_row *row);
