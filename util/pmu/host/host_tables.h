/* The CPU tables that apply to a host. The host owns what these return. One thread. */
#pragma once

#include "pmu/host/host.h"

#define IMPORT_LINUX "'pmt events import PATH' takes them from its source (Debian: linux-source)"

/*
 * Whether the table is for the host's CPU, and for the kind of core that `pmu` counts. `pmu` is
 * NULL for any kind.
 */
bool host_table_applies(struct host *host, const struct cpu_table *table, const struct pmu *pmu);

struct host_event_table {
	const struct event_table *events;
	const struct cpu_table *entry;
};

VECTOR_TYPE(host_event_tables, struct host_event_table);

/* Appends the tables of TABLE_CORE or TABLE_UNCORE that apply, in their order of precedence. */
void host_event_tables_find(struct host_event_tables *found, struct host *host,
			    enum table_kind kind, const struct pmu *pmu);
/* How many general counters a core PMU has, or 0 if no table says. `pmu` may be NULL. */
unsigned host_general_counters(struct host *host, const struct pmu *pmu);

/*
 * The command that would get this CPU's vendor tables, or NULL if they are there already or none
 * is known. It is a constant.
 */
const char *host_import_advice(struct host *host, enum table_kind kind);
/* Adds that advice to an error, with any files of tables that were passed over. */
void host_hint_tables(struct host *host, enum table_kind kind, struct error *err);

static inline void host_event_tables_release(struct host_event_tables *tables)
{
	vector_release(tables);
}
