/*
 * Made-up addresses for the code of a simulation, which knows only where each instruction was
 * linked. An object has the same place in every process. One thread.
 */
#pragma once

#include "cmd/simulate/simulation.h"
#include "data/record.h"

struct layout {
	const struct interner *objects;
	VECTOR(struct placed_object) placed; /* by id */
};

/* Borrows the paths. */
void layout_init(struct layout *layout, const struct interner *objects);
/* Returns the site's address, and a mapping that holds it and borrows its path. */
uint64_t layout_place(const struct layout *layout, const struct simulated_site *site,
		      struct mapping *mapping);
/* Notes the objects that were written after `started_ns`, on the real-time clock. */
void layout_explain(const struct layout *layout, uint64_t started_ns, struct notes *notes);
void layout_release(struct layout *layout);
