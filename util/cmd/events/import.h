/*
 * Compiles vendors' files into CPU tables. Each format has an importer, which claims the files that
 * it knows and adds their tables. Nothing is stored here. For the main thread.
 */
#pragma once

#include "arch/table.h"

/* It starts as { 0 }, and owns the tables and their bytes. */
struct import {
	struct strings files; /* the paths of all regular files of the source, sorted */
	const char *root; /* what their paths start with; messages show `shown_root` in its place */
	const char *shown_root;
	const char *version; /* of a source whose files state none, or NULL */
	struct cpu_tables tables;
	size_t event_count, metric_count, defect_count;
	struct arena arena;
};

void import_release(struct import *import);
/* Lists the files in `path`, which is a folder or one file. */
bool import_list_files(struct import *import, const char *path, struct error *err);
/* Runs every importer. Fails on a damaged file, or if no file is of a known kind. */
bool import_run(struct import *import, struct error *err);

struct importer {
	const char *source; /* names the tables' file */
	const char *files; /* for people: what it looks for */
	bool (*run)(struct import *import, struct error *err);
};

extern const struct importer intel_importer, arm_importer, amd_importer, linux_importer;
/* In that order, and then NULL. */
extern const struct importer *const importers[];

/* The path as the user knows it. */
const char *import_shown_path(struct import *import, const char *path);
/* The listed file with this name in the folder of `sibling`, or NULL. `name` may have slashes. */
const char *import_file_beside(struct import *import, const char *sibling, const char *name);
bool import_read_text(struct import *import, const char *path, struct strbuf *text,
		      struct error *err);
/* The rows of a CSV file with no quotes, without its comments and empty lines. */
struct csv_row {
	const char *fields[8]; /* "" for those that are missing */
	size_t line;
};
VECTOR_TYPE(csv_rows, struct csv_row);
bool import_read_csv(struct import *import, const char *path, struct csv_rows *rows,
		     struct error *err);
/* Encodes `body`, and adds the table. It copies the strings of `table`, and its CPUs. */
void import_add_table(struct import *import, struct cpu_table table, const void *body);

static inline void csv_rows_release(struct csv_rows *rows)
{
	vector_release(rows);
}
