/* The times and CPUs at which a recording has samples. It starts as { 0 }. One thread. */
#pragma once

#include "profile/filter.h"

struct sample_extent {
	uint64_t samples, first_ns, last_ns;
	struct cpuset cpus;
	bool has_unsampled;
};

void sample_extent_add(struct sample_extent *extent, const struct record *sample);
/* Notes where the samples are, for a filter whose times and CPUs have left none. */
void sample_extent_add_notes(const struct sample_extent *extent, const struct filter *filter,
			     struct notes *notes);
/* Notes what choosing times and CPUs does to the part that no sample covers. */
void sample_extent_note_unsampled(const struct sample_extent *extent, const struct filter *filter,
				  struct notes *notes);
void sample_extent_release(struct sample_extent *extent);
