/* Sort keys as columns, and their values as cells. */
#pragma once

#include "profile/query.h"
#include "table/table.h"

extern const struct column key_columns[SORT_KEY_COUNT];

struct cell *table_add_key(struct table *table, const struct key_value *value);
