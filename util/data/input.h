/* The bytes of a recording, in order: from a mapped file, or else through a buffer. One thread. */
#pragma once

#include "base/error.h"
#include "base/strbuf.h"

struct input {
	char *name; /* for messages: the path in quotes, or "standard input" */
	const uint8_t *at; /* the buffered bytes; a peek may move them unless they are mapped */
	size_t left;
	uint64_t offset; /* of `at` */
	int failure; /* the errno of a read that failed */

	const uint8_t *map; /* the whole file, or NULL */
	size_t map_size;
	int fd;
	struct strbuf buffer;
};

/* "-" is stdin. Call input_release() even if this fails. */
bool input_open(struct input *input, const char *path, struct error *err);
void input_release(struct input *input);

/* Copies an input that is still at its start to a temporary file, and maps that. */
bool input_copy_to_file(struct input *input, struct error *err);
/* Restricts a mapped input to `size` bytes from `offset`, or to those of them that exist. */
void input_select(struct input *input, uint64_t offset, uint64_t size);
/* Gives mapped pages back to the kernel. They stay readable. */
void input_evict(const struct input *input, const uint8_t *from, const uint8_t *to);

bool input_refill(struct input *input, size_t size);
/* Returns false if the input ends first. */
bool input_skip(struct input *input, uint64_t size);

/* Makes `size` bytes available at `at`. Returns false if fewer remain. */
static inline bool input_peek(struct input *input, size_t size)
{
	return input->left >= size || input_refill(input, size);
}

/* Consumes bytes that a peek has made available. */
static inline void input_advance(struct input *input, size_t size)
{
	input->at += size;
	input->left -= size;
	input->offset += size;
}
