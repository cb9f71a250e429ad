/* Merges imported tables with those stored before, and writes each source's file. */
#include "cmd/events/store.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>

#include "base/file.h"
#include "base/str.h"
#include "pmu/host/tables.h"

static bool make_folders(char *path)
{
	for (char *slash = path; (slash = strchr(slash + 1, '/'));) {
		*slash = '\0';
		mkdir(path, 0777);
		*slash = '/';
	}
	return mkdir(path, 0777) == 0 || errno == EEXIST;
}

static bool is_replaced(const struct cpu_table *old, const struct cpu_table *table)
{
	return old->kind == table->kind && str_equal(old->name, table->name);
}

/* The new tables come first, and so win where an old one is for the same CPU. */
static void merge(struct cpu_tables *tables, const struct cpu_tables *added)
{
	SCOPED(cpu_tables) old = *tables;

	*tables = (struct cpu_tables){ 0 };
	vector_for_each(const struct cpu_table, table, added)
		vector_push(tables, *table);
	vector_for_each(const struct cpu_table, kept, &old) {
		bool is_kept = tables_checksum(0, kept->bytes, kept->size) == kept->checksum;

		vector_for_each(const struct cpu_table, table, added)
			is_kept &= !is_replaced(kept, table);
		if (is_kept)
			vector_push(tables, *kept);
	}
}

static bool replace_file(const char *path, const struct strbuf *content, struct error *err)
{
	OWNED_MEMORY char *draft = xasprintf("%s.new", path);

	unlink(draft);

	OWNED_FD int fd = open(draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0644);

	if (fd >= 0 && fd_write_all(fd, content->at, content->len) && fd_check_writes(fd) &&
	    rename(draft, path) == 0)
		return true;
	error_set(err, errno, "cannot write '%s'", path);
	unlink(draft);
	return false;
}

static bool store_source(const struct import *import, const char *source, const char *folder,
			 struct error *err)
{
	OWNED_MEMORY char *path = xasprintf("%s/%s" TABLE_FILE_SUFFIX, folder, source);
	SCOPED(cpu_tables) added = { 0 };
	SCOPED(cpu_tables) tables = { 0 };
	SCOPED(strbuf) old = { 0 };
	SCOPED(strbuf) content = { 0 };
	SCOPED(arena) arena = { 0 };
	struct error unreadable;

	vector_for_each(const struct cpu_table, table, &import->tables)
		if (str_equal(table->source, source))
			vector_push(&added, *table);
	if (!added.len)
		return true;
	/* A file that pmt cannot read was of no use, and is replaced whole. */
	if (file_read(path, &old))
		table_file_read(old.at, old.len, tables_checksum, &arena, &tables, &unreadable);
	else if (errno != ENOENT)
		return error_set(err, errno, "cannot read '%s'", path);
	merge(&tables, &added);
	table_file_write(&tables, tables_checksum, &content);
	return replace_file(path, &content, err);
}

bool store_tables(const struct import *import, struct strbuf *folder, struct error *err)
{
	OWNED_MEMORY char *path = tables_user_folder();

	if (!path) {
		error_set(err, 0, "there is no place for the tables: HOME is not set");
		return error_hint(err, "set XDG_DATA_HOME to a folder that you may write");
	}

	OWNED_FD int lock = make_folders(path) ? open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC) :
						 -1;

	if (lock < 0) {
		error_set(err, errno, "cannot make the folder '%s'", path);
		return error_hint(err, "set XDG_DATA_HOME to a folder that you may write");
	}
	/* Two imports at once must not lose each other's tables. Not all file systems lock. */
	flock(lock, LOCK_EX);
	strbuf_add_text(folder, path);
	for (const struct importer *const *importer = importers; *importer; importer++)
		if (!store_source(import, (*importer)->source, path, err))
			return false;
	return true;
}
