/* Allocation that cannot fail: running out of memory aborts. Check a size from a file first. */
#pragma once

#include <stdarg.h>
#include <stddef.h>
#include <unistd.h>

#include "base/cleanup.h"
#include "base/macros.h"

void *xmalloc(size_t size);
void *xcalloc(size_t count, size_t size);
void *xreallocarray(void *memory, size_t count, size_t size);
char *xstrdup(const char *text);
char *xstrndup(const char *text, size_t length);
char *xasprintf(const char *format, ...) PRINTF_LIKE(1, 2);
char *xvasprintf(const char *format, va_list values) PRINTF_LIKE(1, 0);

/* Blocks that are freed together. Starts as { 0 }; what it hands out never moves. One thread. */
struct arena {
	struct arena_block *blocks;
	char *free;
	size_t left;
};

/* Returns zeroed memory, aligned for any type. */
void *arena_alloc(struct arena *arena, size_t size);
void *arena_copy(struct arena *arena, const void *bytes, size_t size);
/* NULL gives NULL. */
char *arena_strdup(struct arena *arena, const char *text);
char *arena_strndup(struct arena *arena, const char *text, size_t length);
char *arena_printf(struct arena *arena, const char *format, ...) PRINTF_LIKE(2, 3);
void arena_release(struct arena *arena);

static inline size_t page_bytes(void)
{
	return (size_t)sysconf(_SC_PAGESIZE);
}
