/*
 * A file of CPU tables, whose checksums all pass. What decodes must encode and decode again.
 * libFuzzer: -runs=20000 -max_len=8192
 */
#include "arch/table.h"
#include "inputs.h"

#define DIRECTORY_CHECKSUM_OFFSET 16

static uint32_t no_checksum(uint32_t start, const void *bytes, size_t size)
{
	(void)bytes, (void)size;
	return start;
}

static void use_events(const struct event_table *table)
{
	for (size_t i = 0; i < table->count; i++) {
		const struct table_event *found = event_table_find(table, table->events[i].name);

		REQUIRE(!found || str_equal_nocase(found->name, table->events[i].name));
	}
}

static void use_metrics(const struct metric_set *set)
{
	metric_set_depth(set);
	metric_set_for_each(metric, set) {
		metric_set_find(set, metric->name);
		metric_is_in_group(metric, "Factory");
	}
}

static void use_table(struct cpu_table table, struct arena *arena)
{
	struct cpu_identity cpu = { ARCH_X86_64, "GenuineIntel", 6, 0xf1 };

	cpu_ranges_include(table.cpus, &cpu);
	table.checksum = 0;

	const void *body = cpu_table_decode(&table, no_checksum, arena);

	if (!body)
		return;
	if (table.kind == TABLE_METRICS)
		use_metrics(body);
	else
		use_events(body);
	cpu_table_encode(&table, body, arena);
	REQUIRE(cpu_table_decode(&table, NULL, arena));
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	OWNED_MEMORY char *file = memcpy(xmalloc(size + !size), bytes, size);
	SCOPED(cpu_tables) tables = { 0 };
	SCOPED(arena) arena = { 0 };
	struct error err = { 0 };

	if (size >= DIRECTORY_CHECKSUM_OFFSET + sizeof(uint32_t))
		memset(file + DIRECTORY_CHECKSUM_OFFSET, 0, sizeof(uint32_t));
	if (!table_file_read(file, size, no_checksum, &arena, &tables, &err))
		REQUIRE(error_is_set(&err) && !tables.len);
	vector_for_each(const struct cpu_table, table, &tables)
		use_table(*table, &arena);
	return 0;
}
