/* Prints the tables that are in use, and the result of an import. The caller checks the stream. */
#pragma once

#include "base/table/text.h"
#include "cmd/events/import.h"
#include "pmu/host/host.h"

/* `is_for_all` adds the tables of other CPUs. Damaged ones get a note in the host's tables. */
void events_write_tables(struct host *host, bool is_for_all, bool as_json,
			 const struct text_output *out);
void events_write_import(struct import *import, const char *folder, struct host *host,
			 const struct text_output *out);
