/*
 * What this machine lets this process measure, and what would bring more. All but the right to
 * watch the whole system is found by trying, on the calling thread. A survey starts as { 0 } and
 * owns all that it points to. For the main thread.
 */
#pragma once

#include "pmu/counter/open_error.h"

enum sampling {
	SAMPLING_REFUSED,
	SAMPLING_SILENT, /* the event opens, and no sample arrives */
	SAMPLING_WORKS,
};

struct sampling_trial {
	enum sampling result;
	const char *reason; /* why it was refused */
};

struct host_check {
	struct host *host; /* the real one, whatever model was chosen */
	struct permissions permissions;
	bool counts_user, counts_kernel, counts_system;
	bool has_watchdog_setting, watchdog_is_on;
	struct sampling_trial cycles;
	struct sampling_trial clock; /* tried only if cycles give no samples */
	struct strings remedies; /* each once */
	struct arena arena;
};

bool host_check_run(struct host_check *survey, struct error *err);
/* Takes from `notes` the hints that are among the remedies. */
void host_check_drop_repeated_hints(const struct host_check *survey, struct notes *notes);
void host_check_release(struct host_check *survey);
