/*
 * A growing array that starts as { 0 }. Growth moves the elements, so keep indexes, not pointers,
 * across a push. The macros evaluate `v` more than once.
 */
#pragma once

#include <stdint.h>

#include "base/memory.h"

/* clang-format off */
#define VECTOR(type) struct { type *at; size_t len, cap; }
#define VECTOR_TYPE(name, type) struct name { type *at; size_t len, cap; }
/* clang-format on */

/* Makes room for `extra` more elements. */
#define vector_reserve(v, extra)                                                      \
	((v)->at && (v)->cap - (v)->len >= (extra) ?                                  \
		 (void)0 :                                                            \
		 (void)((v)->at = vector_grow((v)->at, &(v)->cap, (v)->len + (extra), \
					      sizeof(*(v)->at))))
/* Appends a value, which may be a compound literal. */
#define vector_push(v, ...) \
	(vector_reserve(v, 1), (v)->at[(v)->len] = (__VA_ARGS__), (void)(v)->len++)
/* Appends a zeroed element and returns its address. */
#define vector_add(v)                                                           \
	(vector_reserve(v, 1), memset(&(v)->at[(v)->len], 0, sizeof(*(v)->at)), \
	 &(v)->at[(v)->len++])
#define vector_last(v) (&(v)->at[(v)->len - 1])
#define vector_sort(v, compare) \
	((v)->len > 1 ? qsort((v)->at, (v)->len, sizeof(*(v)->at), compare) : (void)0)
#define vector_release(v) (free((v)->at), (v)->at = NULL, (void)((v)->len = (v)->cap = 0))

/* vector_for_each(const struct event, event, &list->events) declares the pointer `event`. */
#define vector_for_each(type, item, v) \
	for (type *item = (v)->at; (v)->len && item < (v)->at + (v)->len; item++)

void *vector_grow(void *elements, size_t *cap, size_t wanted, size_t element_size);

/* Borrowed strings. */
VECTOR_TYPE(strings, const char *);
/* Indexes, or any other small numbers. */
VECTOR_TYPE(ids, uint32_t);

static inline void strings_release(struct strings *strings)
{
	vector_release(strings);
}

static inline void ids_release(struct ids *ids)
{
	vector_release(ids);
}
