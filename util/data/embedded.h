/* The names of sampled code, as a recording carries them. Whoever fills one owns its memory. */
#pragma once

#include "base/vector.h"
#include "data/dso_id.h"

/* In place of a modification time: no file can be shown to be the one that ran. */
#define MODIFIED_UNKNOWABLE UINT64_MAX

struct embedded_symbol {
	uint64_t file_offset, size;
	const char *name; /* as the linker knows it */
};

/* As a source frame. Those of one offset are neighbours, innermost first, and offsets ascend. */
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
