/* Chooses the files that a CPU needs, fetches them, and compares their checksum with the pinned. */
#include "cmd/events/download.h"

#include <fcntl.h>

#include "base/file.h"
#include "base/str.h"
#include "cmd/events/intel.h"
#include "cmd/events/mapfile.h"
#include "cmd/events/pins.h"
#include "cmd/events/source.h"
#include "pmu/host/host_tables.h"

#define GITHUB "https://raw.githubusercontent.com/"
#define CHECKSUM_DIGITS 64
#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-./"

struct download {
	const struct download_request *request;
	struct import *import;
	const char *url; /* of the folder */
	struct strbuf manifest; /* as sha256sum prints it, with the files' own names */
	struct error *err;
};

static void download_release(struct download *download)
{
	strbuf_release(&download->manifest);
}

static const struct arm_files *find_arm_files(const struct cpu_identity *cpu)
{
	for (const struct arm_files *files = arm_files; files->part; files++)
		if (cpu->arch == ARCH_ARM64 && cpu->family == 0x41 && cpu->model == files->part)
			return files;
	return NULL;
}

static bool no_files_error(const struct cpu_identity *cpu, struct error *err)
{
	SCOPED(strbuf) id = { 0 };

	cpuid_format(cpu, &id);
	error_set(err, 0, "pmt knows of no vendor's files for this CPU (%s)", id.at);
	return error_hint(err, "Linux may have its events: " IMPORT_LINUX);
}

const struct importer *download_source(const struct cpu_identity *cpu, struct error *err)
{
	if (str_equal_nocase(cpu->vendor, "GenuineIntel"))
		return &intel_importer;
	if (find_arm_files(cpu))
		return &arm_importer;
	if (amd_server_of(cpu))
		return &amd_importer;
	no_files_error(cpu, err);
	return NULL;
}

bool download_has_metrics(const struct cpu_identity *cpu)
{
	const struct arm_files *arm = find_arm_files(cpu);

	return arm ? !arm->pmu : amd_server_of(cpu) != NULL;
}

static void use_repository(struct download *download, const struct repository_pin *pin)
{
	const struct download_request *request = download->request;
	const char *revision = request->revision ? request->revision : pin->revision;

	download->url = request->url ? request->url :
				       arena_printf(&download->import->arena, GITHUB "%s/%s%s",
						    pin->name, revision, pin->folder);
	download->import->version = request->url ? NULL :
						   arena_strndup(&download->import->arena, revision,
								 MIN(strlen(revision), 12));
	download->import->shown_root = download->url;
}

static bool add_checksum(const char *path, struct strbuf *digits, struct error *err)
{
	SCOPED(strbuf) line = { 0 };

	if (!run_tool((const char *[]){ "sha256sum", "--zero", "--", path, NULL }, &line, err))
		return false;
	strbuf_add(digits, line.at, MIN(line.len, CHECKSUM_DIGITS));
	return true;
}

static bool fetch(struct download *download, const char *name)
{
	struct arena *arena = &download->import->arena;
	const char *url = arena_printf(arena, "%s%s%s", download->url,
				       str_ends_with(download->url, "/") ? "" : "/", name);
	const char *path = arena_printf(arena, "%s/%s", download->request->folder, name);
	/* clang-format off */
	const char *const curl[] = {
		"curl", "--fail", "--silent", "--show-error", "--location", "--globoff",
		"--connect-timeout", "30", "--speed-time", "60", "--max-filesize", "64M",
		"--create-dirs", "--output", path, "--url", url, NULL,
	};
	/* clang-format on */

	/* The name may come from a list that has not been checked yet. */
	if (name[strspn(name, NAME_CHARACTERS)] || strstr(name, ".."))
		return error_set(download->err, 0, "'%s' lists a file with the odd name '%s'",
				 download->url, name);
	if (access(path, F_OK) == 0)
		return true;
	if (!run_tool(curl, NULL, download->err)) {
		error_prefix(download->err, "cannot download '%s'", url);
		return error_hint(download->err,
				  "or fetch the repository elsewhere, and give it to "
				  "'pmt events import'");
	}
	if (!add_checksum(path, &download->manifest, download->err))
		return false;
	strbuf_printf(&download->manifest, "  %s\n", name);
	return true;
}

