/* What the views of a profile share: sort keys as columns and cells, and the marks of an event. */
#pragma once

#include "base/table/json.h"
#include "profile/query.h"

#define PERCENT_DECIMALS 2
/* From this share on, a row stands out. */
#define HOT_PERCENT 5.0

extern const struct column key_columns[SORT_KEY_COUNT];

struct cell *table_add_key(struct table *table, const struct key_value *value);
/* The keys that follow an event's name, and say what profile_event_label() does. */
void json_event_marks(struct json *json, const struct profile_event *event);
