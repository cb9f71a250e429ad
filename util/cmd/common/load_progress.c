#include "cmd/common/load_progress.h"

#include <sys/stat.h>

#include "base/clock.h"

#define DELAY_NS (300 * NS_PER_MS)

static void update(struct load_progress *hook, uint64_t offset)
{
	struct reading_line *reading = (struct reading_line *)hook;

	/* An offset that falls is in the next file. */
	reading->done += offset - (offset >= reading->last_offset ? reading->last_offset : 0);
	reading->last_offset = offset;
	progress_update(&reading->line, reading->done, reading->total);
}

void reading_line_init(struct reading_line *reading, const struct strings *paths)
{
	*reading = (struct reading_line){ .hook = { update } };
	progress_init(&reading->line, "reading", DELAY_NS);
	for (size_t i = 0; i < paths->len && reading->line.out.width; i++) {
		struct stat status;

		if (stat(paths->at[i], &status) == 0 && S_ISREG(status.st_mode))
			reading->total += (uint64_t)status.st_size;
	}
}

void reading_line_release(struct reading_line *reading)
{
	progress_release(&reading->line);
}
