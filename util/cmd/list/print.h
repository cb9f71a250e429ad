/* Prints a catalog of events, and whether each opens. The caller checks the stream. */
#pragma once

#include "base/table/text.h"
#include "cmd/list/probe.h"

/* One table per kind. An overview ends with the ways to name an event that no catalog holds. */
void list_write_text(const struct probed_catalog *probed, const struct text_output *out);
/* One array, with an object per event and per unit mask. */
void list_write_json(const struct probed_catalog *probed, struct host *host, FILE *file);
