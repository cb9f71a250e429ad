/* Where an instruction comes from in the source, with the functions that were inlined there. */
#pragma once

#include <stddef.h>
#include <stdint.h>

struct source_frame {
	const char *function; /* demangled; NULL in the last frame, which the symbol names */
	const char *path; /* as full as the compiler knew it, or NULL */
	uint32_t line; /* of the instruction in the first frame, else of the call; 0 if unknown */
	/* In code that functions share, the lines of the others, as in "b.c:7 | c.c:2"; or NULL. */
	const char *other_lines;
};

/* Innermost first: each function that was inlined, then the one that holds them. */
struct source_frames {
	const struct source_frame *at;
	size_t len;
};
