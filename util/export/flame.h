/*
 * What the flame graphs share: one list of frames for a profile and its base. With a base, frames
 * pair by function alone, since a rebuild may rename a binary or inline differently. It borrows
 * the export's names. One thread.
 */
#pragma once

#include "export/export.h"

enum flame_kind {
	FLAME_USER,
	FLAME_INLINED,
	FLAME_KERNEL,
	FLAME_OFF_CPU,
	FLAME_UNKNOWN,
	FLAME_CUT,
	FLAME_KIND_COUNT,
};

struct flame_frame {
	const char *name, *module;
	enum flame_kind kind;
};

struct flame_side {
	const struct export_tree *tree; /* NULL in the base if there is none */
	struct ids frame_ids; /* from the tree's frames to the flame's */
};

struct flame {
	VECTOR(struct flame_frame) frames;
	struct flame_side now, base;
};

void flame_init(struct flame *flame, const struct export *export);
void flame_release(struct flame *flame);

static inline const struct profile_event *flame_event(const struct flame_side *side, size_t event)
{
	return &side->tree->profile->events.at[event];
}

/* The event of the base that can be compared with `event`, or SIZE_MAX. */
size_t flame_base_event(const struct flame *flame, size_t event);
/* Whether every occurrence was counted, on both sides, so that there is no sampling noise. */
bool flame_is_exact(const struct flame *flame, size_t event);
/* From -1 (gone) to 1 (new), and 0 within sampling noise. The event must have a base. */
double flame_change(const struct flame *flame, size_t event, struct cost now, struct cost base);
