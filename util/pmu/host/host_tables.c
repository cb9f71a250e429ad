/* Chooses the CPU tables for a host's PMUs, and says how to get those that are missing. */
#include "pmu/host/host_tables.h"

#include "base/str.h"

bool host_table_applies(struct host *host, const struct cpu_table *table, const struct pmu *pmu)
{
	if (pmu && table->pmu && !str_equal(table->pmu, host_core_kind(host, pmu)))
		return false;
	if (!table->cpus)
		return true;
	if (pmu || host_cpu(host)->arch != ARCH_ARM64 || !host_is_hybrid(host)) {
		struct cpu_identity cpu = host_cpu_of(host, pmu);

		return cpu_ranges_include(table->cpus, &cpu);
	}
	vector_for_each(const struct pmu, core, host_pmus(host))
		if (core->is_core && host_table_applies(host, table, core))
			return true;
	return false;
}

void host_event_tables_find(struct host_event_tables *found, struct host *host,
			    enum table_kind kind, const struct pmu *pmu)
{
	struct tables *tables = host_tables(host);
	const struct known_tables *all = tables_all(tables);

	known_tables_for_each(table, all) {
		if (table->entry.kind == kind && host_table_applies(host, &table->entry, pmu) &&
		    tables_load(tables, table))
			vector_push(found, (struct host_event_table){ table->body, &table->entry });
	}
}

unsigned host_general_counters(struct host *host, const struct pmu *pmu)
{
	SCOPED(host_event_tables) tables = { 0 };

	if (host_model(host))
		return host_model(host)->general_counters;
	host_event_tables_find(&tables, host, TABLE_CORE, pmu);
	vector_for_each(const struct host_event_table, table, &tables)
		if (table->events->general_counters)
			return table->events->general_counters;
	return 0;
}

static bool has_imported(struct host *host, enum table_kind kind)
{
	const struct known_tables *all = tables_all(host_tables(host));

	known_tables_for_each(table, all) {
		if (table->path && !table->is_damaged && table->entry.kind == kind &&
		    host_table_applies(host, &table->entry, NULL))
			return true;
	}
	return false;
}

const char *host_import_advice(struct host *host, enum table_kind kind)
{
	const struct cpu_identity *cpu = host_cpu(host);
	bool is_intel = str_equal_nocase(cpu->vendor, "GenuineIntel");
	bool is_arm = cpu->arch == ARCH_ARM64 && cpu->family == 0x41;

	/* A vendor's files come together, so any table of this CPU shows that they were read. */
	if (has_imported(host, kind) || has_imported(host, TABLE_CORE))
		return NULL;
	if (is_intel || is_arm || (amd_server_of(cpu) && !has_imported(host, TABLE_METRICS)))
		return "'pmt events download' gets this CPU's events and metrics";
	if (!cpu_ranges_include(zen_cpus, cpu) &&
	    (cpu->arch == ARCH_X86_64 || cpu->arch == ARCH_UNKNOWN || host_model(host)))
		return NULL;
	return "Linux has more events for this CPU: " IMPORT_LINUX;
}

void host_hint_tables(struct host *host, enum table_kind kind, struct error *err)
{
	const char *advice = host_import_advice(host, kind);

	vector_for_each(const struct note, note, &host_tables(host)->notes)
		error_hint(err, "%s", note->text);
	if (advice)
		error_hint(err, "%s", advice);
}
