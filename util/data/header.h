/*
 * Reads the header, the attrs and the feature sections of a perf.data file: everything but its
 * records. It borrows the input, and the recording owns what is read. One thread.
 */
#pragma once

#include "data/input.h"
#include "data/read_status.h"
#include "data/recording.h"

/* Afterwards the input is at the first record, and ends at the last. */
bool header_read(struct input *input, struct recording *recording, struct read_status *status,
		 struct error *err);
/* Adds one event and its ids, from the attr section or a pipe, unless that exceeds a limit. */
void header_add_event(struct evlist *evlist, struct read_status *status, struct cursor attr,
		      struct cursor ids);
/* Reads one feature section, from a file or a pipe. */
void header_add_feature(struct recording *recording, struct read_status *status, uint64_t number,
			struct cursor body);
