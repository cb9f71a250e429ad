/*
 * Merges the dumps of a run into tasks, counting each cost once, and notes what is missing. The
 * simulation owns all that is added. One thread.
 */
#pragma once

#include "cmd/simulate/dump_dir.h"
#include "cmd/simulate/simulation.h"

/* Marks the result partial if an object contains a request to turn callgrind's counting off. */
void simulation_check_objects(struct simulation *simulation);
/* Fails if valgrind gave up before any result. */
bool simulation_merge_dumps(struct simulation *simulation, const struct simulation_request *request,
			    const struct dump_dir *dump_dir, struct error *err);
