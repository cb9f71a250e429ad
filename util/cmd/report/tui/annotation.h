/* The page of one annotated function. For the main thread. */
#pragma once

#include "cmd/report/tui/screen.h"
#include "profile/query.h"

/* Opens at the hottest instruction, and returns when the user leaves. */
bool annotation_show(struct screen *screen, const struct query *query, size_t event,
		     const struct frame *frame, struct error *err);
