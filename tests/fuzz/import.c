/*
 * Vendors' files, through every importer, to tables that must read back. Each file starts with a
 * form feed and a letter that chooses its name.
 * libFuzzer: -runs=3000 -max_len=8192
 */
#include "cmd/events/source.h"
#include "inputs.h"
#include "pmu/host/tables.h"
#include "pmu/metric/formula.h"

/* import.seeds has the same order. */
static const char *const names[] = {
	"mapfile.csv",
	"core.json",
	"uncore.json",
	"metrics.json",
	"latency.json",
	"toy/a.json",
	"toy/b.json",
	"a_pmu.json",
	"mapping.json",
	"genoa.json",
	"genoa.txt",
	"amd_pmu_config.json",
	"amd_milan_pmu_config.json",
};

static struct scratch_folder folder;

static void remove_folder(void)
{
	scratch_folder_release(&folder);
}

static void make_folder(void)
{
	struct error err;

	REQUIRE(scratch_folder_make(&folder, &err));
	atexit(remove_folder);

	OWNED_MEMORY char *inner = xasprintf("%s/toy", folder.path);

	REQUIRE(mkdir(inner, 0700) == 0);
}

static void write_files(const char *at, const char *end)
{
	for (const char *next; end - at > 2; at = next) {
		OWNED_MEMORY char *path = xasprintf(
			"%s/%s", folder.path, names[(uint8_t)(at[1] - 'a') % ARRAY_SIZE(names)]);
		OWNED_FD int fd = creat(path, 0600);

		next = memchr(at + 2, '\f', (size_t)(end - at - 2));
		next = next ? next : end;
		REQUIRE(fd_write_all(fd, at + 2, (size_t)(next - at - 2)));
	}
}

/* A formula that is not marked as a defect parses. */
static void check_formulas(const struct metric_set *set, struct arena *arena)
{
	metric_set_for_each(metric, set) {
		size_t offset = 0;
		struct error err;

		REQUIRE(metric->defect ||
			(formula_parse(metric->formula, &offset, NULL, arena, &err) &&
			 !metric->formula[offset]));
	}
}

static void check_tables(struct import *import)
{
	SCOPED(cpu_tables) tables = { 0 };
	SCOPED(strbuf) file = { 0 };
	struct error err;

	table_file_write(&import->tables, tables_checksum, &file);
	REQUIRE(table_file_read(file.at, file.len, tables_checksum, &import->arena, &tables, &err));
	REQUIRE(tables.len == import->tables.len);
	vector_for_each(const struct cpu_table, table, &tables) {
		const void *body = cpu_table_decode(table, tables_checksum, &import->arena);

		REQUIRE(body);
		if (table->kind == TABLE_METRICS)
			check_formulas(body, &import->arena);
	}
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	SCOPED(import) import = { .shown_root = "source" };
	struct error err = { 0 };

	if (!folder.path)
		make_folder();
	write_files((const char *)bytes, (const char *)bytes + size);
	REQUIRE(import_list_files(&import, folder.path, &err));
	if (import_run(&import, &err))
		check_tables(&import);
	else
		REQUIRE(error_is_set(&err));
	vector_for_each(const char *const, path, &import.files)
		unlink(*path);
	return 0;
}
