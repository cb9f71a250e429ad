/* Strict parsing of numbers, and helpers for strings. Nothing here reads the locale. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <string.h>
#include <strings.h>

#include "base/vector.h"

static inline bool str_equal(const char *a, const char *b)
{
	return strcmp(a, b) == 0;
}

static inline bool str_equal_nocase(const char *a, const char *b)
{
	return strcasecmp(a, b) == 0;
}

/* Returns what follows `prefix`, or NULL if `text` does not start with it. */
const char *str_after(const char *text, const char *prefix);
bool str_ends_with(const char *text, const char *suffix);
const char *str_basename(const char *path);
/* Cuts white space off both ends, in place. */
char *str_trim(char *text);
/* Appends the trimmed, non-empty pieces of `text` between any of `separators`. */
void str_split(const char *text, const char *separators, struct arena *arena,
	       struct strings *pieces);

bool strings_have(const struct strings *strings, const char *text);
/* Appends `text`, which it borrows, unless an equal string is there. */
void strings_add_once(struct strings *strings, const char *text);

static inline const char *plural(uint64_t count)
{
	return count == 1 ? "" : "s";
}

/* Each takes the whole of `text`, and refuses a sign, white space and overflow. */
bool parse_digits(const char *text, size_t length, unsigned base, uint64_t *value);
/* Decimal, or hexadecimal after 0x. */
bool parse_u64(const char *text, uint64_t *value);
/* As parse_u64(), or with k, M or G for powers of 1000, as in 10k or 2.5M. */
bool parse_count(const char *text, uint64_t *value);
/* As parse_u64(), or with B, K, M or G (also KB, KiB...) for powers of 1024. */
bool parse_size(const char *text, uint64_t *bytes);
/* A finite number, which may be negative. */
bool parse_real(const char *text, double *value);
