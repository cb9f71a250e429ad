/*
 * CSV with any separator, quoted as in RFC 4180. Tabs and newlines survive inside quotes, other
 * unsafe characters become escapes such as \x1b, and text that a spreadsheet would take for a
 * formula gets a leading apostrophe. It keeps nothing, and the caller checks the stream.
 */
#pragma once

#include "base/table/table.h"

/* The columns that have a key, with no header row. */
void csv_write_rows(FILE *file, const struct table *table, const char *separator);
/* One "# TEXT" line for each note and each remedy. */
void csv_write_notes(FILE *file, const struct notes *notes);
