#include "profile/columns.h"

const struct column key_columns[SORT_KEY_COUNT] = {
	[SORT_COMM] = { "comm", "Command", .cut = CUT_END },
	[SORT_PID] = { "pid", "PID", UNIT_ID },
	[SORT_TID] = { "tid", "TID", UNIT_ID },
	[SORT_CPU] = { "cpu", "CPU", UNIT_ID },
	[SORT_CPUTYPE] = { "cputype", "CPU type", .cut = CUT_MIDDLE },
	[SORT_INPUT] = { "input", "Input", .cut = CUT_MIDDLE },
	[SORT_DSO] = { "dso", "Module", .cut = CUT_END },
	[SORT_SYMBOL] = { "symbol", "Symbol", .cut = CUT_FUNCTION },
	[SORT_SRCLINE] = { "srcline", "Line", .cut = CUT_MIDDLE },
};

struct cell *table_add_key(struct table *table, const struct key_value *value)
{
	if (value->text)
		return table_add_text(table, value->text);
	if (value->number == NO_ID)
		return table_add_signed(table, -1);
	return table_add_integer(table, value->number);
}

void json_event_marks(struct json *json, const struct profile_event *event)
{
	json_string_if_set(json, "meaning", event->meaning);
	json_string(json, "requested", event->requested);
	json_flag(json, "simulated", profile_event_is_simulated(event));
	json_flag_if_set(json, "partial", event->origin == ORIGIN_SIMULATED_PART);
}
