/* The rows of a mapfile.csv, as Intel's perfmon and Linux's pmu-events have one. One thread. */
#pragma once

#include "cmd/events/import.h"

/* Intel's columns. Linux has the first four. */
enum { PATTERN, VERSION, FILE_NAME, TYPE, ROLE = 6 };

struct csv_row {
	const char *fields[ROLE + 1]; /* in the import's arena; "" for those that are missing */
	size_t line;
};

VECTOR_TYPE(csv_rows, struct csv_row);

/* Leaves out comments and empty rows. Fails on a row with no type. */
bool csv_rows_read(struct csv_rows *rows, struct import *import, const char *path,
		   struct error *err);

static inline void csv_rows_release(struct csv_rows *rows)
{
	vector_release(rows);
}
