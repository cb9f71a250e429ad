/*
 * The CPU tables that there are: pmt's own, and those imported into a data folder. Files are mapped
 * and tables decoded on first use, and all of it lasts until the release. It starts as { 0 }. One
 * thread.
 */
#pragma once

#include "arch/table.h"
#include "base/notes.h"

#define TABLE_FILE_SUFFIX ".tables"
#define TABLES_AS_ROOT \
	"import them as root, with XDG_DATA_HOME set to the 'share' folder beside pmt's 'bin'"
#define ID_UNUSED_TABLE "unused table"

struct known_table {
	struct cpu_table entry;
	const char *path; /* of its file; NULL if it is built in */
	const void *body;
	bool is_damaged;
};

VECTOR_TYPE(known_tables, struct known_table *);

struct tables {
	struct known_tables built_in, all;
	VECTOR(struct table_mapping) mappings;
	struct notes notes; /* the files and tables that were passed over, and why */
	struct arena arena;
};

const struct known_tables *tables_built_in(struct tables *tables);
/* In their order of precedence: the user's, the installation's, and then the built-in ones. */
const struct known_tables *tables_all(struct tables *tables);
/* The struct of the table's kind. NULL, with a note, if it is damaged. */
const void *tables_load(struct tables *tables, struct known_table *table);
void tables_release(struct tables *tables);

/* True if pmt has privileges that its user lacks, and so takes only root's files. */
bool tables_need_root(void);
/* $XDG_DATA_HOME/pmt, or ~/.local/share/pmt, for free(). NULL if the user has no home. */
char *tables_user_folder(void);
/* The checksum of the files of imported tables. */
table_checksum tables_checksum;

#define known_tables_for_each(table, list)                                      \
	for (struct known_table *const *table##_at = (list)->at, *table = NULL; \
	     table##_at < (list)->at + (list)->len && (table = *table##_at); table##_at++)
