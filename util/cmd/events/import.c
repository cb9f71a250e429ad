/* Lists the files of a source, runs the importers over them, and collects their tables. */
#include "cmd/events/import.h"

#include <fnmatch.h>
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
	interner_release(&import->known);
	cpu_tables_release(&import->tables);
	arena_release(&import->arena);
}

const char *import_shown_path(struct import *import, const char *path)
{
	const char *rest = import->root ? str_after(path, import->root) : NULL;

	if (rest && *rest == '/' && str_ends_with(import->shown_root, "/"))
		rest++;
	return rest ? arena_printf(&import->arena, "%s%s", import->shown_root, rest) : path;
}

bool has_suffix(const char *name, const char *suffix)
{
	return strlen(name) >= strlen(suffix) &&
	       str_equal_nocase(name + strlen(name) - strlen(suffix), suffix);
}

bool is_mapfile(const char *path)
{
	return has_suffix(path, "/mapfile.csv");
}

static bool is_data_file(const char *name)
{
	return has_suffix(name, ".json") || has_suffix(name, ".csv") || has_suffix(name, ".txt");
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

bool import_lists(const struct import *import, const char *path)
{
	return import->files.len &&
	       bsearch(&path, import->files.at, import->files.len, sizeof(path), compare_paths);
}

bool import_knows(const struct import *import, const char *path)
{
	return interner_find(&import->known, path, strlen(path)) != HASHMAP_ABSENT;
}

bool import_left_out(const struct import *import, const char *path)
{
	/* Vendors ship these too: schemas, lists for no one CPU, and copies in perf's format. */
	static const char others[] =
		"*@(schema.json|/common_armv?.json|/cpus.json|_perf.json|/scripts/config/*)";

	return has_suffix(path, ".json") && !import_knows(import, path) &&
	       fnmatch(others, path, FNM_EXTMATCH) != 0;
}

const char *import_file_beside(struct import *import, const char *sibling, const char *name)
{
	OWNED_MEMORY char *path = xasprintf("%.*s%s", (int)(str_basename(sibling) - sibling),
					    sibling, name);

	if (strstr(name, "..") || !is_data_file(name))
		return NULL;
	if (import_lists(import, path) || access(path, F_OK) == 0)
		return arena_strdup(&import->arena, path);
	vector_for_each(const char *const, listed, &import->files)
		if (str_equal_nocase(*listed, path))
			return *listed;
	return NULL;
}

void import_find_json(struct import *import, const char *folder, struct strings *paths)
{
	SCOPED(strings) names = { 0 };

	dir_list(folder, &import->arena, &names);
	vector_for_each(const char *const, name, &names)
		if (**name != '.' && has_suffix(*name, ".json"))
			vector_push(paths, arena_printf(&import->arena, "%s%s", folder, *name));
	vector_sort(paths, compare_paths);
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

bool import_check_text(struct import *import, const char *path, const struct strbuf *text,
		       struct error *err)
{
	size_t line = 1;

	if (strlen(text->at) == text->len)
		return true;
	if (str_after(text->at, "\xff\xfe") || str_after(text->at, "\xfe\xff")) {
		error_set(err, 0, "'%s' is in UTF-16", import_shown_path(import, path));
		return error_hint(err, "save it as UTF-8");
	}
	for (const char *at = text->at; *at; at++)
		line += *at == '\n';
	return error_set(err, 0, "'%s' is damaged at line %zu: it has a NUL byte",
			 import_shown_path(import, path), line);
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