static bool fetch_intel(struct download *download)
{
	struct import *import = download->import;
	const char *mapfile = arena_printf(&import->arena, "%s/mapfile.csv",
					   download->request->folder);
	SCOPED(csv_rows) rows = { 0 };
	bool is_listed = false;

	use_repository(download, &intel_pin);
	if (!fetch(download, "mapfile.csv") ||
	    !csv_rows_read(&rows, import, mapfile, download->err))
		return false;
	vector_for_each(const struct csv_row, row, &rows) {
		const char *name = row->fields[FILE_NAME];
		SCOPED(cpu_ranges) cpus = { 0 };

		if (!intel_row_is_needed(row) ||
		    !cpu_ranges_add_pattern(&cpus, row->fields[PATTERN], NULL, &import->arena) ||
		    !cpu_ranges_include(cpus.at, &download->request->cpu))
			continue;
		if (!fetch(download, name + (*name == '/')))
			return false;
		is_listed = true;
	}
	if (is_listed)
		return true;
	no_files_error(&download->request->cpu, download->err);
	return error_hint(download->err, "for a new CPU, try --revision main");
}

static bool fetch_arm(struct download *download, const struct arm_files *files)
{
	struct arena *arena = &download->import->arena;

	use_repository(download, files->pmu ? &arm_data_pin : &arm_telemetry_pin);
	if (files->pmu)
		return fetch(download, arena_printf(arena, "%s.json", files->pmu));
	for (size_t i = 0; i < ARRAY_SIZE(files->telemetry) && files->telemetry[i]; i++)
		if (!fetch(download, arena_printf(arena, "%s_pmu.json", files->telemetry[i])))
			return false;
	return fetch(download, "mapping.json");
}

static bool fetch_amd(struct download *download, const struct amd_server *server)
{
	struct arena *arena = &download->import->arena;
	const char *name = server->name;

	use_repository(download, server->is_in_perfspect ? &perfspect_pin : &aperf_pin);
	if (server->is_in_perfspect)
		return fetch(download,
			     arena_printf(arena, "events/x86_64/AuthenticAMD/%s.txt", name)) &&
		       fetch(download,
			     arena_printf(arena, "metrics/x86_64/AuthenticAMD/%s.json", name));
	return fetch(download, "amd_pmu_config.json") &&
	       fetch(download, arena_printf(arena, "amd_%s_pmu_config.json", name));
}

static bool is_pinned(const char *checksum)
{
	for (const char *const *pinned = pinned_checksums; *pinned; pinned++)
		if (str_equal(*pinned, checksum))
			return true;
	return false;
}

static bool check_manifest(struct download *download)
{
	const struct download_request *request = download->request;
	OWNED_MEMORY char *path = xasprintf("%s/SHA256SUMS", request->folder);
	OWNED_FD int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
	SCOPED(strbuf) found = { 0 };

	if (fd < 0 || !fd_write_all(fd, download->manifest.at, download->manifest.len))
		return error_set(download->err, errno, "cannot write '%s'", path);
	if (!add_checksum(path, &found, download->err))
		return false;
	if (request->checksum ? str_equal_nocase(request->checksum, found.at) : is_pinned(found.at))
		return true;
	error_set(download->err, 0, "the files from '%s' are not the %s ones: their checksum is %s",
		  download->url, request->checksum ? "expected" : "pinned", found.at);
	return error_hint(download->err,
			  "nothing was imported; if you trust them, add --checksum %s", found.at);
}

bool download_files(const struct download_request *request, struct import *import,
		    struct error *err)
{
	SCOPED(download) download = { request, import, .err = err };
	const struct arm_files *arm = find_arm_files(&request->cpu);
	const struct amd_server *amd = amd_server_of(&request->cpu);

	import->root = request->folder;
	return (arm ? fetch_arm(&download, arm) :
		amd ? fetch_amd(&download, amd) :
		      fetch_intel(&download)) &&
	       check_manifest(&download) && import_list_files(import, request->folder, err);
}
