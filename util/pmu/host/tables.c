/* Finds the files of CPU tables, and maps them. */
#include "pmu/host/tables.h"

#include <libdeflate.h>
#include <pwd.h>
#include <sys/auxv.h>
#include <sys/mman.h>

#include "base/file.h"
#include "base/str.h"

#define HOME_FOLDER "/.local/share/pmt"

/* The Makefile has arch/builtin/compile.c write that file. */
__asm__(".pushsection .rodata\n"
	"built_in_start: .incbin \"built-in.tables\"\n"
	"built_in_end:\n"
	".popsection");
extern const char built_in_start[] __attribute__((visibility("hidden")));
extern const char built_in_end[] __attribute__((visibility("hidden")));

struct table_mapping {
	void *bytes;
	size_t size;
};

uint32_t tables_checksum(uint32_t start, const void *bytes, size_t size)
{
	return libdeflate_crc32(start, bytes, size);
}

static bool add_entries(struct tables *tables, const char *path, const void *bytes, size_t size,
			struct known_tables *list, struct error *err)
{
	SCOPED(cpu_tables) entries = { 0 };

	if (!table_file_read(bytes, size, path ? tables_checksum : NULL, &tables->arena, &entries,
			     err))
		return false;
	vector_for_each(const struct cpu_table, entry, &entries) {
		struct known_table table = { *entry, path };

		vector_push(list, arena_copy(&tables->arena, &table, sizeof(table)));
	}
	return true;
}

const struct known_tables *tables_built_in(struct tables *tables)
{
	size_t size = (uintptr_t)built_in_end - (uintptr_t)built_in_start;
	struct error ignored;

	if (!tables->built_in.len)
		add_entries(tables, NULL, built_in_start, size, &tables->built_in, &ignored);
	return &tables->built_in;
}

bool tables_need_root(void)
{
	return getauxval(AT_SECURE);
}

/* With privileges that its user lacks, pmt must not open the events of that user's choosing. */
static bool check_owner(const struct stat *status, struct error *err)
{
	if (!tables_need_root() || (status->st_uid == 0 && !(status->st_mode & 022)))
		return true;
	error_set(err, 0,
		  "pmt has file capabilities, and takes only tables that root alone can write");
	return error_hint(err, TABLES_AS_ROOT);
}

static bool map_file(struct tables *tables, const char *path, struct error *err)
{
	struct stat status;
	OWNED_FD int fd = file_open_regular(path, &status);

	if (fd < 0)
		return error_set(err, 0, "%s", strerror(errno));
	if (!check_owner(&status, err))
		return false;

	struct table_mapping mapping = { NULL, (size_t)status.st_size };

	if (mapping.size) {
		mapping.bytes = mmap(NULL, mapping.size, PROT_READ, MAP_PRIVATE, fd, 0);
		if (mapping.bytes == MAP_FAILED)
			return error_set(err, 0, "%s", strerror(errno));
		vector_push(&tables->mappings, mapping);
	}
	return add_entries(tables, path, mapping.bytes, mapping.size, &tables->all, err) ||
	       error_hint(err, "import its source again, with 'pmt events import' or 'download'");
}

static void add_folder(struct tables *tables, const char *folder, struct strings *seen)
{
	SCOPED(strings) names = { 0 };

	if (!folder || strings_have(seen, folder))
		return;
	vector_push(seen, arena_strdup(&tables->arena, folder));
	dir_list(folder, &tables->arena, &names);
	for (size_t i = 0; i < names.len; i++) {
		const char *path = arena_printf(&tables->arena, "%s/%s", folder, names.at[i]);
		struct error err;

		if (!str_ends_with(path, TABLE_FILE_SUFFIX) || map_file(tables, path, &err))
			continue;
		error_prefix(&err, "the tables in '%s' are not used", path);
		notes_add_error(&tables->notes, ID_UNUSED_TABLE, &err);
	}
}

char *tables_user_folder(void)
{
	const char *data = getenv("XDG_DATA_HOME"), *home = getenv("HOME");

	/* The XDG specification has a relative path ignored. */
	if (data && *data == '/')
		return xasprintf("%s/pmt", data);
	return home && *home ? xasprintf("%s" HOME_FOLDER, home) : NULL;
}

/* Uncore events need root, who should not have to import again what the user has. */
static char *sudo_user_folder(void)
{
	const char *name = geteuid() == 0 ? secure_getenv("SUDO_USER") : NULL;
	const struct passwd *user = name ? getpwnam(name) : NULL;

	return user ? xasprintf("%s" HOME_FOLDER, user->pw_dir) : NULL;
}

/* PREFIX/share/pmt, for PREFIX/bin/pmt. */
static char *installed_folder(void)
{
	char path[PATH_MAX] = "";

	if (readlink("/proc/self/exe", path, sizeof(path) - 1) < 0)
		return NULL;
	for (int i = 0; i < 2; i++)
		if (strrchr(path, '/'))
			*strrchr(path, '/') = '\0';
	return xasprintf("%s/share/pmt", path);
}

const struct known_tables *tables_all(struct tables *tables)
{
	static char *(*const folders[])(void) = { tables_user_folder, sudo_user_folder,
						  installed_folder };
	SCOPED(strings) seen = { 0 };

	if (tables->all.len)
		return &tables->all;
	for (size_t i = 0; i < ARRAY_SIZE(folders); i++) {
		OWNED_MEMORY char *folder = folders[i]();

		add_folder(tables, folder, &seen);
	}
	known_tables_for_each(table, tables_built_in(tables))
		vector_push(&tables->all, table);
	return &tables->all;
}

const void *tables_load(struct tables *tables, struct known_table *table)
{
	if (table->body || table->is_damaged)
		return table->body;
	table->body = cpu_table_decode(&table->entry, table->path ? tables_checksum : NULL,
				       &tables->arena);
	table->is_damaged = !table->body;
	if (table->is_damaged)
		note_hint(notes_add(&tables->notes, NOTE_PARTIAL, ID_UNUSED_TABLE,
				    "the table for %s in '%s' is damaged", table->entry.title,
				    table->path),
			  "import its source again, with 'pmt events import' or 'download'");
	return table->body;
}

void tables_release(struct tables *tables)
{
	vector_for_each(const struct table_mapping, mapping, &tables->mappings)
		munmap(mapping->bytes, mapping->size);
	vector_release(&tables->mappings);
	vector_release(&tables->built_in);
	vector_release(&tables->all);
	notes_release(&tables->notes);
	arena_release(&tables->arena);
}
