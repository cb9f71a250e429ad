/*
 * What this host lets this process measure, and what would allow more. All but system-wide access
 * is found by trying it on the calling thread. A host_check starts as { 0 } and owns all that it
 * points to. For the main thread.
 */
#pragma once

#include "pmu/counter/open_error.h"

enum sampling {
	SAMPLING_REFUSED,
	SAMPLING_SILENT, /* the event opens, and no sample arrives */
	SAMPLING_WORKS,
};

struct sampling_probe {
	enum sampling result;
	const char *reason; /* why it was refused */
};

struct host_check {
	struct host *host; /* the real host, whatever --model says */
	struct permissions permissions;
	bool counts_user, counts_kernel, counts_system;
	bool has_watchdog_setting, watchdog_is_on;
	struct sampling_probe cycles;
	struct sampling_probe clock; /* tried only if cycles give no samples */
	struct strings remedies; /* without duplicates */
	struct arena arena;
};

bool host_check_run(struct host_check *check, struct error *err);
/* Removes from `notes` the hints that are among the remedies. */
void host_check_drop_repeated_hints(const struct host_check *check, struct notes *notes);
void host_check_release(struct host_check *check);
