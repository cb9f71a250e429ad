/*
 * How each row of a merged profile varies between the inputs, which is what shows imbalance. For
 * the query's thread.
 */
#pragma once

#include "profile/query.h"

/*
 * Sets `range` in every row and `has_ranges`, if the profile was merged with DETAIL_RANGE and is
 * not split by input. An input that has the row's event but not the row counts as 0.
 */
void query_find_ranges(struct query *query);
