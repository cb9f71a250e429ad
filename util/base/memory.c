/* Allocators that abort when memory runs out, and arenas. */
#include "base/memory.h"

#include <stdalign.h>
#include <stdint.h>
#include <stdio.h>

#define FIRST_BLOCK_SIZE 1024
#define LARGEST_BLOCK_SIZE (256 * 1024)

struct arena_block {
	struct arena_block *next;
	size_t size;
	alignas(max_align_t) char bytes[];
};

static void *checked(void *memory)
{
	if (!memory) {
		fputs("pmt: out of memory\n", stderr);
		abort();
	}
	return memory;
}

void *xmalloc(size_t size)
{
	return checked(malloc(MAX(size, 1)));
}

void *xcalloc(size_t count, size_t size)
{
	return checked(calloc(MAX(count, 1), MAX(size, 1)));
}

void *xreallocarray(void *memory, size_t count, size_t size)
{
	return checked(reallocarray(memory, MAX(count, 1), MAX(size, 1)));
}

char *xstrdup(const char *text)
{
	return checked(strdup(text));
}

char *xstrndup(const char *text, size_t length)
{
	return checked(strndup(text, length));
}

char *xvasprintf(const char *format, va_list values)
{
	char *text;

	return checked(vasprintf(&text, format, values) < 0 ? NULL : text);
}

char *xasprintf(const char *format, ...)
{
	va_list values;

	va_start(values, format);
	char *text = xvasprintf(format, values);
	va_end(values);
	return text;
}

/* Blocks double, so that a small arena stays small and a large one rarely calls malloc. */
static void *arena_carve(struct arena *arena, size_t size, size_t alignment)
{
	size_t padding = -(uintptr_t)arena->free & (alignment - 1);

	if (!arena->blocks || padding > arena->left || size > arena->left - padding) {
		size_t usual = arena->blocks ? MIN(2 * arena->blocks->size, LARGEST_BLOCK_SIZE) :
					       FIRST_BLOCK_SIZE;
		size_t block_size = MAX(size, usual);
		struct arena_block *block = xmalloc(sizeof(*block) + block_size);

		block->next = arena->blocks;
		block->size = block_size;
		*arena = (struct arena){ block, block->bytes, block_size };
		padding = 0;
	}
	arena->free += padding + size;
	arena->left -= padding + size;
	return arena->free - size;
}

void *arena_alloc(struct arena *arena, size_t size)
{
	return memset(arena_carve(arena, size, alignof(max_align_t)), 0, size);
}

void *arena_copy(struct arena *arena, const void *bytes, size_t size)
{
	void *copy = arena_carve(arena, size, alignof(max_align_t));

	return size ? memcpy(copy, bytes, size) : copy;
}

char *arena_strdup(struct arena *arena, const char *text)
{
	return text ? arena_strndup(arena, text, strlen(text)) : NULL;
}

char *arena_strndup(struct arena *arena, const char *text, size_t length)
{
	size_t kept = length ? strnlen(text, length) : 0;
	char *copy = arena_carve(arena, kept + 1, 1);

	copy[kept] = '\0';
	return kept ? memcpy(copy, text, kept) : copy;
}

char *arena_printf(struct arena *arena, const char *format, ...)
{
	va_list values;

	va_start(values, format);
	OWNED_MEMORY char *text = xvasprintf(format, values);
	va_end(values);
	return arena_strdup(arena, text);
}

void arena_release(struct arena *arena)
{
	while (arena->blocks) {
		struct arena_block *block = arena->blocks;

		arena->blocks = block->next;
		free(block);
	}
	*arena = (struct arena){ 0 };
}
