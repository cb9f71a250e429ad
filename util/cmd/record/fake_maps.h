/*
 * Made-up addresses for the code of a simulation, which knows only where each instruction was
 * linked. An object has the same address in every process. One thread.
 */
#pragma once

#include "cmd/simulate/simulation.h"
#include "data/record.h"

struct fake_maps {
	const struct interner *objects;
	VECTOR(struct placed_object) placed; /* by id */
};

/* Borrows the paths. */
void fake_maps_init(struct fake_maps *maps, const struct interner *objects);
/* Returns the site's address, and a mapping that holds it and borrows its path. */
uint64_t fake_maps_place(const struct fake_maps *maps, const struct simulated_site *site,
			 struct mapping *mapping);
/* Notes the objects that were written after `started_ns`, on the real-time clock. */
void fake_maps_add_notes(const struct fake_maps *maps, uint64_t started_ns, struct notes *notes);
void fake_maps_release(struct fake_maps *maps);
