/*
 * A location as views show it: one frame for its function, and one more for each function that was
 * inlined there. Each location is looked up once, on first use, and equal frames share an id. Set
 * `symbolizer.profile` and `details`, and zero the rest. It owns its text, and equal texts have one
 * address. One thread.
 */
#pragma once

#include "base/strbuf.h"
#include "profile/symbolize.h"

#define CUT_STACK_NAME "[cut stack]"
#define UNKNOWN_NAME "[unknown]"
#define UNKNOWN_IN_FORMAT "[unknown in %s]"

/* A mark is a location that is not code, such as [off-cpu]. Returns its name, or else NULL. */
const char *location_mark(struct location place);
/* A mark is shown as its own dso, except skid, which is code in an unknown dso. */
const char *mark_dso_name(const char *mark);

/* What frames tell apart besides dsos. Nothing is read for one that is left out. */
enum frame_detail {
	FRAME_FUNCTION = 1 << 0,
	FRAME_INLINED = 1 << 1,
	FRAME_LINE = 1 << 2,
};

/* A function or line that is not known reads "[unknown in MODULE]". One not asked for is NULL. */
struct frame {
	const char *dso, *function;
	const char *line; /* "file.c:12"; in a caller, that of the call */
	const struct dso *source; /* the first dso that it was seen in */
	bool inlined;
	bool lacks_function, lacks_line;
};

/* Frame ids, outermost first. There is at least one. */
struct frame_list {
	const uint32_t *at;
	size_t len;
};

struct frames {
	struct symbolizer symbolizer;
	unsigned details;
	VECTOR(struct frame) all; /* by id */
	VECTOR(struct frame_list) lists; /* by location */
	struct interner texts, keys;
	struct hashmap text_by_address, location_by_function;
	struct strbuf scratch;
	struct arena arena;
};

struct frame_list frames_at(struct frames *frames, uint32_t location);
/* Notes how much of each event lacks the details that were asked for, and why. */
void frames_add_notes(struct frames *frames, struct notes *notes);
void frames_release(struct frames *frames);
