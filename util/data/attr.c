/* Converts perf_event_attr between files and the host, in either byte order. */
#include "data/attr.h"

#include "data/format.h"

#define FLAGS_OFFSET (offsetof(struct perf_event_attr, read_format) + sizeof(uint64_t))

/* The widths of the fields, from `type` to `sig_data`. Each later one is a word. */
static const uint8_t widths[] = {
	4, 4, 8, 8, 8, 8, 8, 4, 4, 8, 8, 8, 8, 4, 4, 8, 4, 2, 2, 4, 4, 8
};

static void reverse_bytes(uint8_t *bytes, size_t size)
{
	for (size_t i = 0; i < size / 2; i++) {
		uint8_t first = bytes[i];

		bytes[i] = bytes[size - 1 - i];
		bytes[size - 1 - i] = first;
	}
}

/* A big-endian compiler fills the same bytes with bit fields, but each from its other end. */
static void reverse_bits(uint8_t *bytes, size_t size)
{
	for (size_t i = 0; i < size; i++) {
		unsigned reversed = 0;

		for (unsigned bit = 0; bit < 8; bit++)
			reversed = reversed << 1 | (bytes[i] >> bit & 1);
		bytes[i] = reversed;
	}
}

static void swap_attr(struct perf_event_attr *attr)
{
	uint8_t *bytes = (uint8_t *)attr;

	for (size_t i = 0, offset = 0, width; offset < sizeof(*attr); i++, offset += width) {
		width = i < ARRAY_SIZE(widths) ? widths[i] : sizeof(uint64_t);
		if (offset == FLAGS_OFFSET)
			reverse_bits(bytes + offset, width);
		else
			reverse_bytes(bytes + offset, width);
	}
}

/* precise_ip is the only field of two bits, and reverse_bits() has swapped them. */
static void reverse_precision(struct perf_event_attr *attr)
{
	attr->precise_ip = (attr->precise_ip & 1) << 1 | attr->precise_ip >> 1;
}

void attr_read(struct cursor bytes, struct perf_event_attr *attr)
{
	memset(attr, 0, sizeof(*attr));
	cursor_copy(&bytes, attr, MIN(bytes.left, sizeof(*attr)));
	if (bytes.swap) {
		swap_attr(attr);
		reverse_precision(attr);
	}
	attr->size = sizeof(*attr);
}

void attr_write(struct packer p, const struct perf_event_attr *attr)
{
	struct perf_event_attr written = *attr;

	written.size = WRITTEN_ATTR_SIZE;
	if (p.swap) {
		reverse_precision(&written);
		swap_attr(&written);
	}
	pack_padded(p, &written, MIN(sizeof(written), WRITTEN_ATTR_SIZE), WRITTEN_ATTR_SIZE);
}
