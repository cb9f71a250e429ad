/* The opposite of a cursor: appends numbers to a buffer that it borrows, in either byte order. */
#pragma once

#include "base/cursor.h"
#include "base/strbuf.h"

struct packer {
	struct strbuf *out;
	bool swap;
};

static inline void pack_u16(struct packer p, uint16_t value)
{
	value = p.swap ? bswap_16(value) : value;
	strbuf_add(p.out, &value, sizeof(value));
}

static inline void pack_u32(struct packer p, uint32_t value)
{
	value = p.swap ? bswap_32(value) : value;
	strbuf_add(p.out, &value, sizeof(value));
}

static inline void pack_u64(struct packer p, uint64_t value)
{
	value = p.swap ? bswap_64(value) : value;
	strbuf_add(p.out, &value, sizeof(value));
}

static inline void pack_zeros(struct packer p, size_t size)
{
	memset(strbuf_extend(p.out, size), 0, size);
}

/* Appends `size` bytes, and zeros up to `padded_size`. */
static inline void pack_padded(struct packer p, const void *bytes, size_t size, size_t padded_size)
{
	strbuf_add(p.out, bytes, size);
	pack_zeros(p, padded_size - size);
}
