/*
 * Stores structs without pointers, by a description of their fields. The encoding is the size of a
 * pool of strings, the pool, and then the fields depth first, all little-endian. Any thread.
 */
#pragma once

#include <stdbool.h>

#include "base/strbuf.h"

enum field_type {
	FIELD_END,
	FIELD_NUMBER, /* `size` bytes: an integer, an enum or a double */
	FIELD_FLAG, /* one byte */
	FIELD_CHARS, /* an array of `size` characters that ends in NUL */
	FIELD_TEXT, /* 4 bytes: an offset in the pool, or 0 for NULL */
	FIELD_NAME, /* the same, but never NULL */
	/* A pointer to structs that end at one whose first field is 0. Stored with a count. */
	FIELD_LIST,
};

struct field {
	enum field_type type;
	size_t offset, size; /* of a list, the size of an element */
	const struct field *element; /* of a list */
};

/* `fields` ends in { 0 }. */
void schema_encode(const struct field *fields, const void *object, struct strbuf *out);
/* Fills the zeroed `object`. Fails unless `bytes` is exactly one such encoding. */
bool schema_decode(const struct field *fields, const void *bytes, size_t size, struct arena *arena,
		   void *object);
