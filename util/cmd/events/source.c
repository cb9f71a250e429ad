/* Finds the files to import in a folder or an archive. */
#include "cmd/events/source.h"

#include <ftw.h>
#include <stdio.h>

#include "base/file.h"
#include "base/run_command.h"
#include "base/str.h"
#include "base/unnamed_file.h"
#include "cmd/events/document.h"

/* One pattern for .json, .csv and .txt, since tar fails for each that matches nothing. */
#define DATA_FILES "*.[jct][sx][ovt]*"
/* From perfmon's SPR/events/FILE, or Linux's arm/CORE/FILE, up to its mapfile.csv. */
#define MAPFILE_DISTANCE 3

bool scratch_folder_make(struct scratch_folder *folder, struct error *err)
{
	sigset_t held;

	sigemptyset(&held);
	sigaddset(&held, SIGINT);
	sigaddset(&held, SIGTERM);
	sigaddset(&held, SIGHUP);
	sigprocmask(SIG_BLOCK, &held, &folder->earlier_mask);
	folder->path = xasprintf("%s/pmt-events-XXXXXX", temporary_folder());
	if (mkdtemp(folder->path))
		return true;
	error_set(err, errno, "cannot make a folder in '%s'", temporary_folder());
	sigprocmask(SIG_SETMASK, &folder->earlier_mask, NULL);
	free(take(&folder->path));
	return error_hint(err, "set TMPDIR to a folder that you may write");
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place)
{
	(void)status, (void)kind, (void)place;
	remove(path);
	return 0;
}

void scratch_folder_release(struct scratch_folder *folder)
{
	if (!folder->path)
		return;
	nftw(folder->path, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
	free(take(&folder->path));
	sigprocmask(SIG_SETMASK, &folder->earlier_mask, NULL);
}

bool run_tool(const char *const *argv, struct strbuf *output, struct error *err)
{
	SCOPED(command_result) result = { 0 };
	SCOPED(arena) arena = { 0 };
	SCOPED(strings) lines = { 0 };

	if (!run_command(argv, &result, err))
		return err->cause == ENOENT && error_hint(err, "install %s", argv[0]);
	if (output)
		strbuf_add_text(output, strbuf_text(&result.output));
	if (!result.status)
		return true;
	str_split(strbuf_text(&result.errors), "\n", &arena, &lines);
	if (lines.len)
		return error_set(err, 0, "%s", lines.at[0]);
	return error_set(err, 0, "%s failed with status %d", argv[0], result.status);
}

static bool is_zip(const char *path)
{
	struct stat status;
	OWNED_FD int fd = file_open_regular(path, &status);
	char magic[4] = "";

	return fd >= 0 && read(fd, magic, sizeof(magic)) > 0 &&
	       memcmp(magic, "PK\3\4", sizeof(magic)) == 0;
}

static bool unpack(const char *archive, const char *folder, struct error *err)
{
	const char *const tar[] = { "tar",
				    "--extract",
				    "--no-same-owner",
				    "--no-same-permissions",
				    "--force-local",
				    "--file",
				    archive,
				    "--directory",
				    folder,
				    "--wildcards",
				    "--ignore-case",
				    DATA_FILES,
				    NULL };
	const char *const zip[] = { "unzip", "-qq",   "-o",	  "-C", "-d",
				    folder,  archive, DATA_FILES, NULL };

	/* An archive with no data file is sound, and is reported as such a folder is. */
	return run_tool(is_zip(archive) ? zip : tar, NULL, err) || strstr(err->message, DATA_FILES);
}

/* A part of perfmon or of Linux's tree needs the list of CPUs. */
static bool add_mapfile(struct import *import, const char *path, struct error *err)
{
	char *folder = arena_strdup(&import->arena, path);

	for (int i = 0; i < MAPFILE_DISTANCE && strrchr(folder, '/'); i++) {
		*strrchr(folder, '/') = '\0';

		const char *mapfile = arena_printf(&import->arena, "%s/mapfile.csv", folder);

		if (access(mapfile, R_OK) == 0)
			return import_list_files(import, mapfile, err);
	}
	return true;
}

bool source_open(struct import *import, const char *path, struct scratch_folder *scratch,
		 struct error *err)
{
	OWNED_MEMORY char *real = realpath(path, NULL);
	struct stat status;

	if (!real || stat(real, &status) != 0)
		return error_set(err, errno, "cannot read '%s'", path);
	import->root = arena_strdup(&import->arena, real);
	import->shown_root = path;
	if (S_ISDIR(status.st_mode) || has_suffix(real, ".json") || has_suffix(real, ".txt"))
		return import_list_files(import, real, err) && add_mapfile(import, real, err);
	if (is_mapfile(real)) {
		import->shown_root = import->root =
			arena_strndup(&import->arena, real, strlen(real) - strlen("/mapfile.csv"));
		return import_list_files(import, import->root, err);
	}
	if (!S_ISREG(status.st_mode))
		return error_set(err, 0, "'%s' is neither a folder nor a file", path);
	if (!scratch_folder_make(scratch, err))
		return false;
	import->root = arena_strdup(&import->arena, scratch->path);
	if (unpack(real, scratch->path, err))
		return import_list_files(import, scratch->path, err);
	error_prefix(err, "cannot unpack '%s'", path);
	return error_hint(err,
			  "give a folder, a .json file, or a tar or zip archive of such files");
}

bool source_compile(struct import *import, struct error *err)
{
	SCOPED(document) lone = { 0 };

	if (import_run(import, err))
		return true;
	/* Damage may be why no importer knew the file. If so, that replaces the error. */
	if (import->files.len == 1 && import_left_out(import, import->files.at[0]))
		document_open(&lone, import, import->files.at[0], err);
	return error_hint(err, "nothing was imported, and the tables are as they were");
}
