/* Finds the path to the bottleneck in each TopDown tree. It owns nothing. Any thread. */
#pragma once

#include "cmd/stat/metric_result.h"

/* The results are sorted with the largest tree first, and parents before their children. */
void bottleneck_mark(struct metric_results *results);
/* Whether the node's core PMU did too little of the work to be searched for a bottleneck. */
bool metric_tree_is_minor(const struct metric_results *results, const struct metric_result *node);
