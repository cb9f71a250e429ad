/* A catalog of events, where `probes[i]` is what came of opening entry i. */
#pragma once

#include "event/catalog.h"
#include "table/text.h"
#include "target/counter.h"

/* One table per kind. */
void list_write_text(const struct catalog *catalog, const struct counter *probes,
		     const struct text_output *out);
/* The ways to name an event that no catalog holds. */
void list_write_syntax(const struct text_output *out);
/* One array, with an object per event. */
void list_write_json(const struct catalog *catalog, const struct counter *probes, FILE *file);
