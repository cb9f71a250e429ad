/* Prints list --explain: one block, or one object, per counter. The caller checks the stream. */
#pragma once

#include "base/table/text.h"
#include "pmu/event/event.h"

void explain_write_text(const struct event_list *list, struct host *host,
			const struct text_output *out);
void explain_write_json(const struct event_list *list, struct host *host, FILE *file);
