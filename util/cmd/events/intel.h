/* The mapfile.csv of Intel's perfmon. It owns nothing. */
#pragma once

#include "cmd/events/csv.h"

/* Whether pmt reads the file that the row lists. */
bool intel_row_is_needed(const struct csv_row *row);
