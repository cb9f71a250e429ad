/* Runs a test in an empty folder, where it may leave a recording at PATH. */
#pragma once

#include "base/memory.h"
#include "unit.h"

#define PATH "perf.data"

static int enter_scratch_folder(void **state)
{
	*state = xstrdup("/tmp/pmt-data-XXXXXX");
	return !mkdtemp(*state) || chdir(*state);
}

/* Fails if a test left a temporary file behind. */
static int leave_scratch_folder(void **state)
{
	OWNED_MEMORY char *folder = *state;

	unlink(PATH);
	unlink(PATH ".old");
	return chdir("/") || rmdir(folder);
}

#define SCRATCH_TEST(name) \
	cmocka_unit_test_setup_teardown(name, enter_scratch_folder, leave_scratch_folder)
