/* Simulation as a producer of counts. For the main thread. */
#pragma once

#include "cmd/simulate/simulation.h"
#include "cmd/stat/run.h"

/* It borrows the geometry, and counts the whole of a command. */
struct count_producer simulated_counting(const struct cache_config *geometry);
