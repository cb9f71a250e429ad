/*
 * Ownership, shown where a variable is declared. A plain pointer is borrowed.
 *
 *	OWNED(symtab) *symbols = symtab_new();	 symtab_free() at the end of the scope
 *	SCOPED(strbuf) line = { 0 };		 strbuf_release()
 *	OWNED_MEMORY char *path = xasprintf(...); free()
 *	OWNED_FD int fd = open(...);		 close(), unless negative
 *
 * Do not mix these with goto in one function.
 */
#pragma once

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define OWNED(type) __attribute__((cleanup(type##_cleanup))) struct type
#define SCOPED(type) __attribute__((cleanup(type##_release))) struct type
#define OWNED_MEMORY __attribute__((cleanup(memory_cleanup)))
#define OWNED_FD __attribute__((cleanup(fd_cleanup)))

/* Follows the declaration of type_free(), which must accept NULL. */
#define DEFINE_OWNED(type)                                     \
	static inline void type##_cleanup(struct type **owner) \
	{                                                      \
		type##_free(*owner);                           \
	}                                                      \
	struct type

/* Hands on the pointer that `owner` points to, and leaves NULL behind. */
static inline void *take(void *owner)
{
	void *taken, *nothing = NULL;

	memcpy(&taken, owner, sizeof(taken));
	memcpy(owner, &nothing, sizeof(nothing));
	return taken;
}

static inline int take_fd(int *owner)
{
	int taken = *owner;

	*owner = -1;
	return taken;
}

static inline void memory_cleanup(void *owner)
{
	free(take(owner));
}

/* Keeps errno, so that a function can return a failure through its own clean-up. */
static inline void fd_cleanup(int *owner)
{
	int cause = errno;

	if (*owner >= 0)
		close(take_fd(owner));
	errno = cause;
}
