/*
 * What the formats share: one list of frames for a profile and its base. With a base, frames
 * pair by function alone, since a rebuild may rename a binary or inline differently. Without
 * one, they are numbered as in the tree. It borrows the export. One thread.
 */
#pragma once

#include "cmd/export/export.h"

enum flame_kind {
	FLAME_USER,
	FLAME_INLINED,
	FLAME_KERNEL,
	FLAME_OFF_CPU,
	FLAME_UNKNOWN,
	FLAME_CUT,
	FLAME_UNSAMPLED,
	FLAME_KIND_COUNT,
};

struct flame_frame {
	const char *name, *dso;
	enum flame_kind kind;
};

struct flame_side {
	const struct export_tree *tree; /* NULL in the base if there is none */
	struct ids frame_ids; /* from the tree's frames to the flame's */
};

struct flame {
	const struct export *export;
	VECTOR(struct flame_frame) frames;
	struct flame_side now, base;
	struct arena arena;
};

void flame_init(struct flame *flame, const struct export *export);
void flame_release(struct flame *flame);

static inline const struct profile_event *flame_event(const struct flame_side *side, size_t event)
{
	return &side->tree->profile->events.at[event];
}

/* Whether every occurrence was counted, so that a number of samples says nothing more. */
static inline bool flame_is_exact(const struct profile_event *event)
{
	return profile_event_is_simulated(event) || event->period == event->samples;
}
