/* Shows how much of the recordings has been read. */
#include "cmd/common/load_progress.h"

#include <sys/stat.h>

#include "base/clock.h"

#define DELAY_NS (300 * NS_PER_MS)

static void update(struct load_progress *hook, uint64_t offset)
{
	struct load_progress_line *reading = (struct load_progress_line *)hook;

	/* A smaller offset than the last means that the next file has begun. */
	reading->done += offset - (offset >= reading->last_offset ? reading->last_offset : 0);
	reading->last_offset = offset;
	progress_update(&reading->line, reading->done, reading->total);
}

void load_progress_line_init(struct load_progress_line *reading, const struct strings *paths)
{
	*reading = (struct load_progress_line){ .hook = { update } };
	progress_init(&reading->line, "reading", DELAY_NS);
	for (size_t i = 0; i < paths->len && reading->line.out.width; i++) {
		struct stat status;

		if (stat(paths->at[i], &status) == 0 && S_ISREG(status.st_mode))
			reading->total += (uint64_t)status.st_size;
	}
}

void load_progress_line_release(struct load_progress_line *reading)
{
	progress_release(&reading->line);
}
