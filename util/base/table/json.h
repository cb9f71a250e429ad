/*
 * A streaming JSON writer: set `file` and zero the rest. A value at the top level ends its line.
 * `key` is NULL inside an array and at the top. Invalid UTF-8 becomes U+FFFD. It borrows the
 * stream, which the caller checks.
 */
#pragma once

#include "base/table/table.h"

struct json {
	FILE *file;
	unsigned depth;
	bool needs_comma;
	bool in_html; /* set it to escape '<', which could end a script element */
};

/* jansson has functions of some of these names, and must not get these in place of its own. */
#pragma GCC visibility push(hidden)

void json_begin_object(struct json *json, const char *key);
void json_end_object(struct json *json);
void json_begin_array(struct json *json, const char *key);
void json_end_array(struct json *json);
/* NULL, and a real that is not finite, give null. */
void json_string(struct json *json, const char *key, const char *text);
void json_real(struct json *json, const char *key, double real, int decimals);
/* With every digit that matters, however large or small it is. */
void json_exact_real(struct json *json, const char *key, double real);
void json_integer(struct json *json, const char *key, uint64_t integer);
void json_signed(struct json *json, const char *key, int64_t integer);
/* As a string, such as "0x1e0", since many readers keep only 53 bits of a number. */
void json_hex(struct json *json, const char *key, uint64_t integer);
void json_flag(struct json *json, const char *key, bool flag);
/* These leave the key out for NULL and for false. */
void json_string_if_set(struct json *json, const char *key, const char *text);
void json_flag_if_set(struct json *json, const char *key, bool flag);

/* One object per row, without its empty cells: JSON Lines at the top, or an array's elements. */
void json_rows(struct json *json, const struct table *table);
/* The fields of one such object. */
void json_row_fields(struct json *json, const struct table *table, size_t row);
/* One {"note":...,"hint":...} per note. */
void json_note_rows(struct json *json, const struct notes *notes);
/* An array of strings, each a note and its remedy. */
void json_note_strings(struct json *json, const char *key, const struct notes *notes);

#pragma GCC visibility pop
