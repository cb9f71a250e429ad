/* The options --symfs and --debuginfod. */
#include "cmd/common/symbol_options.h"

#include <fcntl.h>

#include "base/run_command.h"

#define FIELD(name) OPT_FIELD(struct symbol_search, name)

const struct option_spec symbol_option_specs[] = {
	{ 0, "symfs", "DIR", "look for binaries and debug files under DIR", FIELD(root) },
	{ 0, "debuginfod", NULL, "fetch missing ones from $DEBUGINFOD_URLS", FIELD(debuginfod) },
	{ 0 },
};

static bool check_root(const char *root, struct error *err)
{
	OWNED_FD int fd = open(root, O_PATH | O_DIRECTORY | O_CLOEXEC);

	if (fd >= 0)
		return true;
	error_set(err, errno, "cannot use '%s' for --symfs", root);
	return error_hint(err, "give the folder that stands for / of the recorded machine");
}

static bool check_debuginfod(struct error *err)
{
	const char *servers = getenv("DEBUGINFOD_URLS");
	const char *argv[] = { DEBUGINFOD_CLIENT, "--version", NULL };
	SCOPED(command_result) result = { 0 };

	if (!servers || !*servers) {
		error_set(err, 0, "--debuginfod needs a server, and DEBUGINFOD_URLS names none");
		return error_hint(err, "set DEBUGINFOD_URLS to your distribution's server");
	}
	return run_command(argv, &result, err) ||
	       error_hint(err, "install debuginfod (Debian, Ubuntu, Arch) or "
			       "elfutils-debuginfod-client (Fedora)");
}

bool symbol_options_check(const struct symbol_search *search, struct error *err)
{
	return (!search->root || check_root(search->root, err)) &&
	       (!search->debuginfod || check_debuginfod(err));
}
