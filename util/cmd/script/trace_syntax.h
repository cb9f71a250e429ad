/*
 * Adds parentheses to a tracepoint's print format, because libtraceevent does not group operators
 * as C does: it reads a - b - c as a - (b - c), a * (b + c) as a * b + c, and c ? a : b / t as (c ?
 * a : b) / t. Any thread.
 */
#pragma once

#include <stdbool.h>

#include "base/strbuf.h"

/* A cast that changes nothing, except that the library keeps the operand behind it together. */
#define GROUPING_CAST "group"

/*
 * Appends `arguments`, the C that follows "print fmt:", with each operation in parentheses. Returns
 * false if it has syntax that the library lacks, such as statements or the members of a structure.
 */
bool trace_parenthesize(const char *arguments, struct strbuf *out);
