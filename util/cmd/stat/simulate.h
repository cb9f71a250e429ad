/* Counts events by simulation, for stat and compare --simulate. For the main thread. */
#pragma once

#include "cmd/simulate/simulation.h"
#include "cmd/stat/run.h"

/* Borrows `caches`. The producer counts the whole of a command. */
struct count_producer simulated_counting(const struct cache_config *caches);
