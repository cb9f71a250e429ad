/* Lists the files of a source, runs the importers over them, and collects their tables. */
#include "cmd/events/import.h"

#include <sys/stat.h>

#include "base/file.h"
#include "base/str.h"

#define MAX_FILE_MIB 64
#define MAX_FILES 500000
#define MAX_DEPTH 16
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

const struct importer *const importers[] = { &intel_importer, &arm_importer, &amd_importer,
					     &linux_importer, NULL };

void import_release(struct import *import)
{
	strings_release(&import->files);
	cpu_tables_release(&import->tables);
	arena_release(&import->arena);
}

const char *import_shown_path(struct import *import, const char *path)
{
	const char *rest = import->root ? str_after(path, import->root) : NULL;

	return rest ? arena_printf(&import->arena, "%s%s", import->shown_root, rest) : path;
}

static bool is_data_file(const char *name)
{
	return str_ends_with(name, ".json") || str_ends_with(name, ".csv") ||
	       str_ends_with(name, ".txt");
}

/* Links to folders are not followed, so that a circle of them cannot trap the walk. */
static bool list_folder(struct import *import, const char *folder, unsigned depth,
			struct error *err)
{
	SCOPED(arena) arena = { 0 };
	SCOPED(strings) names = { 0 };
	struct stat status;

	if (!dir_list(folder, &arena, &names))
		return error_set(err, errno, "cannot list '%s'", import_shown_path(import, folder));
	for (size_t i = 0; i < names.len; i++) {
		const char *path = arena_printf(&arena, "%s/%s", folder, names.at[i]);

		if (*names.at[i] == '.' || lstat(path, &status) != 0)
			continue;
		if (S_ISDIR(status.st_mode) && depth < MAX_DEPTH &&
		    !list_folder(import, path, depth + 1, err))
			return false;
		if (!S_ISDIR(status.st_mode) && is_data_file(path))
			vector_push(&import->files, arena_strdup(&import->arena, path));
	}
	if (import->files.len <= MAX_FILES)
		return true;
	error_set(err, 0, "there are more than %d data files to look through", MAX_FILES);
	return error_hint(err, "name the vendor's own folder");
}

static int compare_paths(const void *a, const void *b)
{
	return strcmp(*(const char *const *)a, *(const char *const *)b);
}

bool import_list_files(struct import *import, const char *path, struct error *err)
{
	struct stat status;

	if (stat(path, &status) != 0)
		return error_set(err, errno, "cannot read '%s'", path);
	if (!S_ISDIR(status.st_mode))
		vector_push(&import->files, arena_printf(&import->arena, "%s%s",
							 strchr(path, '/') ? "" : "./", path));
	else if (!list_folder(import, path, 0, err))
		return false;
	vector_sort(&import->files, compare_paths);
	return true;
}

const char *import_file_beside(struct import *import, const char *sibling, const char *name)
{
	OWNED_MEMORY char *path = xasprintf("%.*s%s", (int)(str_basename(sibling) - sibling),
					    sibling, name);
	const char *const *found = bsearch(&path, import->files.at, import->files.len,
					   sizeof(*found), compare_paths);

	return found ? *found : NULL;
}

bool import_read_text(struct import *import, const char *path, struct strbuf *text,
		      struct error *err)
{
	const size_t mark = strlen(BYTE_ORDER_MARK);
	struct stat status;
	OWNED_FD int fd = file_open_regular(path, &status);

	if (fd >= 0 && status.st_size > (off_t)MAX_FILE_MIB << 20)
		return error_set(err, 0, "'%s' is larger than %d MiB, which no vendor's file is",
				 import_shown_path(import, path), MAX_FILE_MIB);
	strbuf_truncate(text, 0);
	if (fd < 0 || !fd_read_all(fd, text))
		return error_set(err, errno, "cannot read '%s'", import_shown_path(import, path));
	strbuf_add_text(text, "");
	if (str_after(text->at, BYTE_ORDER_MARK)) {
		memmove(text->at, text->at + mark, text->len - mark);
		strbuf_truncate(text, text->len - mark);
	}
	return true;
}

bool import_read_csv(struct import *import, const char *path, struct csv_rows *rows,
		     struct error *err)
{
	SCOPED(strbuf) text = { 0 };
	size_t number = 0;

	if (!import_read_text(import, path, &text, err))
		return false;
	for (char *rest = arena_strdup(&import->arena, text.at); rest;) {
		bool is_crlf = rest[strcspn(rest, "\r\n")] == '\r' &&
			       rest[strcspn(rest, "\r\n") + 1] == '\n';
		char *line = strsep(&rest, "\r\n");
		struct csv_row row = { .line = ++number };

		rest += is_crlf;
		for (size_t i = 0; i < ARRAY_SIZE(row.fields); i++)
			row.fields[i] = line ? str_trim(strsep(&line, ",")) : "";
		if (*row.fields[0] && *row.fields[0] != '#')
			vector_push(rows, row);
	}
	return true;
}

void import_add_table(struct import *import, struct cpu_table table, const void *body)
{
	struct arena *arena = &import->arena;
	size_t ranges = 0;

	while (table.cpus[ranges].arch)
		ranges++;
	cpu_table_encode(&table, body, arena);
	if (!table.count || !ranges)
		return;

	struct cpu_range *cpus = arena_copy(arena, table.cpus, (ranges + 1) * sizeof(*cpus));

	for (size_t i = 0; i < ranges; i++)
		cpus[i].vendor = arena_strdup(arena, cpus[i].vendor);
	table.cpus = cpus;
	table.name = arena_strdup(arena, table.name);
	table.title = arena_strdup(arena, table.title);
	table.pmu = arena_strdup(arena, table.pmu);
	table.version = arena_strdup(arena, table.version ? table.version : import->version);
	*(table.kind == TABLE_METRICS ? &import->metric_count :
					&import->event_count) += table.count;
	vector_push(&import->tables, table);
}

bool import_run(struct import *import, struct error *err)
{
	for (const struct importer *const *importer = importers; *importer; importer++) {
		size_t first = import->tables.len;

		if (!(*importer)->run(import, err))
			return false;
		for (size_t i = first; i < import->tables.len; i++)
			import->tables.at[i].source = (*importer)->source;
	}
	if (import->tables.len)
		return true;
	error_set(err, 0, "'%s' holds no CPU's events or metrics, of any kind that pmt knows",
		  import->shown_root);
	for (const struct importer *const *importer = importers; *importer; importer++)
		error_hint(err, "pmt takes %s", (*importer)->files);
	return false;
}
