/*
 * A bounds-checked reader of untrusted bytes, which it borrows and which need no alignment. After a
 * read past the end, `failed` stays set and later reads give zero, so a decoder checks only once.
 */
#pragma once

#include <byteswap.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

struct cursor {
	const uint8_t *at;
	size_t left;
	bool swap, failed;
};

static inline struct cursor cursor_over(const void *bytes, size_t size, bool swap)
{
	return (struct cursor){ .at = bytes, .left = size, .swap = swap };
}

/* Steps over `size` bytes and returns their address, or NULL if there are fewer. */
static inline const uint8_t *cursor_bytes(struct cursor *c, uint64_t size)
{
	const uint8_t *bytes = c->at;

	if (size > c->left || c->failed) {
		c->failed = true;
		c->left = 0;
		return NULL;
	}
	if (size)
		c->at += size;
	c->left -= size;
	return bytes;
}

/* As cursor_bytes(), for a count that comes from the input and may overflow a product. */
static inline const uint8_t *cursor_array(struct cursor *c, uint64_t count, size_t element_size)
{
	return cursor_bytes(c, count > c->left / element_size ? UINT64_MAX : count * element_size);
}

/* Steps over `size` bytes and returns a cursor over them, which has failed if this one has. */
static inline struct cursor cursor_split(struct cursor *c, uint64_t size)
{
	const uint8_t *bytes = cursor_bytes(c, size);

	return (struct cursor){ bytes, c->failed ? 0 : size, c->swap, c->failed };
}

static inline void cursor_copy(struct cursor *c, void *to, size_t size)
{
	const uint8_t *bytes = cursor_bytes(c, size);

	if (bytes)
		memcpy(to, bytes, size);
	else
		memset(to, 0, size);
}

static inline uint8_t cursor_u8(struct cursor *c)
{
	const uint8_t *byte = cursor_bytes(c, 1);

	return byte ? *byte : 0;
}

static inline uint16_t cursor_u16(struct cursor *c)
{
	uint16_t value;

	cursor_copy(c, &value, sizeof(value));
	return c->swap ? bswap_16(value) : value;
}

static inline uint32_t cursor_u32(struct cursor *c)
{
	uint32_t value;

	cursor_copy(c, &value, sizeof(value));
	return c->swap ? bswap_32(value) : value;
}

static inline uint64_t cursor_u64(struct cursor *c)
{
	uint64_t value;

	cursor_copy(c, &value, sizeof(value));
	return c->swap ? bswap_64(value) : value;
}

/* Steps over a string and its NUL. Gives "" if there is no NUL. */
static inline const char *cursor_string(struct cursor *c)
{
	const uint8_t *end = c->left ? memchr(c->at, '\0', c->left) : NULL;
	const uint8_t *text = cursor_bytes(c, end ? (uint64_t)(end - c->at) + 1 : UINT64_MAX);

	return text ? (const char *)text : "";
}
