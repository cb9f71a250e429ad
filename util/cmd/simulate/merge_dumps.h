/*
 * Makes tasks of the dumps in a spool, counting each cost once, and says what is missing. The
 * simulation owns all that it adds. One thread.
 */
#pragma once

#include "cmd/simulate/dump_dir.h"
#include "cmd/simulate/simulation.h"

/* Marks the result partial if one of its objects can have told callgrind not to count. */
void simulation_check_objects(struct simulation *simulation);
/* Fails if valgrind gave up before any result. */
bool simulation_merge_dumps(struct simulation *simulation, const struct simulation_request *request,
			    const struct dump_dir *dump_dir, struct error *err);
