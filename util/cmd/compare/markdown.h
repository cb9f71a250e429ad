/*
 * Writes GitHub's Markdown. Text is escaped as for a terminal, and then so that none of it is
 * markup. The caller checks the stream.
 */
#pragma once

#include "base/table/table.h"

/* Writes the columns that text output would show, without the table's lines of prose. */
void markdown_write_table(FILE *file, const struct table *table);
/* A line that starts with `markup`, such as "- " for an item of a list. */
void markdown_write_line(FILE *file, const char *markup, const char *text);
