/* pmt events: the tables of CPU events and metrics, and importing them from vendors' files. */
#include "base/cli/command.h"
#include "base/cli/output.h"
#include "base/str.h"
#include "cmd/events/download.h"
#include "cmd/events/print.h"
#include "cmd/events/source.h"
#include "cmd/events/store.h"
#include "pmu/host/host_tables.h"
#include "pmu/host/privilege.h"

/* The files are the user's, and so are tar's and curl's. */
static struct host *start_import(struct error *err)
{
	if (privileges_drop_gained())
		return host_new_described(err);
	error_set(err, errno, "cannot give up pmt's privileges");
	return NULL;
}

static bool store(struct import *import, struct host *host, struct error *err)
{
	struct text_output out = terminal_output(stdout);
	SCOPED(strbuf) folder = { 0 };

	if (!store_tables(import, &folder, err))
		return false;
	events_write_import(import, folder.at, host, &out);
	return true;
}

/* Nothing is stored until every path has compiled. */
static bool import_paths(struct operands paths, struct host *host, struct error *err)
{
	OWNED_MEMORY struct import *imports = xcalloc(paths.len, sizeof(*imports));
	bool is_sound = true;

	for (size_t i = 0; is_sound && i < paths.len; i++) {
		SCOPED(scratch_folder) scratch = { 0 };

		is_sound = source_open(&imports[i], paths.at[i], &scratch, err) &&
			   source_compile(&imports[i], err);
	}
	for (size_t i = 0; i < paths.len; i++) {
		is_sound = is_sound && store(&imports[i], host, err);
		import_release(&imports[i]);
	}
	return is_sound;
}

static int run_import(const void *options, struct operands operands, struct error *err)
{
	(void)options;
	if (!operands.len) {
		error_set(err, 0, "pmt events import needs a folder, an archive or a file");
		error_hint(err, "'pmt events download' fetches this CPU's files, and imports them");
		return EXIT_USAGE;
	}

	OWNED(host) *host = start_import(err);

	return host && import_paths(operands, host, err) ? EXIT_SUCCESS : EXIT_FAILURE;
}

static const struct command import_command = {
	.name = "events import",
	.summary = "compile a vendor's files of events and metrics",
	.usage = "PATH...",
	.operand = "FILE",
	.examples =
		"pmt events import perfmon\npmt events import /usr/src/linux-source-6.12.tar.xz",
	.usage_status = EXIT_USAGE,
	.run = run_import,
};

struct download_options {
	const char *url, *revision, *checksum;
	bool force;
};

#define FIELD(name) OPT_FIELD(struct download_options, name)

static const struct option_spec download_option_specs[] = {
	{ 0, "revision", "COMMIT", "fetch this revision, not the pinned one", FIELD(revision) },
	{ 0, "url", "URL", "fetch from this copy of the vendor's folder", FIELD(url) },
	{ 0, "checksum", "SHA256", "expect this checksum, not the pinned one", FIELD(checksum) },
	{ 'f', "force", NULL, "fetch even if this CPU's tables are there", FIELD(force) },
	{ 0 },
};

/* A file that holds the source's tables for this CPU, or NULL. */
static const char *find_imported(const struct importer *source, struct host *host)
{
	struct tables *tables = host_tables(host);
	const struct known_tables *all = tables_all(tables);
	bool lacks_metrics = download_has_metrics(host_cpu(host));
	const char *path = NULL;

	known_tables_for_each(table, all) {
		if (!table->entry.source || !str_equal(table->entry.source, source->source) ||
		    !host_table_applies(host, &table->entry, NULL))
			continue;
		if (!tables_load(tables, table))
			return NULL;
		path = path ? path : table->path;
		lacks_metrics &= table->entry.kind != TABLE_METRICS;
	}
	return lacks_metrics ? NULL : path;
}

static bool download(const struct download_options *options, struct host *host, struct error *err)
{
	const struct importer *source = download_source(host_cpu(host), err);
	const char *imported = source ? find_imported(source, host) : NULL;
	struct text_output out = terminal_output(stdout);
	SCOPED(scratch_folder) scratch = { 0 };
	SCOPED(import) import = { 0 };

	if (imported && !options->force && !options->revision && !options->checksum) {
		text_printf(&out, STYLE_PLAIN,
			    "This CPU's tables are in %s; --force fetches them again\n", imported);
		return true;
	}
	if (!source || !scratch_folder_make(&scratch, err))
		return false;

	struct download_request request = { *host_cpu(host), options->url, options->revision,
					    options->checksum, scratch.path };

	return download_files(&request, &import, err) && source_compile(&import, err) &&
	       store(&import, host, err);
}

static int run_download(const void *parsed, struct operands operands, struct error *err)
{
	const struct download_options *options = parsed;

	if (operands.len) {
		error_set(err, 0, "pmt events download takes no arguments");
		error_hint(err, "for another CPU, set PERF_CPUID");
		return EXIT_USAGE;
	}
	if (options->url && options->revision) {
		options_conflict("--url", "--revision", "put the revision into the URL", err);
		return EXIT_USAGE;
	}

	OWNED(host) *host = start_import(err);

	return host && download(options, host, err) ? EXIT_SUCCESS : EXIT_FAILURE;
}

static const struct command download_command = {
	.name = "events download",
	.summary = "fetch and import the vendor's files for this CPU",
	.usage = "[OPTIONS]",
	.examples = "pmt events download\nPERF_CPUID=GenuineIntel-6-8F pmt events download",
	.options = download_option_specs,
	.options_size = sizeof(struct download_options),
	.usage_status = EXIT_USAGE,
	.run = run_download,
};

struct events_options {
	bool all, json;
};

#undef FIELD
#define FIELD(name) OPT_FIELD(struct events_options, name)

static const struct option_spec events_option_specs[] = {
	{ 'a', "all", NULL, "show the tables of other CPUs too", FIELD(all) },
	{ 'j', "json", NULL, "print a JSON array", FIELD(json) },
	OPT_VERBOSE,
	{ 0 },
};

static int run_events(const void *parsed, struct operands operands, struct error *err)
{
	const struct events_options *options = parsed;
	struct text_output out = terminal_output(stdout);

	if (operands.len) {
		if (command_find(&events_command, operands.at[0], err))
			error_set(err, 0, "the options go after '%s'", operands.at[0]);
		return EXIT_USAGE;
	}

	OWNED(host) *host = host_new_described(err);

	if (!host)
		return EXIT_USAGE;
	events_write_tables(host, options->all, options->json, &out);
	fflush(stdout);
	terminal_write_notes(&host_tables(host)->notes);
	return EXIT_SUCCESS;
}

const struct command events_command = {
	.name = "events",
	.summary = "show the tables of this CPU's events, or get more",
	.subcommands = (const struct command *const[]){ &import_command, &download_command, NULL },
	.usage = "[OPTIONS]\nimport PATH...\ndownload [OPTIONS]",
	.examples = "pmt events\npmt events download",
	.options = events_option_specs,
	.options_size = sizeof(struct events_options),
	.usage_status = EXIT_USAGE,
	.run = run_events,
};
