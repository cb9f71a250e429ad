/* Fetches the vendor's files for one CPU, with curl. For the main thread. */
#pragma once

#include "cmd/events/import.h"

struct download_request {
	struct cpu_identity cpu;
	/* Each overrides what is pinned, or is NULL. */
	const char *url, *revision, *checksum;
	const char *folder; /* empty; the files are put there */
};

/* The importer whose files this CPU has, or NULL with the error set. */
const struct importer *download_source(const struct cpu_identity *cpu, struct error *err);
/* True if the CPU's files are known to have metrics. For Intel's, only the mapfile tells. */
bool download_has_metrics(const struct cpu_identity *cpu);
/* Fetches the files, checks them, and lists them for the import. */
bool download_files(const struct download_request *request, struct import *import,
		    struct error *err);
