/*
 * The symbols and source lines that a recording embeds for its sampled addresses, so that it can be
 * read without the binaries. Whoever fills one owns its memory.
 */
#pragma once

#include "base/vector.h"
#include "data/dso_id.h"

/* A modification time that means: no file can be shown to be the one that ran. */
#define MODIFIED_UNKNOWABLE UINT64_MAX

struct embedded_symbol {
	uint64_t file_offset, size;
	const char *name; /* as the linker knows it */
};

/* One source frame. They are sorted by offset, and those of one offset innermost first. */
struct embedded_frame {
	uint64_t file_offset;
	const char *function, *path;
	uint32_t line;
};

struct embedded_dso {
	const char *path;
	struct dso_id identity; /* as in its mappings, which lack the time */
	const char *problem, *hint; /* why some names are missing and what to do, or NULL */
	struct embedded_symbol *symbols;
	size_t symbol_count;
	struct embedded_frame *frames;
	size_t frame_count;
};

VECTOR_TYPE(embedded_dsos, struct embedded_dso);
