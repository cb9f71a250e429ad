/*
 * Compiles vendors' files into CPU tables. Each format has an importer, which claims the files that
 * it knows and adds their tables. Nothing is stored here. For the main thread.
 */
#pragma once

#include "arch/table.h"
#include "base/hashmap.h"

/* It starts as { 0 }, and owns the tables and their bytes. */
struct import {
	struct strings files; /* the paths of the source's data files, sorted */
	struct interner known; /* the paths of the files that an importer has recognized */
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
/* Whether the name ends so, in any letter case. */
bool has_suffix(const char *name, const char *suffix);
bool is_mapfile(const char *path);
/* Whether the path is one of `files`. */
bool import_lists(const struct import *import, const char *path);
/* Whether an importer has recognized the file. */
bool import_knows(const struct import *import, const char *path);
/* After a run: whether the file may hold events or metrics, but gave no table. */
bool import_left_out(const struct import *import, const char *path);
/*
 * The file with this name in the folder of `sibling`, or NULL. `name` may have slashes. It need not
 * be listed, so that one file imports as it does with its folder.
 */
const char *import_file_beside(struct import *import, const char *sibling, const char *name);
/* Appends the JSON files of a folder, sorted, listed or not. `folder` ends in a slash. */
void import_find_json(struct import *import, const char *folder, struct strings *paths);
/* Without a byte order mark. */
bool import_read_text(struct import *import, const char *path, struct strbuf *text,
		      struct error *err);
/* Fails if what was read has a NUL byte, as UTF-16 has, and a file that a crash left unwritten. */
bool import_check_text(struct import *import, const char *path, const struct strbuf *text,
		       struct error *err);
/* Encodes `body`, and adds the table. It copies the strings of `table`, and its CPUs. */
void import_add_table(struct import *import, struct cpu_table table, const void *body);
